// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Time and cycles. TSC and MTC packets are anchors: they state the time. CYC
 * packets place what lies between. Documentation/timing.md has the rules.
 */
#include "pt/step.h"

/* With nothing to check it against, a TSC this far ahead is doubted. */
#define ABSURD_JUMP (1ULL << 44)

static void count_from(struct pt_state *s, uint64_t time, bool adrift)
{
	s->time = time;
	s->cycles = 0;
	s->adrift = adrift;
}

/* Move to an anchor. The core ran all the way there if @ran is set. */
static inline void advance(struct pt_decoder *d, uint64_t time, bool ran)
{
	struct pt_counts *counts = &d->batch->counts;
	struct pt_state *s = &d->state;

	s->ahead.valid = false;
	if (time < s->time) {
		counts->held++;
		if (s->time - time > counts->longest_hold)
			counts->longest_hold = s->time - time;
		return;
	}
	if (ran && s->enabled && !d->config->cyc)
		counts->work += (time - s->time) * s->cbr;
	s->time = time;
}

static uint64_t next_cut(struct pt_decoder *d, uint64_t time)
{
	if (time < d->cuts_after || time >= d->cuts[PT_CUTS - 1]) {
		d->request->get_cuts(d->request->cuts, time, d->cuts);
		d->cuts_after = time;
	}
	for (size_t i = 0; i < PT_CUTS; i++)
		if (d->cuts[i] > time)
			return d->cuts[i];
	return UINT64_MAX;
}

static inline uint64_t next_reading(struct pt_decoder *d)
{
	const struct pt_request *request = d->request;
	uint64_t time = d->state.time;

	if (request->get_cuts)
		return next_cut(d, time);
	if (!(request->kinds & PT_KINDS_TIMING))
		return UINT64_MAX;
	if (time < request->start)
		return request->start;
	if (request->interval)
		return pt_add_or_max(time - time % request->interval,
				     request->interval);
	return pt_wants(d, PT_KIND_MTC) ? 0 : UINT64_MAX;
}

static inline void emit_anchor(struct pt_decoder *d, enum pt_kind kind)
{
	struct pt_state *s = &d->state;
	struct pt_event *event = pt_emit(d, kind, s->time);
	uint64_t next = s->next_reading;

	event->flags |= PT_ANCHOR;
	if (s->time >= next)
		s->next_reading = next_reading(d);
	else if (d->request->interval)
		event->flags |= PT_HIDDEN;
}

static bool tma_follows(struct pt_decoder *d)
{
	struct pt_cursor cursor = d->state.cursor;
	struct pt_packet packet;

	while (pt_peek(d, &cursor, &packet) == PT_PAD)
		;
	return packet.type == PT_TMA || packet.type == PT_CBR;
}

/*
 * Time never goes back, so garbage that passes for a TSC packet would stop it
 * for the rest of the trace. The next PSB+ gives such a packet away, and so does
 * the file, if its own times agree with the trace's elsewhere.
 */
static bool is_credible(struct pt_decoder *d, uint64_t tsc)
{
	struct pt_state *s = &d->state;
	bool covered = pt_stream_covers(d->window.stream, tsc);
	uint64_t later;

	if (s->timed ? tsc < s->time || tsc - s->time < PT_SUSPECT_JUMP :
		       covered)
		return true;
	if (s->timed && !covered && pt_stream_covers(d->window.stream, s->time))
		return false;
	if (s->later_psb < s->cursor.pos) {
		s->later_psb =
			hwclock_pt_find_psb(&d->side, s->cursor.pos, d->limit);
		s->later_tsc = s->later_psb == PT_NONE ?
				       PT_NONE :
				       hwclock_pt_psb_tsc(&d->side,
							  s->later_psb,
							  d->limit);
	}
	if (s->later_tsc == PT_NONE)
		return !s->timed || s->cursor.in_psb ||
		       tsc - s->time < ABSURD_JUMP || tma_follows(d);
	later = pt_tsc_of(d, s->later_tsc);
	if (!s->timed)
		return !pt_stream_covers(d->window.stream, later);
	return later >= tsc || later < s->time;
}

/* The time of the packets before @tsc, which may be far behind it. */
static uint64_t time_before(struct pt_decoder *d, uint64_t tsc)
{
	struct pt_state *s = &d->state;

	if (!s->ahead.valid)
		s->ahead = (struct pt_ahead){
			.valid = true, .found = true, .wakes = true, .time = tsc
		};
	return pt_now(d);
}

