// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/trace-intervals.h"
#include "timeline/filter.h"

#define LONGEST 10

struct gap_list {
	struct hwclock_gap longest[LONGEST];
	struct hwclock_gap *shown[LONGEST + 1];
	size_t count;
};

/* A summary, and what it points to. */
struct sums {
	struct hwclock_summary summary;
	const struct hwclock_recording *recording;
	struct filter filter;
	struct hwclock_queue_totals *queues, *queue; /* the one being walked */
	struct hwclock_thread_totals *threads, no_thread;
	struct gap_list gaps, overflows;
	struct hwclock_index index;
};

static struct hwclock_thread_totals *
totals_of(struct sums *sums, const struct hwclock_thread *thread)
{
	return thread ? &sums->threads[thread->index] : &sums->no_thread;
}

static int add_entry(void *context, const struct entry *entry)
{
	struct sums *sums = context;
	struct hwclock_summary *summary = &sums->summary;
	struct hwclock_thread_totals *thread;

	if (!hwclock_filter_has_entry(&sums->filter, entry))
		return 0;
	thread = totals_of(sums,
			   hwclock_machine_thread(&sums->recording->machine,
						  entry->task, entry->time));
	if (entry->type == ENTRY_SAMPLE) {
		summary->samples++;
		summary->event_samples[entry->evsel]++;
		thread->samples++;
	} else if (entry->type == ENTRY_SWITCH_OUT) {
		summary->switches++;
		thread->switches++;
	} else if (entry->type == ENTRY_LOST_RECORDS) {
		summary->lost_records += entry->lost;
	} else if (entry->type == ENTRY_LOST_SAMPLES) {
		summary->lost_samples += entry->lost;
	}
	return 0;
}

static void add_totals(struct hwclock_pt_totals *sum,
		       struct hwclock_pt_totals part)
{
	sum->traced += part.traced;
	sum->cycles += part.cycles;
	sum->overflows += part.overflows;
	sum->gaps += part.gaps;
}

static inline void credit(struct sums *sums,
			  const struct hwclock_thread *thread,
			  struct hwclock_pt_totals part)
{
	add_totals(&sums->queue->pt, part);
	add_totals(&totals_of(sums, thread)->pt, part);
}

static int add_interval(void *context,
			const struct hwclock_trace_interval *interval)
{
	struct sums *sums = context;
	struct hwclock_pt_totals part = { .cycles = interval->cycles };

	if (interval->state == HWCLOCK_TRACE_ON)
		part.traced = interval->end - interval->start;
	if (interval->start >= sums->filter.start &&
	    interval->end <= sums->filter.end &&
	    filter_has_thread(&sums->filter, interval->thread))
		credit(sums, interval->thread, part);
	return 0;
}

static bool outranks(const struct hwclock_gap *a, const struct hwclock_gap *b)
{
	bool is_damage = hwclock_trace_is_damage(a->cause);

	if (is_damage != hwclock_trace_is_damage(b->cause))
		return is_damage;
	return a->end - a->start > b->end - b->start;
}

static void rank_gap(struct gap_list *list, const struct hwclock_gap *gap)
{
	size_t at = list->count;

	for (; at && outranks(gap, &list->longest[at - 1]); at--)
		if (at < LONGEST)
			list->longest[at] = list->longest[at - 1];
	if (at < LONGEST)
		list->longest[at] = *gap;
	if (list->count < LONGEST) {
		list->shown[list->count] = &list->longest[list->count];
		list->count++;
	}
}

static int add_gap(void *context, const struct hwclock_gap *gap)
{
	struct sums *sums = context;
	bool overflow = gap->cause == HWCLOCK_TRACE_OVERFLOW;

	if (!filter_has_ticks(&sums->filter, gap->start) ||
	    !filter_has_thread(&sums->filter, gap->thread))
		return 0;
	sums->queue->errors += gap->cause == HWCLOCK_TRACE_ERROR;
	sums->queue->losses += gap->cause == HWCLOCK_TRACE_LOST;
	if (gap->cause != HWCLOCK_TRACE_DISABLED || gap->resumed)
		credit(sums, gap->thread,
		       (struct hwclock_pt_totals){ .overflows = overflow,
						   .gaps = !overflow });
	if (hwclock_trace_is_damage(gap->cause) || gap->end > gap->start)
		rank_gap(overflow ? &sums->overflows : &sums->gaps, gap);
	return 0;
}

