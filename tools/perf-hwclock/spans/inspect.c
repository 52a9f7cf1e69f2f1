// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "inspect.h"
#include "util.h"

#define KIND(name) HWCLOCK_KIND_BIT(HWCLOCK_KIND_##name)
#define KINDS_LOSS (KIND(LOST) | KIND(OVF) | KIND(ERROR))

/* Enough to reach the timing packets on either side of a span. */
#define READING_MARGIN_TICKS (1 << 24)

struct thread_state {
	bool seen;
	bool switched; /* from here on its state is known */
	bool off, preempted;
	bool came_in, missed_switch; /* at any time */
	bool uncertain; /* inside the span */
	uint64_t since;
};

struct reading {
	uint64_t tsc, cycles;
	int32_t tid;
	bool valid;
};

struct inspection {
	struct span_facts *spans;
	size_t count;
	struct thread_state threads[INSPECT_MAX];
	struct reading *readings; /* each queue's last */
	bool has_switches, has_samples;
	int32_t first_tid;
	bool many_threads;
};

typedef void event_fn(struct inspection *, const struct hwclock_event *);

static uint64_t overlap(const struct hwclock_mark *mark, uint64_t from,
			uint64_t to)
{
	if (from < mark->tsc)
		from = mark->tsc;
	if (to > mark->end)
		to = mark->end;
	return to > from ? to - from : 0;
}

static bool inside(const struct hwclock_mark *mark, uint64_t tsc)
{
	return tsc >= mark->tsc && tsc <= mark->end;
}

static bool concerns(const struct hwclock_mark *mark, int32_t tid)
{
	return mark->tid < 0 || mark->tid == tid;
}

static void end_wait(struct span_facts *span, struct thread_state *thread,
		     uint64_t tsc)
{
	uint64_t ticks = overlap(span->mark, thread->since, tsc);

	span->off_cpu += ticks;
	if (thread->preempted)
		span->preempted += ticks;
}

static void take_switch(struct span_facts *span, struct thread_state *thread,
			const struct hwclock_event *event)
{
	bool out = event->kind == HWCLOCK_KIND_SWITCH_OUT;

	if (thread->switched && out == thread->off) {
		thread->missed_switch = true;
		if (overlap(span->mark, thread->since, event->tsc))
			thread->uncertain = true;
	} else if (!out) {
		end_wait(span, thread, event->tsc);
	}

	thread->switched = true;
	thread->came_in |= !out;
	thread->off = out;
	thread->preempted = event->flags & HWCLOCK_IS_PREEMPTED;
	thread->since = event->tsc;
}

/* One task's sched_switch shows it leave, but not that it came back. */
static void end_last_wait(struct span_facts *span, struct thread_state *thread,
			  uint64_t tsc)
{
	if (!thread->off || !overlap(span->mark, thread->since, tsc))
		return;
	thread->uncertain |= thread->missed_switch || !thread->came_in;
	end_wait(span, thread, tsc);
}

static void take_record(struct inspection *state,
			const struct hwclock_event *event)
{
	bool is_sample = event->kind == HWCLOCK_KIND_SAMPLE;
	bool is_loss = HWCLOCK_KIND_BIT(event->kind) & KINDS_LOSS;

	if (!is_loss) {
		state->has_samples |= is_sample;
		state->has_switches |= !is_sample;
		if (state->first_tid < 0)
			state->first_tid = event->tid;
		state->many_threads |= event->tid != state->first_tid;
	}

	for (size_t i = 0; i < state->count; i++) {
		struct span_facts *span = &state->spans[i];

		/* A loss is reported under whichever thread runs next. */
		if (is_loss) {
			span->incomplete |= inside(span->mark, event->tsc);
		} else if (concerns(span->mark, event->tid)) {
			state->threads[i].seen = true;
			if (is_sample)
				span->samples += inside(span->mark, event->tsc);
			else
				take_switch(span, &state->threads[i], event);
		}
	}
}

