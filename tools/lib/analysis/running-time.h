/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Which functions had a thread's running time. A piece of a path is often shorter
 * than the time between two samples, so like pieces go into one pool. Its time is
 * then shared out by the trace, or else among the samples that fell in those pieces.
 */
#ifndef HWCLOCK_ANALYSIS_RUNNING_TIME_H
#define HWCLOCK_ANALYSIS_RUNNING_TIME_H

#include "analysis/causes.h"
#include "analysis/path.h"
#include "analysis/windows.h"

enum share_kind {
	SHARE_MEASURED, /* time with a reason and no stack, such as an interrupt's */
	SHARE_SAMPLED,
	SHARE_TRACED,
	NR_SHARE_KINDS
};

struct time_pool {
	/* Running; or runnable, and then the stacks to be found are its competitor's. */
	struct hwclock_cause cause;
	uint64_t time;
	uint64_t unsampled; /* the part of it from before samples were taken */
	struct steal_tally steal;
	uint64_t unknown; /* more time, which a trace may show to have been running */
	struct {
		uint64_t weight; /* of all its shares */
		uint64_t time; /* that they get */
		uint64_t weight_done, time_done;
	} kinds[NR_SHARE_KINDS];
};

/* Set the first two, and zero the rest. */
struct running_time {
	struct waits *waits;
	struct windows *trace; /* what is wanted of the trace; NULL without one */

	struct map pools, shares, tags;
	struct recent_causes recent;
};

/* NULL after hwclock_fail(). */
struct time_pool *hwclock_time_pool(struct running_time *running,
				    const struct hwclock_cause *cause);
/* Add a piece in which its thread ran or, with a trace, may have. */
int hwclock_time_pool_add_piece(struct running_time *running,
				struct time_pool *pool,
				const struct piece *piece);
/* So much of the time of @pool's pieces had this reason. @name may be NULL. */
int hwclock_time_pool_add_measured(struct running_time *running,
				   struct time_pool *pool,
				   enum hwclock_reason reason, const char *name,
				   uint64_t time);

bool hwclock_has_calls(const struct hwclock_recording *recording);
/* Decode the trace once, for the pools of all that have added to @trace. */
int hwclock_read_trace(struct waits *waits, const struct filter *filter,
		       struct windows *trace);

/* Share all pools out, and start afresh. With a trace, read that first. */
int hwclock_running_time_flush(struct running_time *running,
			       struct causes *causes);
void hwclock_running_time_free(struct running_time *running);

#endif /* HWCLOCK_ANALYSIS_RUNNING_TIME_H */
