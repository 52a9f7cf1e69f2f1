// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "timeline/filter.h"

#define ALL_KINDS (HWCLOCK_KIND_BIT(HWCLOCK_KIND_WAKEUP + 1) - 1)
#define DEFAULT_KINDS (HWCLOCK_KIND_BIT(HWCLOCK_KIND_EXIT) - 1)
/* Left out without symbols, so that a mask like ~HWCLOCK_KINDS_TIMING is valid. */
#define SYMBOL_KINDS (ALL_KINDS & -HWCLOCK_KIND_BIT(HWCLOCK_KIND_CALL))

int hwclock_filter_init(struct filter *filter,
			const struct hwclock_recording *recording,
			const struct hwclock_selection *from)
{
	struct hwclock_selection *selection = &filter->selection;
	int err = hwclock_copy_sized(selection, sizeof(*selection), from);
	uint64_t start = selection->start, end = selection->end ?: UINT64_MAX;

	if (err)
		return err;
	if (selection->reserved[0] || selection->reserved[1])
		return hwclock_fail(
			HWCLOCK_EARG,
			"a reserved field of the selection is set; give marks as its mark_table");
	filter->kinds = (selection->kinds ?: DEFAULT_KINDS) & ALL_KINDS;
	if (!selection->symbols)
		filter->kinds &= ~SYMBOL_KINDS;

	if (!recording->ticks_are_time) {
		start = hwclock_unwrap_time(recording->time, start);
		if (end < INT64_MAX)
			end = hwclock_unwrap_time(recording->time, end + 1);
		/* No tick is that early. */
		if (!end)
			start = UINT64_MAX;
		else if (selection->end)
			end--;
	}
	filter->time = recording->time;
	filter->machine = &recording->machine;
	filter->start_tsc =
		hwclock_unwrap_tsc(recording->time, selection->start_tsc);
	filter->end_tsc =
		hwclock_unwrap_tsc(recording->time, selection->end_tsc) ?:
			UINT64_MAX;
	filter->start = start > filter->start_tsc ? start : filter->start_tsc;
	filter->end = end < filter->end_tsc ? end : filter->end_tsc;
	return 0;
}

bool hwclock_filter_has_cpu(const struct filter *filter, int32_t cpu)
{
	return id_selected(filter->selection.cpus, filter->selection.nr_cpus,
			   cpu);
}

bool hwclock_filter_has_tid(const struct filter *filter, int32_t tid)
{
	return id_selected(filter->selection.tids, filter->selection.nr_tids,
			   tid);
}

bool hwclock_selection_has_task(const struct hwclock_selection *selection,
				const struct hwclock_machine *machine,
				int32_t tid, uint64_t time)
{
	if (selection->threads) {
		const struct hwclock_thread *thread = hwclock_machine_thread(
			machine, (struct task){ -1, tid }, time);

		if (!thread || !selection->threads[thread->index])
			return false;
	}
	return id_selected(selection->tids, selection->nr_tids, tid);
}

bool hwclock_filter_has_queue(const struct filter *filter,
			      const struct queue *queue)
{
	return hwclock_filter_has_cpu(filter, queue->cpu) &&
	       (queue->cpu >= 0 || hwclock_filter_has_tid(filter, queue->tid));
}

bool hwclock_filter_has_entry(const struct filter *filter,
			      const struct entry *entry)
{
	const struct hwclock_selection *selection = &filter->selection;

	if (selection->start_tsc || selection->end_tsc) {
		uint64_t ticks = hwclock_unwrap_time(filter->time, entry->time);

		if (ticks < filter->start_tsc || ticks > filter->end_tsc)
			return false;
	}
	return entry->time >= selection->start &&
	       (!selection->end || entry->time <= selection->end) &&
	       hwclock_filter_has_cpu(filter, entry->cpu) &&
	       hwclock_selection_has_task(selection, filter->machine,
					  entry->task.tid, entry->time);
}
