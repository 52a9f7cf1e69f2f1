/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The sweep behind hwclock_thread_intervals(), for passes that need the entries too. */
#ifndef HWCLOCK_ANALYSIS_THREAD_INTERVALS_H
#define HWCLOCK_ANALYSIS_THREAD_INTERVALS_H

#include "analysis/interrupts.h"
#include "perf-hwclock/analysis.h"
#include "perfdata/sample-reader.h"
#include "timeline/filter.h"

struct thread_interval {
	struct hwclock_interval shown;
	/* Samples that have the stacks of the switch and of the wake-up, or 0. */
	hwclock_record_t left_stack, woken_stack;
	enum wake_source source;
	/* The thread in which the wake-up happened, whatever its source; or NULL. */
	const struct hwclock_thread *on_cpu;
	bool stopped;
};

struct thread_visitor {
	int (*interval)(void *context, const struct thread_interval *interval);
	/*
	 * Optional; it comes after the intervals that the entry ends. @interrupts is
	 * what its CPU was handling just before.
	 */
	int (*entry)(void *context, const struct entry *entry,
		     const struct interrupts *interrupts);
	void *context;
};

int hwclock_sweep_threads(const struct hwclock_recording *recording,
			  const struct thread_visitor *visitor);

/* A sample with the stack of @entry's. Equal call chains mostly give the same one. */
static inline hwclock_record_t entry_stack(const struct entry *entry)
{
	return record_at(entry->pos - entry->same_chain);
}

#endif /* HWCLOCK_ANALYSIS_THREAD_INTERVALS_H */
