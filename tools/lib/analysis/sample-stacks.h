/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* From samples to known stacks. A program waits in few places, so their call chains are remembered. */
#ifndef HWCLOCK_ANALYSIS_SAMPLE_STACKS_H
#define HWCLOCK_ANALYSIS_SAMPLE_STACKS_H

#include "analysis/reasons.h"
#include "perfdata/sample.h"

/* Set the first two, and zero the rest. */
struct sample_stacks {
	struct hwclock_symbols *symbols;
	struct map *known; /* as for hwclock_know_stack() */

	struct chain *chains; /* by a hash, the last that had it */
	const struct hwclock_function **functions;
	size_t capacity;
};

/* *@stack is NULL if it has none. */
int hwclock_sample_stack(struct sample_stacks *stacks,
			 const struct hwclock_sample *sample,
			 const struct known_stack **stack);
void hwclock_sample_stacks_free(struct sample_stacks *stacks);

#endif /* HWCLOCK_ANALYSIS_SAMPLE_STACKS_H */
