// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/schedule.h"
#include "analysis/span-order.h"
#include "analysis/trace-intervals.h"

struct span {
	struct hwclock_span shown;
	const struct hwclock_thread *thread;
	uint64_t start, end;
	uint64_t known; /* of its ticks, whatever is selected */
};

/* The result, and what it points to. */
struct inspection {
	struct hwclock_spans shown;
	struct span_order order;
	struct hwclock_mark *marks;
	const struct hwclock_recording *recording;
	struct filter filter;
	struct span *spans;
	size_t count;
	struct schedule schedule;
};

static bool inside(const struct span *span, uint64_t ticks)
{
	return ticks >= span->start && ticks <= span->end;
}

static bool concerns(const struct span *span,
		     const struct hwclock_thread *thread)
{
	return span->shown.mark->tid < 0 || (thread && thread == span->thread);
}

/* A span that names no thread has times only if the schedule has but one. */
static const struct hwclock_thread *only_thread(struct inspection *state,
						bool *has_any)
{
	const struct hwclock_thread *thread, *only = NULL;

	for (size_t i = 0;
	     (thread = hwclock_recording_thread(state->recording, i)); i++) {
		if (!schedule_has_thread(&state->schedule, thread))
			continue;
		*has_any = true;
		if (only)
			return NULL;
		only = thread;
	}
	return only;
}

/* A wait belongs to the CPUs at both of its ends. Before its fork, a thread counts as blocked. */
static void add_states(struct inspection *state, struct span *span,
		       const struct hwclock_thread *thread)
{
	const struct hwclock_recording *recording = state->recording;
	uint64_t time =
		hwclock_recording_time_of(recording, span->shown.mark->end) + 1;

	while (time) {
		struct stored_interval interval = hwclock_schedule_interval(
			&state->schedule, thread, time);
		uint64_t start =
			hwclock_unwrap_time(recording->time, interval.start);
		uint64_t ticks = overlap_u64(
			span->start, span->end, start,
			hwclock_unwrap_time(recording->time, interval.end));

		time = start > span->start ? interval.start : 0;
		if (interval.state == HWCLOCK_STATE_UNKNOWN)
			continue;
		span->known += ticks;
		if (hwclock_filter_has_cpu(&state->filter, interval.cpu) ||
		    hwclock_filter_has_cpu(&state->filter, interval.next_cpu))
			span->shown.ticks[interval.state] += ticks;
	}
}

static int add_sample(void *context, const struct entry *entry)
{
	struct inspection *state = context;
	const struct hwclock_recording *recording = state->recording;
	const struct hwclock_thread *thread;
	uint64_t ticks;

	if (entry->type != ENTRY_SAMPLE)
		return 0;
	ticks = hwclock_unwrap_time(recording->time, entry->time);
	thread = hwclock_machine_thread(&recording->machine, entry->task,
					entry->time);
	for (size_t i = 0; ticks && i < state->count; i++) {
		struct span *span = &state->spans[i];

		if (!concerns(span, thread))
			continue;
		span->shown.has_thread = true;
		span->shown.samples[entry->evsel] +=
			inside(span, ticks) &&
			hwclock_filter_has_cpu(&state->filter, entry->cpu);
	}
	return 0;
}

/* Whatever is not known to be one thing or another is unknown. */
static void add_unknown(const struct inspection *state, struct span *span,
			const struct hwclock_thread *thread)
{
	const struct hwclock_recording *recording = state->recording;
	uint64_t start =
		hwclock_recording_time_of(recording, span->shown.mark->tsc);
	uint64_t end =
		hwclock_recording_time_of(recording, span->shown.mark->end);

	span->shown.ticks[HWCLOCK_STATE_UNKNOWN] =
		span->end - span->start - span->known;
	span->shown.incomplete = span->start < recording->first_ticks ||
				 span->end > recording->last_ticks;
	if (!span->shown.ticks[HWCLOCK_STATE_UNKNOWN])
		return;
	span->shown.incomplete |=
		(thread && span->shown.has_thread && recording->switches.any) ||
		hwclock_losses_first(&recording->losses, LOSS_ANY_CPU, start,
				     end) < end;
}

/* Trace that belongs to no known thread may have been the span's. */
static bool may_concern(const struct span *span,
			const struct hwclock_thread *thread)
{
	return !thread || concerns(span, thread);
}

static int add_trace_interval(void *context,
			      const struct hwclock_trace_interval *interval)
{
	struct span *span = context;

	if (!inside(span, interval->start) || !inside(span, interval->end))
		return 0;
	if (concerns(span, interval->thread))
		span->shown.cycles += interval->cycles;
	span->shown.incomplete |= hwclock_trace_is_unknown(interval->state) &&
				  may_concern(span, interval->thread);
	return 0;
}

