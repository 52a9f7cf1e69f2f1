// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/summary.h"

/* Until the end, summary->threads is in the order of the machine's. */
struct sums {
	const struct hwclock_recording *recording;
	struct filter filter;
	struct summary *summary;
	struct queue_summary *queue; /* the one that is being walked */
};

static struct thread_summary *totals_of(const struct sums *sums,
					const struct thread *thread)
{
	return thread ? &sums->summary->threads[thread->index] :
			&sums->summary->no_thread;
}

static int add_entry(void *context, const struct entry *entry)
{
	struct sums *sums = context;
	struct summary *summary = sums->summary;
	struct thread_summary *thread;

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

static void add_totals(struct pt_totals *sum, struct pt_totals part)
{
	sum->traced += part.traced;
	sum->cycles += part.cycles;
	sum->overflows += part.overflows;
	sum->gaps += part.gaps;
}

static void credit(struct sums *sums, const struct thread *thread,
		   struct pt_totals part)
{
	add_totals(&sums->queue->pt, part);
	add_totals(&totals_of(sums, thread)->pt, part);
}

static int add_interval(void *context, const struct trace_interval *interval)
{
	struct sums *sums = context;
	struct pt_totals part = { .cycles = interval->cycles };

	if (interval->state == TRACE_ON)
		part.traced = interval->end - interval->start;
	if (interval->start >= sums->filter.start &&
	    interval->end <= sums->filter.end &&
	    filter_has_thread(&sums->filter, interval->thread))
		credit(sums, interval->thread, part);
	return 0;
}

static bool outranks(const struct gap *a, const struct gap *b)
{
	bool is_damage = trace_state_is_damage(a->cause);

	if (is_damage != trace_state_is_damage(b->cause))
		return is_damage;
	return a->end - a->start > b->end - b->start;
}

static void rank_gap(struct gap_list *list, const struct gap *gap)
{
	size_t at = list->count;

	for (; at && outranks(gap, &list->longest[at - 1]); at--)
		if (at < SUMMARY_LONGEST)
			list->longest[at] = list->longest[at - 1];
	if (at < SUMMARY_LONGEST)
		list->longest[at] = *gap;
	list->count += list->count < SUMMARY_LONGEST;
}

static int add_gap(void *context, const struct gap *gap)
{
	struct sums *sums = context;
	struct summary *summary = sums->summary;
	bool overflow = gap->cause == TRACE_OVERFLOW;

	if (!filter_has_ticks(&sums->filter, gap->start) ||
	    !filter_has_thread(&sums->filter, gap->thread))
		return 0;
	sums->queue->errors += gap->cause == TRACE_ERROR;
	sums->queue->losses += gap->cause == TRACE_LOST;
	if (gap->cause != TRACE_DISABLED || gap->resumed)
		credit(sums, gap->thread,
		       (struct pt_totals){ .overflows = overflow,
					   .gaps = !overflow });
	if (trace_state_is_damage(gap->cause) || gap->end > gap->start)
		rank_gap(overflow ? &summary->overflows : &summary->gaps, gap);
	return 0;
}

static int add_queues(struct sums *sums, struct trace_warnings *warnings)
{
	const struct hwclock_recording *recording = sums->recording;
	const uint64_t cuts[] = { sums->filter.start, sums->filter.end };
	struct summary *summary = sums->summary;
	struct trace_walk walk = {
		.recording = recording,
		.cuts = cuts,
		.nr_cuts = cuts[0] <= cuts[1] ? ARRAY_SIZE(cuts) : 0,
		.interval = add_interval,
		.gap = add_gap,
		.context = sums,
		.warnings = warnings,
	};
	int err = 0;

	for (size_t i = 0; !err && i < recording->nr_queues; i++) {
		walk.queue = &recording->queues[i];
		if (!hwclock_filter_has_queue(&sums->filter, walk.queue))
			continue;
		sums->queue = &summary->queues[summary->nr_queues++];
		sums->queue->cpu = walk.queue->cpu;
		sums->queue->tid = walk.queue->tid;
		sums->queue->bytes = walk.queue->stream.size;
		err = hwclock_trace_walk(&walk, &sums->queue->facts,
					 &summary->indexes[i]);
		walk.bytes_before += walk.queue->stream.size;
	}
	return err;
}

static int busiest_first(const void *a, const void *b)
{
	const struct thread_summary *x = a, *y = b;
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

static void sort_threads(struct summary *summary)
{
	size_t count = 0;

	for (size_t i = 0; i < summary->nr_threads; i++)
		if (thread_summary_is_used(&summary->threads[i]))
			summary->threads[count++] = summary->threads[i];
	summary->nr_threads = count;
	if (count)
		qsort(summary->threads, count, sizeof(*summary->threads),
		      busiest_first);
}

int hwclock_summarize(const struct hwclock_recording *recording,
		      const struct hwclock_selection *selection,
		      struct trace_warnings *warnings, struct summary *summary)
{
	const struct hwclock_machine *machine = &recording->machine;
	struct sums sums = { .recording = recording, .summary = summary };
	size_t nr_queues = recording->nr_queues;
	int err;

	*summary = (struct summary){
		.event_samples = calloc(recording->file->nr_evsels + 1,
					sizeof(uint64_t)),
		.queues = calloc(nr_queues + 1, sizeof(*summary->queues)),
		.indexes = calloc(nr_queues + 1, sizeof(*summary->indexes)),
		.threads = calloc(machine->nr_threads + 1,
				  sizeof(*summary->threads)),
		.no_thread = { .pid = -1, .tid = -1 },
	};
	if (!summary->event_samples || !summary->queues || !summary->indexes ||
	    !summary->threads)
		return hwclock_fail_errno("cannot allocate a summary");
	summary->nr_indexes = nr_queues;
	summary->nr_threads = machine->nr_threads;
	for (size_t i = 0; i < machine->nr_threads; i++) {
		const struct thread *thread = machine->threads[i];

		summary->threads[i] = (struct thread_summary){
			.pid = thread->pid,
			.tid = thread->tid,
			.index = i,
			.comm = hwclock_thread_name(thread, UINT64_MAX),
		};
	}
	err = hwclock_filter_init(&sums.filter, recording, selection) ?:
		      hwclock_recording_each_entry(recording, add_entry, &sums) ?:
		      add_queues(&sums, warnings);
	sort_threads(summary);
	return err;
}

void hwclock_summary_free(struct summary *summary)
{
	for (size_t i = 0; i < summary->nr_indexes; i++)
		hwclock_trace_index_free(&summary->indexes[i]);
	free(summary->indexes);
	free(summary->event_samples);
	free(summary->queues);
	free(summary->threads);
}
