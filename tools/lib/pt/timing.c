// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Time and cycles. TSC and MTC packets are anchors: they state the time. CYC
 * packets place what lies between. Documentation/timing.md has the rules.
 */
#include "pt/step.h"

/* A TSC packet that moves time by more than this is checked. */
#define SUSPECT_JUMP (1ULL << 28)
/* With nothing to check it against, one that moves it this far is doubted. */
#define ABSURD_JUMP (1ULL << 44)

static uint64_t clamp(uint64_t value, uint64_t low, uint64_t high)
{
	if (value > high)
		value = high;
	return value < low ? low : value;
}

static uint64_t add_or_max(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static uint64_t tsc_of(const struct pt_decoder *d, uint64_t payload)
{
	return pt_extend_tsc(payload, pt_run(d)->reference);
}

static void skim_at(struct pt_decoder *d, struct pt_window *window,
		    struct pt_cursor *cursor, struct pt_skim *skim)
{
	size_t avail;
	const uint8_t *bytes =
		pt_window_at(window, cursor->pos, d->limit, &avail);

	cursor->pos += d->skim(bytes, bytes + avail, skim) - bytes;
}

/* A copy of the state that walks on to the next anchor. */
struct scout {
	struct pt_cursor cursor;
	struct pt_clock clock;
	uint8_t cbr;
	bool after_cyc;
};

/* Cycles so far ran at another rate. The first CBR only names the rate. */
static bool breaks_rate(uint8_t cbr, uint8_t new_cbr, uint64_t cycles)
{
	return cbr && cbr != new_cbr && cycles;
}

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
	} else if (packet->type == PT_TSC) {
		ahead->found = true;
		ahead->time = tsc_of(d, packet->payload);
		ahead->wakes = !scout->cursor.in_psb ||
			       ahead->time - d->state.time >= SUSPECT_JUMP;
	} else if (packet->type == PT_TMA) {
		pt_clock_tma(clock, d->config, packet);
	} else if (packet->type == PT_CBR) {
		breaks =
			breaks_rate(scout->cbr, packet->payload, ahead->cycles);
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
	skim_at(d, pt_window_for(d, scout->cursor.pos), &scout->cursor, &skim);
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
	if (span > add_or_max(nominal, nominal / 4))
		return ticks_at_cbr(d, s->cycles);
	return s->cycles == ahead->cycles ?
		       span :
		       pt_scale(s->cycles, span, ahead->cycles);
}

uint64_t hwclock_pt_estimate(struct pt_decoder *d)
{
	const struct pt_state *s = &d->state;
	const struct pt_ahead *ahead = look_ahead(d);

	return clamp(add_or_max(s->time, elapsed(d, ahead)), s->time,
		     ahead->found ? ahead->time : UINT64_MAX);
}

static void count_from(struct pt_state *s, uint64_t time, bool adrift)
{
	s->time = time;
	s->cycles = 0;
	s->adrift = adrift;
}

/* Move to an anchor. The core ran all the way there if @ran is set. */
static void advance(struct pt_decoder *d, uint64_t time, bool ran)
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

static uint64_t next_reading(struct pt_decoder *d)
{
	const struct pt_request *request = d->request;
	uint64_t time = d->state.time;

	if (request->get_cuts)
		return next_cut(d, time);
	if (!(request->kinds & HWCLOCK_KINDS_TIMING))
		return UINT64_MAX;
	if (time < request->start)
		return request->start;
	if (request->interval)
		return add_or_max(time - time % request->interval,
				  request->interval);
	return pt_wants(d, HWCLOCK_KIND_MTC) ? 0 : UINT64_MAX;
}

static void emit_anchor(struct pt_decoder *d, enum hwclock_kind kind)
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
 * for the rest of the trace. The next PSB+ gives such a packet away.
 */