static int add_queues(struct sums *sums)
{
	const struct hwclock_recording *recording = sums->recording;
	const uint64_t cuts[] = { sums->filter.start, sums->filter.end };
	struct hwclock_summary *summary = &sums->summary;
	struct trace_walk walk = {
		.recording = recording,
		.cuts = cuts,
		.nr_cuts = cuts[0] <= cuts[1] ? ARRAY_SIZE(cuts) : 0,
		.interval = add_interval,
		.gap = add_gap,
		.context = sums,
		.warns = true,
	};
	int err = 0;

	for (size_t i = 0; !err && i < recording->nr_queues; i++) {
		walk.queue = &recording->queues[i];
		if (!hwclock_filter_has_queue(&sums->filter, walk.queue))
			continue;
		sums->queue = summary->queues[summary->nr_queues++] =
			&sums->queues[i];
		sums->queue->cpu = walk.queue->cpu;
		sums->queue->tid = walk.queue->tid;
		sums->queue->bytes = walk.queue->stream.size;
		err = hwclock_trace_walk(&walk, sums->queue,
					 &sums->index.queues[i]);
		walk.bytes_before += walk.queue->stream.size;
	}
	return err;
}

static int busiest_first(const void *a, const void *b)
{
	const struct hwclock_thread_totals *x = *(void *const *)a,
					   *y = *(void *const *)b;
	const uint64_t keys[][2] = {
		{ x->pt.cycles, y->pt.cycles },
		{ x->pt.traced, y->pt.traced },
		{ x->samples, y->samples },
		{ x->switches, y->switches },
		{ y->tid, x->tid },
		{ y->index, x->index },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i][0] != keys[i][1])
			return keys[i][0] > keys[i][1] ? -1 : 1;
	return 0;
}

static void list_threads(struct sums *sums)
{
	struct hwclock_summary *summary = &sums->summary;
	const struct hwclock_thread *thread;

	for (size_t i = 0;
	     (thread = hwclock_recording_thread(sums->recording, i)); i++) {
		struct hwclock_thread_totals *totals = &sums->threads[i];

		totals->pid = thread->pid;
		totals->tid = thread->tid;
		totals->index = i;
		totals->comm = hwclock_thread_name(thread, UINT64_MAX);
		if (totals->samples || totals->switches || totals->pt.traced ||
		    totals->pt.cycles || totals->pt.overflows ||
		    totals->pt.gaps)
			summary->threads[summary->nr_threads++] = totals;
	}
	qsort(summary->threads, summary->nr_threads, sizeof(void *),
	      busiest_first);
}

static int allocate(struct sums *sums)
{
	const struct hwclock_recording *recording = sums->recording;
	size_t queues = recording->nr_queues,
	       threads = recording->machine.nr_threads;
	struct hwclock_summary *summary = &sums->summary;
	int err = hwclock_calloc(&sums->index.queues, queues,
				 sizeof(*sums->index.queues));

	sums->index.nr_queues = err ? 0 : queues;
	sums->no_thread.pid = sums->no_thread.tid = -1;
	summary->no_thread = &sums->no_thread;
	summary->gaps = sums->gaps.shown;
	summary->overflows = sums->overflows.shown;
	summary->index = &sums->index;
	return err ?:
		       hwclock_calloc(&summary->event_samples, recording->file->nr_evsels, sizeof(uint64_t)) ?:
		       hwclock_calloc(&summary->queues, queues, sizeof(void *)) ?:
		       hwclock_calloc(&summary->threads, threads, sizeof(void *)) ?:
		       hwclock_calloc(&sums->queues, queues, sizeof(*sums->queues)) ?:
		       hwclock_calloc(&sums->threads, threads,
				      sizeof(*sums->threads));
}

int hwclock_summarize(struct hwclock_summary **summary,
		      const struct hwclock_recording *recording,
		      const struct hwclock_selection *selection)
{
	struct sums *sums = calloc(1, sizeof(*sums));
	int err;

	*summary = NULL;
	if (!sums)
		return hwclock_fail_errno("cannot allocate a summary");
	sums->recording = recording;
	err = allocate(sums) ?:
		      hwclock_filter_init(&sums->filter, recording, selection) ?:
		      hwclock_recording_each_entry(recording, add_entry, sums) ?:
		      add_queues(sums);
	if (err) {
		hwclock_summary_free(&sums->summary);
		return err;
	}
	list_threads(sums);
	*summary = &sums->summary;
	return 0;
}

void hwclock_summary_free(struct hwclock_summary *summary)
{
	struct sums *sums = (struct sums *)summary;

	if (!sums)
		return;
	hwclock_index_free(&sums->index);
	free(summary->event_samples);
	free(summary->queues);
	free(summary->threads);
	free(sums->queues);
	free(sums->threads);
	free(sums);
}
