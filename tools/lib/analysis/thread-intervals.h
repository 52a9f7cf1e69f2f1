/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The sweep behind hwclock_thread_intervals(), for passes that need the entries too. */
#ifndef HWCLOCK_ANALYSIS_THREAD_INTERVALS_H
#define HWCLOCK_ANALYSIS_THREAD_INTERVALS_H

#include "perf-hwclock/analysis.h"
#include "timeline/filter.h"

struct thread_visitor {
	int (*interval)(void *context, const struct hwclock_interval *interval);
	/* Optional; it comes after the intervals that the entry ends. */
	int (*entry)(void *context, const struct entry *entry);
	void *context;
};

int hwclock_sweep_threads(const struct hwclock_recording *recording,
			  const struct thread_visitor *visitor);

/* By its thread and its CPUs. A wait belongs to those at both of its ends. */
static inline bool filter_has_interval(const struct filter *filter,
				       const struct hwclock_interval *interval)
{
	return filter_has_thread(filter, interval->thread) &&
	       (hwclock_filter_has_cpu(filter, interval->cpu) ||
		hwclock_filter_has_cpu(filter, interval->next_cpu));
}

#endif /* HWCLOCK_ANALYSIS_THREAD_INTERVALS_H */