static bool is_credible(struct pt_decoder *d, uint64_t tsc)
{
	struct pt_state *s = &d->state;
	uint64_t later;

	if (!s->timed || tsc < s->time || tsc - s->time < SUSPECT_JUMP)
		return true;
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
		return s->cursor.in_psb || tsc - s->time < ABSURD_JUMP ||
		       tma_follows(d);
	later = tsc_of(d, s->later_tsc);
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

bool hwclock_pt_on_tsc(struct pt_decoder *d, const struct pt_packet *packet)
{
	uint64_t tsc = tsc_of(d, packet->payload);
	struct pt_state *s = &d->state;
	bool in_psb = s->cursor.in_psb;

	if (!is_credible(d, tsc))
		return false;
	if (!in_psb && s->timed && s->enabled)
		pt_emit(d, PT_KIND_SLEEP, time_before(d, tsc))->flags |=
			PT_ENDS_STRETCH;
	advance(d, tsc, in_psb && pt_clock_anchored(&s->clock));
	count_from(s, s->time, false);
	s->timed = true;
	pt_clock_tsc(&s->clock, tsc);
	emit_anchor(d, HWCLOCK_KIND_TSC);
	return true;
}

void hwclock_pt_on_mtc(struct pt_decoder *d, const struct pt_packet *packet)
{
	struct pt_counts *counts = &d->batch->counts;
	struct pt_state *s = &d->state;
	struct pt_clock *clock = &s->clock;

	if (!pt_clock_anchored(clock)) {
		counts->unplaced++;
		return;
	}
	counts->mtcs++;
	counts->lost_mtcs +=
		pt_clock_mtc(clock, d->config, packet->payload) - 1;
	/* Looking ahead has worked the time out already. */
	advance(d,
		s->ahead.valid ?
			s->ahead.time :
			pt_clock_time(clock, d->config, clock->periods),
		true);
	/* Under a CYC threshold, the next CYC counts from before this packet. */
	count_from(s, s->time, !s->after_cyc);
	if (s->time >= s->next_reading)
		emit_anchor(d, HWCLOCK_KIND_MTC);
}

static bool wants_every_cyc(const struct pt_decoder *d)
{
	return pt_wants(d, HWCLOCK_KIND_CYC) && !d->request->interval;
}

void hwclock_pt_on_cyc(struct pt_decoder *d, const struct pt_packet *packet)
{
	struct pt_state *s = &d->state;

	s->after_cyc = true;
	if (s->enabled)
		d->batch->counts.work += packet->payload;
	if (!s->timed) {
		d->batch->counts.unplaced++;
		return;
	}
	s->cycles += packet->payload;
	if (wants_every_cyc(d))
		pt_emit(d, HWCLOCK_KIND_CYC, pt_now(d));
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
	look_ahead(d);
	now = pt_now(d);
	s->cursor = after;
	count_from(s, now, adrift);
	return now;
}

void hwclock_pt_on_cbr(struct pt_decoder *d, const struct pt_packet *packet)
{
	struct pt_state *s = &d->state;
	uint8_t cbr = packet->payload;
	struct pt_event *event;
	uint64_t now;

	if (breaks_rate(s->cbr, cbr, s->cycles))
		now = break_rate(d, s->adrift);
	else
		now = pt_now(d);
	event = pt_emit(d, HWCLOCK_KIND_CBR, now);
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

	pt_emit(d, HWCLOCK_KIND_OVF, s->timed ? break_rate(d, true) : 0)
		->flags |= PT_ENDS_STRETCH;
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
	if (!(d->request->kinds & HWCLOCK_KINDS_TIMING))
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
	periods = pt_scale(s->next_reading - 1 - clock->base, config->tsc_ctc_d,
			   config->tsc_ctc_n) >>
		  config->mtc_period;
	return periods > clock->periods ? periods - clock->periods : 0;
}

/* Do for a skim's sums what the functions above do for each packet. */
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
	advance(d, pt_clock_time(clock, d->config, clock->periods), true);
	count_from(s, s->time, !skim->mtc_exact);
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

	skim_at(d, &d->window, &s->cursor, &skim);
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

void hwclock_pt_skim(struct pt_decoder *d)
{
	const struct pt_state *s = &d->state;
	bool take_cyc = d->config->cyc && s->timed;

	if (!take_cyc || !wants_every_cyc(d))
		skim_on(d, take_cyc);
	else if (s->time < d->request->start && !s->near_start)
		skim_to_start(d);
}