/* One that takes no time has no interval. */
static int add_gap(void *context, const struct hwclock_gap *gap)
{
	struct span *span = context;

	span->shown.incomplete |= hwclock_trace_is_unknown(gap->cause) &&
				  inside(span, gap->start) &&
				  may_concern(span, gap->thread);
	return 0;
}

static int add_trace(const struct inspection *state, struct span *span)
{
	const struct hwclock_recording *recording = state->recording;
	const uint64_t cuts[] = { span->start, span->end };
	struct trace_walk walk = {
		.recording = recording,
		.cuts = cuts,
		.nr_cuts = ARRAY_SIZE(cuts),
		.interval = add_trace_interval,
		.gap = add_gap,
		.context = span,
	};
	int err = 0;

	for (size_t i = 0; !err && i < recording->nr_queues; i++) {
		walk.queue = &recording->queues[i];
		if (hwclock_filter_has_queue(&state->filter, walk.queue))
			err = hwclock_trace_walk_part(
				&walk, state->filter.selection.index);
	}
	return err;
}

static int place(const struct hwclock_recording *recording, struct span *span)
{
	const struct hwclock_mark *mark = span->shown.mark;

	span->start = hwclock_unwrap_tsc(recording->time, mark->tsc);
	span->end = span->start + (mark->end - mark->tsc);
	span->thread = hwclock_recording_find_thread(
		recording, mark->tid,
		hwclock_recording_time_of(recording, mark->end));
	return hwclock_calloc(&span->shown.samples, recording->file->nr_evsels,
			      sizeof(uint64_t));
}

static int inspect_span(struct inspection *state, struct span *span)
{
	const struct hwclock_thread *thread = span->thread;

	if (span->shown.mark->tid < 0)
		thread = only_thread(state, &span->shown.has_thread);
	if (thread && schedule_has_thread(&state->schedule, thread)) {
		span->shown.has_thread = true;
		add_states(state, span, thread);
	}
	add_unknown(state, span, thread);
	return add_trace(state, span);
}

static int inspect(struct inspection *state)
{
	const struct hwclock_recording *recording = state->recording;
	struct hwclock_spans *shown = &state->shown;
	int err = hwclock_calloc(&state->spans, state->count,
				 sizeof(*state->spans));

	if (!err)
		err = hwclock_calloc(&shown->slowest, state->count,
				     sizeof(void *));
	for (size_t i = 0; !err && i < state->count; i++) {
		shown->slowest[shown->nr_slowest++] = &state->spans[i].shown;
		state->spans[i].shown.mark = &state->marks[i];
		err = place(recording, &state->spans[i]);
	}
	if (err || !state->count)
		return err;
	err = hwclock_recording_each_entry(recording, add_sample, state);
	if (!err)
		err = hwclock_schedule_build(&state->schedule, recording, NULL,
					     false);
	for (size_t i = 0; !err && i < state->count; i++)
		err = inspect_span(state, &state->spans[i]);
	if (!err)
		err = hwclock_schedule_error(&state->schedule);
	hwclock_schedule_free(&state->schedule);
	return err;
}

static int list_groups(struct inspection *state)
{
	const struct span_order *order = &state->order;
	struct hwclock_spans *shown = &state->shown;
	int err =
		hwclock_calloc(&shown->groups, order->nr_names, sizeof(void *));

	shown->nr_marks = order->nr_marks;
	shown->nr_spans = order->nr_spans;
	shown->nr_outside = order->nr_spans - order->table.count;
	for (size_t i = 0; !err && i < order->nr_names; i++)
		shown->groups[shown->nr_groups++] = &order->names[i]->group;
	return err;
}

int hwclock_spans_open(struct hwclock_spans **spans,
		       const struct hwclock_recording *recording,
		       const struct hwclock_selection *selection, size_t top)
{
	struct inspection *state = calloc(1, sizeof(*state));
	int err;

	*spans = NULL;
	if (!state)
		return hwclock_fail_errno("cannot allocate the spans");
	state->recording = recording;
	err = hwclock_filter_init(&state->filter, recording, selection) ?:
	      hwclock_span_order(&state->order, recording, &state->filter.selection) ?:
	      list_groups(state) ?:
	      hwclock_spans_slowest(&state->order, top, &state->marks, &state->count);
	/* A span that names no thread is of all of them, whichever are selected. */
	state->filter.selection.nr_tids = 0;
	err = err ?: inspect(state);
	if (err)
		hwclock_spans_close(&state->shown);
	else
		*spans = &state->shown;
	return err;
}

void hwclock_spans_close(struct hwclock_spans *spans)
{
	struct inspection *state = (struct inspection *)spans;

	if (!state)
		return;
	for (size_t i = 0; i < spans->nr_slowest; i++)
		free(spans->slowest[i]->samples);
	hwclock_span_order_free(&state->order);
	free(spans->groups);
	free(spans->slowest);
	free(state->spans);
	free(state->marks);
	free(state);
}
