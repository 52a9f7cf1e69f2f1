// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Applying a caller's selection. */
#include "timeline/private.h"

#define ALL_KINDS (HWCLOCK_KIND_BIT(HWCLOCK_KIND_EXIT + 1) - 1)

int hwclock_filter_init(struct filter *filter,
			const struct hwclock_timeline *timeline,
			const struct hwclock_selection *from)
{
	struct hwclock_selection *selection = &filter->selection;
	int err = hwclock_copy_sized(selection, sizeof(*selection), from);
	uint64_t start = selection->start, end = selection->end ?: UINT64_MAX;

	if (err)
		return err;
	filter->kinds = selection->kinds ?
				selection->kinds & ALL_KINDS :
				ALL_KINDS &
					~HWCLOCK_KIND_BIT(HWCLOCK_KIND_EXIT);
	if (!timeline->ticks_are_time) {
		start = hwclock_timeline_to_tsc(timeline, start);
		if (end < INT64_MAX)
			end = hwclock_timeline_to_tsc(timeline, end + 1);
		/* No tick is that early. */
		if (!end)
			start = UINT64_MAX;
		else if (selection->end)
			end--;
	}
	filter->start = start > selection->start_tsc ? start :
						       selection->start_tsc;
	filter->end = selection->end_tsc && selection->end_tsc < end ?
			      selection->end_tsc :
			      end;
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

bool hwclock_filter_has_queue(const struct filter *filter,
			      const struct queue *queue)
{
	return hwclock_filter_has_cpu(filter, queue->cpu) &&
	       (queue->cpu >= 0 || hwclock_filter_has_tid(filter, queue->tid));
}

bool hwclock_filter_has_entry(const struct filter *filter,
			      const struct entry *entry, uint64_t ticks)
{
	const struct hwclock_selection *selection = &filter->selection;

	return filter->kinds & HWCLOCK_KIND_BIT(entry->kind) &&
	       (!(entry->flags & ENTRY_INFERRED) ||
		selection->infer_switches) &&
	       entry->time >= selection->start &&
	       (!selection->end || entry->time <= selection->end) &&
	       ticks >= selection->start_tsc &&
	       (!selection->end_tsc || ticks <= selection->end_tsc) &&
	       hwclock_filter_has_cpu(filter, entry->cpu) &&
	       hwclock_filter_has_tid(filter, entry->tid);
}
