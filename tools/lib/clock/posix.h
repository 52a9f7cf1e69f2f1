/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Measure a POSIX clock, as perf sees it, against the TSC. */
#ifndef HWCLOCK_CLOCK_POSIX_H
#define HWCLOCK_CLOCK_POSIX_H

#include "clock/fit.h"

struct hwclock_posix {
	int32_t id;
	uint64_t offset; /* the time namespace's, which perf does not apply */
	struct hwclock_fit fit;
};

/* Sleeps until the line is known. */
int hwclock_posix_start(struct hwclock_posix *clock, int32_t id);

/* Gives an enum hwclock_change, or a status. */
int hwclock_posix_follow(struct hwclock_posix *clock);

#endif /* HWCLOCK_CLOCK_POSIX_H */
