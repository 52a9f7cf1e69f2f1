/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The sum of many paths. Walking each by itself would take as long as the schedule
 * times the number that overlap, as when a thousand clients wait for one server.
 * This visits each piece once, weighed by the number of paths that go through it.
 */
#ifndef HWCLOCK_ANALYSIS_PATH_SUM_H
#define HWCLOCK_ANALYSIS_PATH_SUM_H

#include "analysis/path.h"
#include "base/table.h"

/* All zeros is none. */
struct path_sum {
	struct table edges; /* where paths start and end, by time */
};

int hwclock_path_sum_add(struct path_sum *sum,
			 const struct hwclock_thread *thread, uint64_t start,
			 uint64_t end);
/* Only @visitor's piece() is called. */
int hwclock_path_sum_walk(struct path_sum *sum, struct waits *waits,
			  const struct path_visitor *visitor);
void hwclock_path_sum_free(struct path_sum *sum);

#endif /* HWCLOCK_ANALYSIS_PATH_SUM_H */