/* Cycles between two readings that straddle a span's edge go by time. */
static void add_cycles(struct span_facts *span, const struct reading *from,
		       const struct reading *to)
{
	uint64_t cycles = to->cycles - from->cycles;
	uint64_t ticks = overlap(span->mark, from->tsc, to->tsc);
	uint64_t between = to->tsc > from->tsc ? to->tsc - from->tsc : 0;

	if (!cycles || !concerns(span->mark, to->tid))
		return;
	if (ticks && between)
		span->cycles += (unsigned __int128)cycles * ticks / between;
	else if (!between && inside(span->mark, to->tsc))
		span->cycles += cycles;
	else
		return;
	span->has_cycles = true;
}

static void take_reading(struct inspection *state,
			 const struct hwclock_event *event)
{
	struct reading now = { event->tsc, event->cycles, event->tid, true };
	struct reading *last;

	if (event->queue < 0 || !(event->flags & HWCLOCK_HAS_CYCLES))
		return;
	last = &state->readings[event->queue];
	for (size_t i = 0; last->valid && i < state->count; i++)
		add_cycles(&state->spans[i], last, &now);
	*last = now;
}

static int run_pass(struct inspection *state, struct hwclock_timeline *timeline,
		    const struct hwclock_selection *selection, event_fn *take)
{
	int err = hwclock_timeline_select(timeline, selection);
	const struct hwclock_event *event;

	while (!err && !(err = hwclock_timeline_next(timeline, &event))) {
		if (event->flags & HWCLOCK_HAS_TSC)
			take(state, event);
	}
	return err == HWCLOCK_END ? 0 : err;
}

/* From the start: a thread may have left its CPU long before the span. */
static int inspect_records(struct inspection *state,
			   struct hwclock_timeline *timeline)
{
	const struct hwclock_timeline_info *info =
		hwclock_timeline_info(timeline);
	struct hwclock_selection selection = {
		.sz = sizeof(selection),
		.kinds = KIND(SAMPLE) | KIND(SWITCH_IN) | KIND(SWITCH_OUT) |
			 KINDS_LOSS,
		.no_pt_ips = true,
		.infer_switches = true,
	};
	int err = run_pass(state, timeline, &selection, take_record);

	for (size_t i = 0; i < state->count; i++) {
		struct thread_state *thread = &state->threads[i];
		struct span_facts *span = &state->spans[i];
		const struct hwclock_mark *mark = span->mark;

		end_last_wait(span, thread, info->last_tsc);
		span->has_samples = thread->seen && state->has_samples;
		span->has_off_cpu = thread->seen && state->has_switches &&
				    !thread->uncertain &&
				    (mark->tid >= 0 || !state->many_threads);
		span->incomplete |= mark->tsc < info->first_tsc ||
				    mark->end > info->last_tsc;
	}
	return err;
}

static int inspect_cycles(struct inspection *state,
			  struct hwclock_timeline *timeline)
{
	const struct hwclock_timeline_info *info =
		hwclock_timeline_info(timeline);
	struct hwclock_selection selection = {
		.sz = sizeof(selection),
		.kinds = HWCLOCK_KINDS_TIMING | KIND(PGE) | KIND(PGD) |
			 KINDS_LOSS,
		.no_pt_ips = true,
	};
	uint64_t first = UINT64_MAX, last = 0;
	int err;

	for (size_t i = 0; i < state->count; i++) {
		const struct hwclock_mark *mark = state->spans[i].mark;

		first = mark->tsc < first ? mark->tsc : first;
		last = mark->end > last ? mark->end : last;
	}
	if (first > READING_MARGIN_TICKS)
		selection.start_tsc = first - READING_MARGIN_TICKS;
	if (last < info->last_tsc)
		selection.end_tsc = last + READING_MARGIN_TICKS;

	state->readings = calloc(info->nr_queues, sizeof(*state->readings));
	if (!state->readings)
		return hwclock_fail_errno("cannot count the spans' cycles");
	err = run_pass(state, timeline, &selection, take_reading);
	free(state->readings);
	return err;
}

int spans_inspect(struct hwclock_timeline *timeline, struct span_facts *spans,
		  size_t count)
{
	struct inspection state = {
		.spans = spans,
		.count = count,
		.first_tid = -1,
	};
	int err;

	if (!count)
		return 0;
	err = inspect_records(&state, timeline);
	if (!err && hwclock_timeline_info(timeline)->nr_queues)
		err = inspect_cycles(&state, timeline);
	return err;
}
