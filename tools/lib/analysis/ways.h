/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The chains of waits by which paths reach their steps. Each is kept once. */
#ifndef HWCLOCK_ANALYSIS_WAYS_H
#define HWCLOCK_ANALYSIS_WAYS_H

#include "analysis/causes.h"
#include "analysis/path.h"

/* Set the first, and zero the rest. */
struct ways {
	struct waits *waits;
	size_t room; /* for so many more; then a way is not extended any further */
	struct map known;
};

/* Set *@via to @wait's own way, extended by that wait for @awaited. */
int hwclock_extend_way(struct ways *ways, const struct piece *wait,
		       const struct hwclock_thread *awaited,
		       const struct hwclock_cause **via);

#endif /* HWCLOCK_ANALYSIS_WAYS_H */
