/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What a thread that was off the CPU was waiting for. */
#ifndef HWCLOCK_ANALYSIS_WAITS_H
#define HWCLOCK_ANALYSIS_WAITS_H

#include "analysis/sample-stacks.h"
#include "analysis/steal.h"
#include "analysis/throttling.h"

/* What one recording shows of its threads. All zeros is none. */
struct waits {
	struct schedule *schedule;
	struct sample_stacks *stacks;
	struct polling *polling; /* by the thread's index */
	struct throttling throttling;
	struct steal steal;
};

/* @marks may be NULL. Close @waits after a failure too. */
int hwclock_waits_open(struct waits *waits,
		       const struct hwclock_recording *recording,
		       struct hwclock_symbols *symbols,
		       const struct hwclock_marks *marks);
/* The first failure of a search or of reading a stack. */
int hwclock_waits_error(const struct waits *waits);
void hwclock_waits_close(struct waits *waits);

/* Give the zeroed @cause the state, reason and stack of a wait, and what ended it if it is a block. */
void hwclock_describe_wait(struct waits *waits,
			   const struct hwclock_thread *thread,
			   const struct stored_interval *wait,
			   struct hwclock_cause *cause);

/*
 * The thread in which the critical path goes on during @interval, or NULL if it
 * stays in @thread. Following these from one instant never leads in a circle.
 */
const struct hwclock_thread *
hwclock_awaited_thread(struct waits *waits, const struct hwclock_thread *thread,
		       const struct stored_interval *interval);

/* Make @cause that of @thread, with the name that this had at @time. */
static inline void cause_set_thread(struct hwclock_cause *cause,
				    const struct hwclock_thread *thread,
				    uint64_t time)
{
	cause->thread = thread;
	cause->name = hwclock_thread_name(thread, time);
	cause->not_followed = thread && !thread_of(thread)->followed;
}

#endif /* HWCLOCK_ANALYSIS_WAITS_H */
