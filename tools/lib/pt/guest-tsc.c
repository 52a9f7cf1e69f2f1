// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * A guest's TSC has an offset, and a host's trace has that TSC in every PSB+ that
 * falls while the guest runs. The crystal clock, which TMA and MTC packets count,
 * is the same for both.
 */
#include "pt/step.h"

#define SEARCH_BYTES (1 << 20)

/* One that fits in has no offset, or "perf inject" has taken it off. */
bool hwclock_pt_is_guest_tsc(struct pt_decoder *d, struct pt_cursor cursor,
			     uint64_t tsc)
{
	const struct pt_stream *stream = d->window.stream;
	const struct pt_state *s = &d->state;
	uint64_t away = tsc > s->time ? tsc - s->time : s->time - tsc;
	bool fits = s->timed ?
			    away < PT_SUSPECT_JUMP :
			    stream->earliest && pt_stream_covers(stream, tsc);

	return !fits && d->config->on_host &&
	       hwclock_pt_psb_is_in_guest(&d->side, cursor, d->limit);
}

/* Count MTC periods on @guest's clock until @host's is set, by a PSB+ of its own. */
static bool count_to_host(struct pt_decoder *d, struct pt_cursor *cursor,
			  struct pt_clock *guest, struct pt_clock *host)
{
	uint64_t end = cursor->pos + SEARCH_BYTES;
	struct pt_packet packet;

	while (!pt_clock_anchored(host)) {
		if (cursor->pos > end ||
		    !pt_is_packet(pt_peek(d, cursor, &packet)))
			return false;
		/* After an overflow or a sleep, any number may be missing. */
		if (packet.type == PT_OVF ||
		    (packet.type == PT_TSC && !cursor->in_psb))
			return false;
		if (packet.type == PT_TMA) {
			pt_clock_tma(guest, d->config, &packet);
			pt_clock_tma(host, d->config, &packet);
		} else if (packet.type == PT_MTC && pt_clock_anchored(guest)) {
			pt_clock_mtc(guest, d->config, packet.payload);
		} else if (packet.type == PT_TSC &&
			   !hwclock_pt_psb_is_in_guest(&d->side, *cursor,
						       d->limit)) {
			pt_clock_tsc(host, pt_tsc_of(d, packet.payload));
		}
	}
	return guest->phase == PT_RUNNING;
}

bool hwclock_pt_guest_tsc_to_host(struct pt_decoder *d, uint64_t *tsc)
{
	unsigned int mask = pt_shared_mtc_mask(d->config->mtc_period);
	struct pt_cursor cursor = d->state.cursor;
	struct pt_clock guest = { 0 }, host = { 0 };
	uint64_t periods;

	if (cursor.pos < d->state.no_host_before)
		return false;
	pt_clock_tsc(&guest, *tsc);
	if (!count_to_host(d, &cursor, &guest, &host)) {
		d->state.no_host_before = cursor.pos;
		return false;
	}
	periods = guest.periods + ((host.last_mtc - guest.last_mtc) & mask);
	*tsc += host.base - pt_clock_time(&guest, d->config, periods);
	return true;
}
