/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The critical path: what a thread was waiting for at each moment. While it was
 * blocked until another thread woke it, that is the path of its waker.
 */
#ifndef HWCLOCK_ANALYSIS_PATH_H
#define HWCLOCK_ANALYSIS_PATH_H

#include "analysis/waits.h"

/* A part of one of a thread's intervals. */
struct piece {
	const struct hwclock_thread *thread;
	uint64_t start, end;
	const struct stored_interval *interval;
	const struct hwclock_cause *via; /* the way to it, or NULL */
	uint64_t weight; /* how many paths go through it */
};

struct path_visitor {
	int (*piece)(void *context, const struct piece *piece);
	/* Optional: set *@via to the way that leads through @wait into @awaited. */
	int (*enter)(void *context, const struct piece *wait,
		     const struct hwclock_thread *awaited,
		     const struct hwclock_cause **via);
	void *context;
	bool stays; /* visit the thread's own waits, and enter no other thread */
};

/* Visit the pieces of @thread's path from @end back to @start. They leave no hole. */
int hwclock_walk_path(struct waits *waits, const struct hwclock_thread *thread,
		      uint64_t start, uint64_t end,
		      const struct path_visitor *visitor);

#endif /* HWCLOCK_ANALYSIS_PATH_H */