bool hwclock_pt_on_tsc(struct pt_decoder *d, uint64_t payload)
{
	uint64_t tsc = pt_tsc_of(d, payload);
	struct pt_state *s = &d->state;
	bool in_psb = s->cursor.in_psb;

	/* Once there is a time, the MTC packets go on giving it. */
	if (hwclock_pt_is_guest_tsc(d, s->cursor, tsc) &&
	    (s->timed || !hwclock_pt_guest_tsc_to_host(d, &tsc)))
		return true;
	if (!is_credible(d, tsc))
		return false;
	if (!in_psb && s->timed && s->enabled)
		pt_emit(d, PT_KIND_SLEEP, time_before(d, tsc))->flags |=
			PT_ENDS_STRETCH;
	advance(d, tsc, in_psb && pt_clock_anchored(&s->clock));
	count_from(s, s->time, false);
	s->timed = true;
	pt_clock_tsc(&s->clock, tsc);
	emit_anchor(d, PT_KIND_TSC);
	return true;
}

/* Under a CYC threshold, the next CYC counts from before the MTC. */
void hwclock_pt_reach_mtc(struct pt_decoder *d, uint64_t time, bool after_cyc)
{
	advance(d, time, true);
	count_from(&d->state, d->state.time, !after_cyc);
}

void hwclock_pt_on_mtc(struct pt_decoder *d, uint8_t mtc)
{
	struct pt_counts *counts = &d->batch->counts;
	struct pt_state *s = &d->state;
	struct pt_clock *clock = &s->clock;
	uint64_t time;

	if (!pt_clock_anchored(clock)) {
		counts->unplaced++;
		return;
	}
	counts->mtcs++;
	counts->lost_mtcs += pt_clock_mtc(clock, d->config, mtc) - 1;
	/* Looking ahead has worked the time out already. */
	time = s->ahead.valid ? s->ahead.time :
				pt_clock_time(clock, d->config, clock->periods);
	hwclock_pt_reach_mtc(d, time, s->after_cyc);
	if (s->time >= s->next_reading)
		emit_anchor(d, PT_KIND_MTC);
}

void hwclock_pt_on_cyc(struct pt_decoder *d, uint64_t cycles)
{
	struct pt_state *s = &d->state;

	s->after_cyc = true;
	if (s->enabled)
		d->batch->counts.work += cycles;
	if (!s->timed) {
		d->batch->counts.unplaced++;
		return;
	}
	s->cycles += cycles;
	if (pt_wants_every_cyc(d))
		pt_emit(d, PT_KIND_CYC, pt_now(d));
}

/*
 * The time at an OVF or a change of CBR, which the cursor has passed already.
 * Later cycles are counted from here.
 */
static uint64_t break_rate(struct pt_decoder *d, bool adrift)
{
	struct pt_state *s = &d->state;
	struct pt_cursor after = s->cursor;
	uint64_t now;

	s->cursor.pos = d->packet_pos;
	now = hwclock_pt_estimate(d);
	s->cursor = after;
	count_from(s, now, adrift);
	return now;
}

void hwclock_pt_on_cbr(struct pt_decoder *d, uint8_t cbr)
{
	struct pt_state *s = &d->state;
	struct pt_event *event;
	uint64_t now;

	if (pt_breaks_rate(s->cbr, cbr, s->cycles))
		now = break_rate(d, s->adrift);
	else
		now = pt_now(d);
	event = pt_emit(d, PT_KIND_CBR, now);
	event->value = cbr;
	if (cbr != s->cbr)
		event->flags |= PT_ENDS_STRETCH;
	s->cbr = cbr;
}

/*
 * An overflow drops MTC packets only while it lasts. So it ended within the
 * period before the next anchor, and the time until then must earn no cycles.
 */
void hwclock_pt_time_after_ovf(struct pt_decoder *d)
{
	struct pt_state *s = &d->state;
	const struct pt_ahead *ahead = &s->ahead;

	pt_emit(d, PT_KIND_OVF, s->timed ? break_rate(d, true) : 0)->flags |=
		PT_ENDS_STRETCH;
	if (!s->timed)
		return;
	if (ahead->found && !ahead->wakes &&
	    ahead->last_break == s->cursor.pos &&
	    pt_clock_anchored(&s->clock)) {
		uint64_t period =
			pt_clock_time(&(struct pt_clock){}, d->config, 1);

		if (ahead->time > s->time && ahead->time - s->time > period)
			s->time = ahead->time - period;
	}
	/* The next anchor shows how long the overflow was. */
	if (!(d->request->kinds & PT_KINDS_TIMING))
		s->next_reading = 0;
}

/* After damage, only the time reached so far still holds. */
void hwclock_pt_forget_time(struct pt_decoder *d)
{
	struct pt_state *s = &d->state;

	s->ahead = (struct pt_ahead){ .valid = true };
	count_from(s, pt_now(d), false);
	s->clock = (struct pt_clock){};
	s->ahead.valid = false;
	s->later_psb = 0;
	s->after_cyc = false;
	s->cbr = 0;
}
