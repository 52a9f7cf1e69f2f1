/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The time of one span, or of several, under its causes. */
#ifndef HWCLOCK_ANALYSIS_CAUSES_H
#define HWCLOCK_ANALYSIS_CAUSES_H

#include "analysis/reasons.h"

/* A cause while its time is added up, in whatever unit. */
struct tally {
	struct hwclock_cause cause;
	uint64_t largest; /* of the parts so far, which gave it its stacks */
};

/* All zeros is none. */
struct causes {
	struct map tallies;
	uint64_t sum;
};

/* Where a cause is, and whether the rest of it counts to tell two apart. */
enum cause_detail {
	BY_PLACE,
	BY_PLACE_AND_CULPRIT,
	BY_STACKS
};

/* Add @part's ns to those of its like. *@leads is set if no part of that was larger. It may be NULL. */
int hwclock_causes_add(struct causes *causes, const struct hwclock_cause *part,
		       enum cause_detail detail, struct hwclock_cause **leads);
/* Add all of @from, with its times multiplied by @times and divided by @over. */
int hwclock_causes_merge(struct causes *to, const struct causes *from,
			 enum cause_detail detail, uint64_t times,
			 uint64_t over);
/* For causes that were added BY_PLACE. */
uint64_t hwclock_causes_at(const struct causes *causes,
			   const struct hwclock_cause *place);
/* An array to be freed, by how much they exceed their typical_ns. Those that do not are left out. */
int hwclock_causes_list(const struct causes *causes, bool by_excess,
			struct hwclock_cause ***list, size_t *count);

static inline void cause_set_stack(struct hwclock_cause *cause,
				   const struct hwclock_stack *stack)
{
	cause->stack = stack;
	cause->function = stack->own_depth ?
				  stack->functions[stack->own_depth - 1] :
				  NULL;
}

#endif /* HWCLOCK_ANALYSIS_CAUSES_H */
