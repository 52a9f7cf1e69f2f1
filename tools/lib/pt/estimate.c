// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * The time between two anchors. The cycles so far are set against those up to
 * the next anchor, so that takes a look ahead.
 */
#include "pt/step.h"

/* A copy of the state that walks on to the next anchor. */
struct scout {
	struct pt_cursor cursor;
	struct pt_clock clock;
	uint8_t cbr;
	bool after_cyc;
};

static void scout_packet(struct pt_decoder *d, struct scout *scout,
			 const struct pt_packet *packet, struct pt_ahead *ahead)
{
	struct pt_clock *clock = &scout->clock;
	bool breaks = packet->type == PT_OVF;

	if (packet->type == PT_CYC) {
		ahead->cycles += packet->payload;
	} else if (packet->type == PT_MTC && pt_clock_anchored(clock)) {
		pt_clock_mtc(clock, d->config, packet->payload);
		ahead->found = true;
		ahead->time = pt_clock_time(clock, d->config, clock->periods);
	} else if (packet->type == PT_TSC &&
		   !hwclock_pt_is_guest_tsc(d, scout->cursor,
					    pt_tsc_of(d, packet->payload))) {
		ahead->found = true;
		ahead->time = pt_tsc_of(d, packet->payload);
		ahead->wakes = !scout->cursor.in_psb ||
			       ahead->time - d->state.time >= PT_SUSPECT_JUMP;
	} else if (packet->type == PT_TMA) {
		pt_clock_tma(clock, d->config, packet);
	} else if (packet->type == PT_CBR) {
		breaks = pt_breaks_rate(scout->cbr, packet->payload,
					ahead->cycles);
		scout->cbr = packet->payload;
	}
	if (breaks) {
		ahead->last_break = scout->cursor.pos;
		ahead->cycles = 0;
	}
	ahead->exact = scout->after_cyc;
	if (packet->type != PT_PAD)
		scout->after_cyc = packet->type == PT_CYC;
}

static void scout_skim(struct pt_decoder *d, struct scout *scout,
		       struct pt_ahead *ahead)
{
	struct pt_skim skim = {
		.max_periods = pt_clock_anchored(&scout->clock) ? 0 :
								  UINT64_MAX,
		.take_cyc = d->config->cyc,
		.after_cyc = scout->after_cyc,
	};

	if (scout->cursor.bip_size)
		return;
	pt_skim_at(d, pt_window_for(d, scout->cursor.pos), &scout->cursor,
		   &skim);
	ahead->cycles += skim.cycles;
	scout->after_cyc = skim.after_cyc;
}

/* Most often the next packet is the anchor. */
static bool mtc_is_next(struct pt_decoder *d, struct pt_ahead *ahead)
{
	const struct pt_state *s = &d->state;
	uint64_t pos = s->cursor.pos, periods;
	const uint8_t *bytes;
	size_t avail;

	if (s->clock.phase != PT_RUNNING || !pt_window_has(&d->window, pos))
		return false;
	bytes = pt_window_at(&d->window, pos, d->limit, &avail);
	if (avail < 2 || bytes[0] != PT_OP_MTC)
		return false;
	periods = s->clock.periods +
		  pt_mtc_periods(s->clock.last_mtc, bytes[1], 0xff);
	ahead->found = true;
	ahead->exact = s->after_cyc;
	ahead->time = pt_clock_time(&s->clock, d->config, periods);
	return true;
}

static void send_scout(struct pt_decoder *d, struct pt_ahead *ahead)
{
	const struct pt_state *s = &d->state;
	struct scout scout = { s->cursor, s->clock, s->cbr, s->after_cyc };
	struct pt_packet packet;

	while (pt_is_packet(pt_peek(d, &scout.cursor, &packet))) {
		scout_packet(d, &scout, &packet, ahead);
		if (ahead->found)
			break;
		scout_skim(d, &scout, ahead);
	}
}

/* Once between two anchors at most, so no byte is looked at more than twice. */
static inline const struct pt_ahead *look_ahead(struct pt_decoder *d)
{
	struct pt_ahead *ahead = &d->state.ahead;

	if (ahead->valid)
		return ahead;
	*ahead = (struct pt_ahead){ .valid = true, .cycles = d->state.cycles };
	if (!mtc_is_next(d, ahead))
		send_scout(d, ahead);
	return ahead;
}

static uint64_t ticks_at_cbr(const struct pt_decoder *d, uint64_t cycles)
{
	return pt_scale(cycles, d->config->nonturbo, d->state.cbr);
}

/* From the state's time to the current packet, in ticks. */
static uint64_t elapsed(const struct pt_decoder *d,
			const struct pt_ahead *ahead)
{
	const struct pt_state *s = &d->state;
	bool has_rate = s->cbr && d->config->nonturbo;
	uint64_t span = ahead->time - s->time, nominal;

	if (!ahead->found || !ahead->exact || ahead->wakes ||
	    ahead->last_break > s->cursor.pos || ahead->time < s->time ||
	    ahead->cycles < s->cycles)
		return has_rate ? ticks_at_cbr(d, s->cycles) : 0;
	if (!has_rate)
		return pt_scale(s->cycles, span, ahead->cycles);

	/* Only the far end is exact, so count back from there. */
	if (s->adrift) {
		nominal = ticks_at_cbr(d, ahead->cycles - s->cycles);
		return nominal < span ? span - nominal : 0;
	}
	/* Much slower than CBR says means that the core stalled on the way. */
	nominal = ticks_at_cbr(d, ahead->cycles);
	if (span > pt_add_or_max(nominal, nominal / 4))
		return ticks_at_cbr(d, s->cycles);
	return s->cycles == ahead->cycles ?
		       span :
		       pt_scale(s->cycles, span, ahead->cycles);
}

uint64_t hwclock_pt_estimate(struct pt_decoder *d)
{
	const struct pt_state *s = &d->state;
	const struct pt_ahead *ahead = look_ahead(d);

	return pt_clamp(pt_add_or_max(s->time, elapsed(d, ahead)), s->time,
			ahead->found ? ahead->time : UINT64_MAX);
}
