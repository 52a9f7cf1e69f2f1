// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * The fast path. Most packets are TNT, TIP, MTC, CYC or PAD, and change nothing
 * but the time and the cycle count. A skim (skim.h) adds up a long run of them
 * at once, and this file applies its sums to the decoder's state.
 */
#include "pt/step.h"

/* How many MTC periods may pass before one of them needs a closer look. */
static uint64_t quiet_periods(const struct pt_decoder *d)
{
	const struct pt_config *config = d->config;
	const struct pt_state *s = &d->state;
	const struct pt_clock *clock = &s->clock;
	uint64_t periods;

	if (!pt_clock_anchored(clock))
		return UINT64_MAX;
	if (clock->phase != PT_RUNNING || s->next_reading <= s->time ||
	    clock->base > s->time ||
	    pt_clock_time(clock, config, clock->periods) != s->time)
		return 0;
	if (s->next_reading == UINT64_MAX)
		return UINT64_MAX;
	periods = pt_scale(s->next_reading - 1 - clock->base, config->tsc_ctc_d,
			   config->tsc_ctc_n) >>
		  config->mtc_period;
	return periods > clock->periods ? periods - clock->periods : 0;
}

/* Do for a skim's sums what timing.c does for each packet. */
static void add_skim(struct pt_decoder *d, const struct pt_skim *skim)
{
	struct pt_counts *counts = &d->batch->counts;
	struct pt_state *s = &d->state;
	struct pt_clock *clock = &s->clock;

	s->after_cyc = skim->after_cyc;
	s->cycles += skim->cycles;
	if (s->enabled)
		counts->work += skim->cycles;
	if (!skim->mtcs || !pt_clock_anchored(clock)) {
		counts->unplaced += skim->mtcs;
		return;
	}
	counts->mtcs += skim->mtcs;
	counts->lost_mtcs += skim->periods - skim->mtcs;
	clock->periods += skim->periods;
	clock->last_mtc = skim->last_mtc;
	hwclock_pt_reach_mtc(d, pt_clock_time(clock, d->config, clock->periods),
			     skim->mtc_exact);
	s->cycles = skim->cycles - skim->mtc_cycles;
}

static void skim_on(struct pt_decoder *d, bool take_cyc)
{
	struct pt_state *s = &d->state;
	struct pt_skim skim = {
		.max_periods = quiet_periods(d),
		.take_cyc = take_cyc,
		.after_cyc = s->after_cyc,
		.last_mtc = s->clock.last_mtc,
	};

	pt_skim_at(d, &d->window, &s->cursor, &skim);
	add_skim(d, &skim);
}

/* Whether CYC packets lie before the start shows only once they are passed. */
static void skim_to_start(struct pt_decoder *d)
{
	struct pt_counts counts = d->batch->counts;
	struct pt_state state = d->state;

	skim_on(d, true);
	if (pt_now(d) < d->request->start)
		return;
	d->batch->counts = counts;
	d->state = state;
	d->state.near_start = true;
}

/* A skim gives only sums, so it cannot serve when each CYC is an event. */
static void list_timing(struct pt_decoder *d)
{
	struct pt_state *s = &d->state;
	struct pt_batch *batch = d->batch;
	size_t avail, most = batch->capacity - PT_STEP_EVENTS;
	const uint8_t *bytes =
		pt_window_at(&d->window, s->cursor.pos, d->limit, &avail);

	while (avail >= PT_PACKET_MAX && batch->nr_events < most) {
		bool cyc = pt_is_cyc(bytes[0]), mtc = bytes[0] == PT_OP_MTC;
		unsigned int size = cyc ? pt_skim_cyc_size(bytes) :
				    mtc ? PT_MTC_SIZE :
					  pt_skim_plain_size(bytes);

		if (!size)
			return;
		d->packet_pos = s->cursor.pos;
		s->cursor.pos += size;
		if (cyc)
			hwclock_pt_on_cyc(d, pt_skim_cyc_value(bytes, size));
		else if (mtc)
			hwclock_pt_on_mtc(d, bytes[1]);
		s->after_cyc = cyc || (s->after_cyc && bytes[0] == PT_OP_PAD);
		bytes += size;
		avail -= size;
	}
}

void hwclock_pt_fast_path(struct pt_decoder *d)
{
	const struct pt_state *s = &d->state;
	bool take_cyc = d->config->cyc && s->timed;

	if (!take_cyc || !pt_wants_every_cyc(d))
		skim_on(d, take_cyc);
	else if (s->time < d->request->start && !s->near_start)
		skim_to_start(d);
	else
		list_timing(d);
}

/* A CYC of two bytes and an MTC, as come in their hundreds while nothing is traced. */
static inline bool is_cyc_and_mtc(const uint8_t *at)
{
	return (pt_load(at, 3) & 0xff0107) == (PT_OP_MTC << 16 | 7);
}

const uint8_t *hwclock_pt_skim_timing(struct pt_decoder *d, const uint8_t *at,
				      const uint8_t *last)
{
	struct pt_state *s = &d->state;
	struct pt_skim skim = { .max_periods = UINT64_MAX,
				.after_cyc = s->after_cyc,
				.last_mtc = s->clock.last_mtc };
	bool has_cyc = d->config->cyc;

	if (!pt_needs_only_time(s))
		return at;
	while (at <= last) {
		unsigned int size = *at == PT_OP_PAD;

		if (has_cyc && is_cyc_and_mtc(at)) {
			skim.cycles += pt_skim_cyc_value(at, 2);
			skim.after_cyc = true;
			at += 2;
		}
		if (*at == PT_OP_MTC) {
			size = pt_skim_take_mtc(at, &skim);
			skim.after_cyc = false;
		} else if (pt_is_cyc(*at) && has_cyc) {
			size = pt_skim_take_cyc(at, &skim);
			skim.after_cyc |= size;
		}
		if (!size)
			break;
		at += size;
	}
	s->after_other |= skim.mtcs;
	add_skim(d, &skim);
	return at;
}

void hwclock_pt_skip_to_ip(struct pt_decoder *d, struct pt_cursor *cursor,
			   uint64_t end)
{
	size_t avail, done = 0;
	const uint8_t *bytes = pt_window_at(pt_window_for(d, cursor->pos),
					    cursor->pos, end, &avail);
	unsigned int size = !cursor->bip_size;

	for (; size && done + PT_PACKET_MAX <= avail; done += size) {
		const uint8_t *at = bytes + done;

		if (*at == PT_OP_PAD)
			size = pt_pad_size(at);
		else if (!(*at & 1))
			size = pt_skim_plain_size(at);
		else if (pt_is_cyc(*at))
			size = pt_skim_cyc_size(at);
		else
			size = *at == PT_OP_MTC ? PT_MTC_SIZE : 0;
	}
	cursor->pos += done;
}
