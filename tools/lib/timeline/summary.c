// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* A recording's totals: those of its records, and then each queue's. */
#include <stdlib.h>

#include "timeline/private.h"

#define CURSOR_ITEMS 4096

/* Until the end, summary->threads is indexed as the timeline's threads are. */
int hwclock_summary_thread(struct summary *summary, const struct thread *thread,
			   struct thread_summary **result)
{
	int err;

	*result = &summary->no_thread;
	if (!thread)
		return 0;
	err = hwclock_grow(&summary->threads, &summary->threads_capacity,
			   thread->index + 1, sizeof(*summary->threads));
	if (err)
		return err;
	while (summary->nr_threads <= thread->index)
		summary->threads[summary->nr_threads++] =
			(struct thread_summary){};
	*result = &summary->threads[thread->index];
	(*result)->pid = thread->pid;
	(*result)->tid = thread->tid;
	(*result)->comm = thread->comm;
	return 0;
}

static int add_entry(struct hwclock_timeline *timeline,
		     const struct filter *filter, const struct entry *entry,
		     struct summary *summary)
{
	uint64_t ticks =
		hwclock_file_time_to_ticks(timeline->time, entry->time);
	struct thread_summary *totals;
	struct thread *thread;
	int err = hwclock_entry_apply(timeline, entry, &thread) ?:
			  hwclock_summary_thread(summary, thread, &totals);

	if (err || !hwclock_filter_has_entry(filter, entry, ticks))
		return err;
	if (entry->kind == HWCLOCK_KIND_SAMPLE) {
		summary->samples++;
		summary->event_samples[entry->evsel]++;
		totals->samples++;
	} else if (entry->kind == HWCLOCK_KIND_SWITCH_OUT) {
		summary->switches++;
		totals->switches++;
	} else if (entry->kind == HWCLOCK_KIND_LOST) {
		*(entry->flags & ENTRY_LOST_SAMPLES ?
			  &summary->lost_samples :
			  &summary->lost_records) += entry->value;
	}
	return 0;
}

static int add_entries(struct hwclock_timeline *timeline,
		       const struct filter *filter, struct summary *summary)
{
	struct table_cursor cursor = {
		.table = &timeline->entries,
		.end = timeline->entries.count,
		.buffer_items = CURSOR_ITEMS,
	};
	const void *entry;
	int err;

	while (!(err = hwclock_table_peek(&cursor, &entry)) && entry &&
	       !(err = add_entry(timeline, filter, entry, summary)))
		cursor.next++;
	hwclock_table_cursor_free(&cursor);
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

int hwclock_summarize(struct hwclock_timeline *timeline,
		      const struct hwclock_selection *selection,
		      struct summary *summary)
{
	struct filter *filter = &timeline->pass.filter;
	int err = hwclock_timeline_select(timeline, selection);

	*summary = (struct summary){
		.event_samples =
			calloc(timeline->file->nr_evsels + 1, sizeof(uint64_t)),
		.queues = calloc(timeline->nr_queues + 1,
				 sizeof(*summary->queues)),
		.no_thread = { .pid = -1, .tid = -1 },
	};
	if (err)
		return err;
	timeline->pass.status = HWCLOCK_END;
	if (!summary->event_samples || !summary->queues)
		return hwclock_fail_errno("cannot allocate a summary");
	filter->kinds = HWCLOCK_KIND_BIT(HWCLOCK_KIND_LOST + 1) - 1;
	filter->selection.infer_switches = true;
	err = add_entries(timeline, filter, summary);
	for (size_t i = 0; !err && i < timeline->nr_queues; i++)
		if (hwclock_filter_has_queue(filter, &timeline->queues[i]))
			err = hwclock_tally_queue(timeline, filter,
						  &timeline->queues[i],
						  summary);
	sort_threads(summary);
	return err;
}

void hwclock_summary_free(struct summary *summary)
{
	free(summary->event_samples);
	free(summary->queues);
	free(summary->threads);
}
