/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Cuts each thread's life into intervals in which it ran, waited, or cannot be
 * told to have done either. Whatever shows or adds up those times reads these.
 *
 * A life reaches from the fork, or the recording's start, to the thread's last
 * record if it exited, or else to the recording's end. A thread's intervals come
 * in order, with no hole and no overlap, and so do those that ran on one CPU.
 */
#ifndef HWCLOCK_ANALYSIS_THREAD_INTERVALS_H
#define HWCLOCK_ANALYSIS_THREAD_INTERVALS_H

#include "timeline/filter.h"

enum thread_state {
	THREAD_UNKNOWN,
	THREAD_RUNNING,
	THREAD_PREEMPTED,
	THREAD_BLOCKED, /* until it runs again, whenever it was woken */
	NR_THREAD_STATES
};

struct thread_interval {
	const struct thread *thread;
	enum thread_state state;
	uint64_t start, end; /* on the file's clock */
	/* Where it ran or left, and where it ran next. Each may be -1. */
	int32_t cpu, next_cpu;
};

/* Call @visit until it gives anything but 0. The idle task has no intervals. */
int hwclock_thread_intervals(
	const struct hwclock_recording *recording,
	int (*visit)(void *context, const struct thread_interval *interval),
	void *context);

/* By its thread and its CPUs. A wait belongs to those at both of its ends. */
static inline bool filter_has_interval(const struct filter *filter,
				       const struct thread_interval *interval)
{
	return filter_has_thread(filter, interval->thread) &&
	       (hwclock_filter_has_cpu(filter, interval->cpu) ||
		hwclock_filter_has_cpu(filter, interval->next_cpu));
}

#endif /* HWCLOCK_ANALYSIS_THREAD_INTERVALS_H */
