/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * When a cgroup's CPU quota kept its threads off each CPU.
 *
 * The kernel throttles a cgroup on each CPU by itself, until a refill of the
 * quota, and then adds that time to one counter. So each rise of the counter
 * lies in the waits that the cgroup's threads were in at a refill. Where those
 * waits are longer than the rise, the excess could be in any of them, and only
 * the rest of each is certain.
 */
#ifndef HWCLOCK_ANALYSIS_THROTTLING_H
#define HWCLOCK_ANALYSIS_THROTTLING_H

#include "analysis/schedule.h"

/* All zeros is none. */
struct throttling {
	struct schedule *schedule;
	struct map cgroups; /* by their number */
};

/* In rising order of certainty. */
enum throttle_verdict {
	NOT_THROTTLED,
	MAYBE_THROTTLED,
	THROTTLED,
};

/* The reason of a wait for a CPU, which would otherwise be @reason. */
static inline enum hwclock_reason
reason_by_verdict(enum throttle_verdict verdict, enum hwclock_reason reason)
{
	if (verdict == THROTTLED)
		return HWCLOCK_REASON_THROTTLED;
	return verdict == MAYBE_THROTTLED ? HWCLOCK_REASON_UNKNOWN : reason;
}

/* @schedule has its details. Free @throttling after a failure too. */
int hwclock_throttling_find(struct throttling *throttling,
			    struct schedule *schedule);
void hwclock_throttling_free(struct throttling *throttling);

/*
 * Of @thread, which waited for @cpu (or -1) just before @end. *@start is raised
 * to the time since which the answer has held.
 */
enum throttle_verdict hwclock_throttling_at(const struct throttling *throttling,
					    const struct hwclock_thread *thread,
					    int32_t cpu, uint64_t *start,
					    uint64_t end);

#endif /* HWCLOCK_ANALYSIS_THROTTLING_H */
