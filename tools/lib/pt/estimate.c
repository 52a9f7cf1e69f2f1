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

/* The ticks that so many cycles take. */
struct rate {
	uint64_t ticks, cycles;
	bool counts_back; /* from the next anchor */
};

static inline __attribute__((always_inline)) struct rate
find_rate(const struct pt_decoder *d, const struct pt_ahead *ahead)
{
	const struct pt_state *s = &d->state;
	bool has_cbr = s->cbr && d->config->nonturbo;
	struct rate by_cbr = { has_cbr ? d->config->nonturbo : 0, s->cbr ?: 1,
			       false };
	struct rate measured = { ahead->time - s->time, ahead->cycles ?: 1,
				 false };
	uint64_t nominal;

	if (!ahead->found || !ahead->exact || ahead->wakes ||
	    ahead->last_break > s->cursor.pos || ahead->time < s->time ||
	    ahead->cycles < s->cycles)
		return by_cbr;
	if (!has_cbr)
		return measured;
	/* Only the far end is exact. */
	by_cbr.counts_back = s->adrift;
	if (s->adrift)
		return by_cbr;
	/* Much slower than CBR says means that the core stalled on the way. */
	nominal = pt_scale(ahead->cycles, by_cbr.ticks, by_cbr.cycles);
	return measured.ticks > pt_add_or_max(nominal, nominal / 4) ? by_cbr :
								      measured;
}

/* The time when @cycles have passed since the state's. */
static inline uint64_t time_after(const struct pt_state *s,
				  const struct pt_ahead *ahead,
				  struct rate rate, uint64_t cycles)
{
	uint64_t ticks =
		pt_scale(rate.counts_back ? ahead->cycles - cycles : cycles,
			 rate.ticks, rate.cycles);
	uint64_t time = rate.counts_back ?
				ahead->time - min_u64(ticks, ahead->time) :
				pt_add_or_max(s->time, ticks);

	return pt_clamp(time, s->time, ahead->found ? ahead->time : UINT64_MAX);
}

uint64_t hwclock_pt_estimate(struct pt_decoder *d)
{
	const struct pt_state *s = &d->state;
	const struct pt_ahead *ahead = look_ahead(d);

	return time_after(s, ahead, find_rate(d, ahead), s->cycles);
}

/* Give times to the events from @event on, by the next anchor. */
static inline __attribute__((always_inline)) void
place(struct pt_decoder *d, struct pt_event *event,
      const struct pt_ahead *ahead)
{
	const struct pt_state *s = &d->state;
	const struct pt_event *end = d->batch->events + d->batch->nr_events;
	/* The work as of the state's time. */
	uint64_t start = d->batch->counts.work - s->cycles;
	uint64_t factor, most, from = s->time;
	struct rate rate = find_rate(d, ahead);

	if (unlikely(rate.counts_back ||
		     (s->cycles | rate.cycles | rate.ticks) >> 16 ||
		     from >> 63)) {
		for (; event < end; event++)
			event->time = event->work == start ?
					      from :
					      time_after(s, ahead, rate,
							 event->work - start);
		return;
	}
	/* For numbers this small, multiplying gives exactly what dividing would. */
	factor = ((rate.ticks << 32) + rate.cycles - 1) / rate.cycles;
	most = ahead->found ? max_u64(ahead->time, from) - from : UINT64_MAX;
	for (; event < end; event++)
		event->time =
			from +
			min_u64((event->work - start) * factor >> 32, most);
}

void hwclock_pt_place_events(struct pt_decoder *d, struct pt_event *first)
{
	place(d, first, look_ahead(d));
}

void hwclock_pt_place_before_mtc(struct pt_decoder *d, struct pt_event *first,
				 uint64_t time)
{
	const struct pt_state *s = &d->state;
	const struct pt_ahead ahead = { .found = true,
					.exact = s->after_cyc,
					.time = time,
					.cycles = s->cycles };

	place(d, first, &ahead);
}
