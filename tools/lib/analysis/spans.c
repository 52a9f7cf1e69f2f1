// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/spans.h"

struct inspection {
	const struct hwclock_recording *recording;
	struct filter filter;
	struct span_facts *spans;
	size_t count;
	/* A span that names no thread has times only if there is but one. */
	const struct thread *first_thread;
	bool many_threads;
};

static uint64_t overlap(const struct span_facts *span, uint64_t from,
			uint64_t to)
{
	if (from < span->start)
		from = span->start;
	if (to > span->end)
		to = span->end;
	return to > from ? to - from : 0;
}

static bool inside(const struct span_facts *span, uint64_t ticks)
{
	return ticks >= span->start && ticks <= span->end;
}

static bool concerns(const struct span_facts *span, const struct thread *thread)
{
	return span->mark->tid < 0 || (thread && thread == span->thread);
}

static int add_thread_interval(void *context,
			       const struct thread_interval *interval)
{
	struct inspection *state = context;
	const struct hwclock_timebase *time = state->recording->time;
	uint64_t start = hwclock_unwrap_time(time, interval->start);
	uint64_t end = hwclock_unwrap_time(time, interval->end);

	state->first_thread = state->first_thread ?: interval->thread;
	state->many_threads |= interval->thread != state->first_thread;
	for (size_t i = 0; i < state->count; i++) {
		struct span_facts *span = &state->spans[i];
		uint64_t ticks = overlap(span, start, end);

		if (!concerns(span, interval->thread))
			continue;
		span->has_thread = true;
		if (interval->state == THREAD_UNKNOWN)
			continue;
		span->known += ticks;
		if (filter_has_interval(&state->filter, interval))
			span->ticks[interval->state] += ticks;
	}
	return 0;
}

static int add_sample(void *context, const struct entry *entry)
{
	struct inspection *state = context;
	const struct hwclock_recording *recording = state->recording;
	const struct thread *thread;
	uint64_t ticks;

	if (entry->type != ENTRY_SAMPLE)
		return 0;
	ticks = hwclock_unwrap_time(recording->time, entry->time);
	thread = hwclock_machine_thread(&recording->machine, entry->task,
					entry->time);
	for (size_t i = 0; ticks && i < state->count; i++) {
		struct span_facts *span = &state->spans[i];

		if (!concerns(span, thread))
			continue;
		span->has_thread = true;
		span->samples[entry->evsel] +=
			inside(span, ticks) &&
			hwclock_filter_has_cpu(&state->filter, entry->cpu);
	}
	return 0;
}

/* Whatever is not known to be one thing or another is unknown. */
static void add_unknown(const struct inspection *state, struct span_facts *span)
{
	const struct hwclock_recording *recording = state->recording;
	uint64_t start = hwclock_recording_time_of(recording, span->mark->tsc);
	uint64_t end = hwclock_recording_time_of(recording, span->mark->end);
	bool one_thread = span->mark->tid >= 0 || !state->many_threads;

	if (!one_thread) {
		span->known = 0;
		for (size_t i = 0; i < NR_THREAD_STATES; i++)
			span->ticks[i] = 0;
	}
	span->ticks[THREAD_UNKNOWN] = span->end - span->start - span->known;
	span->incomplete = span->start < recording->first_ticks ||
			   span->end > recording->last_ticks;
	if (!span->ticks[THREAD_UNKNOWN])
		return;
	span->incomplete |=
		(one_thread && span->has_thread && recording->switches.any) ||
		hwclock_losses_first(&recording->losses, LOSS_ANY_CPU, start,
				     end) < end;
}

/* Trace that belongs to no known thread may have been the span's. */
static bool may_concern(const struct span_facts *span,
			const struct thread *thread)
{
	return !thread || concerns(span, thread);
}

static int add_trace_interval(void *context,
			      const struct trace_interval *interval)
{
	struct span_facts *span = context;

	if (!inside(span, interval->start) || !inside(span, interval->end))
		return 0;
	if (concerns(span, interval->thread))
		span->cycles += interval->cycles;
	span->incomplete |= trace_state_is_unknown(interval->state) &&
			    may_concern(span, interval->thread);
	return 0;
}

/* One that takes no time has no interval. */
static int add_gap(void *context, const struct gap *gap)
{
	struct span_facts *span = context;

	span->incomplete |= trace_state_is_unknown(gap->cause) &&
			    inside(span, gap->start) &&
			    may_concern(span, gap->thread);
	return 0;
}

static int add_trace(const struct inspection *state,
		     const struct trace_index *indexes, struct span_facts *span)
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
			err = hwclock_trace_walk_part(&walk, &indexes[i]);
	}
	return err;
}

bool hwclock_mark_is_recorded(const struct hwclock_recording *recording,
			      const struct hwclock_mark *mark)
{
	uint64_t start = hwclock_unwrap_tsc(recording->time, mark->tsc);

	return start <= recording->last_ticks &&
	       start + (mark->end - mark->tsc) >= recording->first_ticks;
}

const struct thread *
hwclock_mark_thread(const struct hwclock_recording *recording,
		    const struct hwclock_mark *mark)
{
	return hwclock_machine_thread(
		&recording->machine, (struct task){ -1, mark->tid },
		hwclock_recording_time_of(recording, mark->tsc));
}

static int place(const struct hwclock_recording *recording,
		 struct span_facts *span)
{
	const struct hwclock_mark *mark = span->mark;

	span->start = hwclock_unwrap_tsc(recording->time, mark->tsc);
	span->end = span->start + (mark->end - mark->tsc);
	span->thread = hwclock_mark_thread(recording, mark);
	span->samples =
		calloc(recording->file->nr_evsels + 1, sizeof(*span->samples));
	return span->samples ? 0 : hwclock_fail_errno("cannot inspect a span");
}

int hwclock_spans_inspect(const struct hwclock_recording *recording,
			  const struct hwclock_selection *selection,
			  const struct trace_index *indexes,
			  struct span_facts *spans, size_t count)
{
	const struct hwclock_selection cpus = {
		.sz = sizeof(cpus),
		.cpus = selection->cpus,
		.nr_cpus = selection->nr_cpus,
	};
	struct inspection state = {
		.recording = recording,
		.spans = spans,
		.count = count,
	};
	int err = hwclock_filter_init(&state.filter, recording, &cpus);

	for (size_t i = 0; !err && i < count; i++)
		err = place(recording, &spans[i]);
	if (err || !count)
		return err;
	err = hwclock_thread_intervals(recording, add_thread_interval, &state) ?:
		      hwclock_recording_each_entry(recording, add_sample,
						   &state);
	for (size_t i = 0; !err && i < count; i++) {
		add_unknown(&state, &spans[i]);
		err = add_trace(&state, indexes, &spans[i]);
	}
	return err;
}

void hwclock_spans_free(struct span_facts *spans, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(spans[i].samples);
}
