/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A caller's selection, in the units that passes compare with. */
#ifndef HWCLOCK_TIMELINE_FILTER_H
#define HWCLOCK_TIMELINE_FILTER_H

#include "timeline/recording.h"

struct filter {
	const struct hwclock_timebase *time;
	const struct hwclock_machine *machine;
	struct hwclock_selection selection;
	uint32_t kinds;
	uint64_t start, end; /* ticks, inclusive */
	uint64_t start_tsc, end_tsc; /* the selection's, as ticks */
};

/* @selection may be NULL. Its arrays are not copied. */
int hwclock_filter_init(struct filter *filter,
			const struct hwclock_recording *recording,
			const struct hwclock_selection *selection);
bool hwclock_filter_has_cpu(const struct filter *filter, int32_t cpu);
bool hwclock_filter_has_tid(const struct filter *filter, int32_t tid);
/* The same for the thread that had the ID at @time. */
bool hwclock_selection_has_task(const struct hwclock_selection *selection,
				const struct hwclock_machine *machine,
				int32_t tid, uint64_t time);
bool hwclock_filter_has_queue(const struct filter *filter,
			      const struct queue *queue);
/* By its time, CPU and thread, whatever its type. */
bool hwclock_filter_has_entry(const struct filter *filter,
			      const struct entry *entry);

static inline bool filter_has_ticks(const struct filter *filter, uint64_t ticks)
{
	return ticks >= filter->start && ticks <= filter->end;
}

/* @thread is NULL when it is unknown. */
static inline bool filter_has_thread(const struct filter *filter,
				     const struct hwclock_thread *thread)
{
	if (filter->selection.threads &&
	    !(thread && filter->selection.threads[thread->index]))
		return false;
	return hwclock_filter_has_tid(filter, thread ? thread->tid : -1);
}

#endif /* HWCLOCK_TIMELINE_FILTER_H */
