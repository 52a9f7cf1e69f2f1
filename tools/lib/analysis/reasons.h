/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What a stack says about why its thread ran or slept. */
#ifndef HWCLOCK_ANALYSIS_REASONS_H
#define HWCLOCK_ANALYSIS_REASONS_H

#include "base/map.h"
#include "perf-hwclock/explain.h"

/* One for each distinct stack, with what has been read from it. */
struct known_stack {
	/* Up to the innermost function of user code, and up to the program's own. */
	struct hwclock_stack to_user, to_program;
	enum hwclock_reason running, blocked;
	/* Of a wake-up in an interrupt. */
	struct hwclock_stack handler;
	bool by_timer;
	bool by_own_softirq; /* the thread ran it itself, as when it sends to this machine */
};

/* NULL after hwclock_fail(). @stacks is a map that holds them. */
const struct known_stack *
hwclock_know_stack(struct map *stacks,
		   const struct hwclock_function *const *functions,
		   size_t depth);

#endif /* HWCLOCK_ANALYSIS_REASONS_H */
