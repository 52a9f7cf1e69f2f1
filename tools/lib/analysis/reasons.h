/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What a stack says about why its thread ran or slept. */
#ifndef HWCLOCK_ANALYSIS_REASONS_H
#define HWCLOCK_ANALYSIS_REASONS_H

#include "base/map.h"
#include "perf-hwclock/explain.h"

/* Every stack that a cause points to is one of these. */
struct place {
	struct hwclock_stack stack;
	/* Of the names of its own frames, so it is the same in another recording. */
	uint64_t hash;
};

/* One for each distinct stack, with what has been read from it. */
struct known_stack {
	/* Up to the innermost function of user code, and up to the program's own. */
	struct place to_user, to_program;
	enum hwclock_reason running, blocked;
	/* Of a wake-up in an interrupt. Its hash is 0, so handlers are not told apart. */
	struct place handler;
	bool by_timer;
	bool by_own_softirq; /* the thread ran it itself, as when it sends to this machine */
};

/* All zeros is none. */
struct known_stacks {
	struct map stacks;
	struct map functions; /* what each one's name tells */
	struct function_clues *
		*frames; /* those of the stack that is being read */
	size_t capacity;
};

/* NULL after hwclock_fail(). */
const struct known_stack *
hwclock_know_stack(struct known_stacks *all,
		   const struct hwclock_function *const *functions,
		   size_t depth);
void hwclock_known_stacks_free(struct known_stacks *all);

/* Go on with @hash over @name, which may be NULL. */
uint64_t hwclock_hash_name(uint64_t hash, const char *name);

static inline const struct place *place_of(const struct hwclock_stack *stack)
{
	return container_of(stack, const struct place, stack);
}

static inline void cause_set_stack(struct hwclock_cause *cause,
				   const struct place *place)
{
	const struct hwclock_stack *stack = &place->stack;

	cause->stack = stack;
	cause->function = stack->own_depth ?
				  stack->functions[stack->own_depth - 1] :
				  NULL;
}

#endif /* HWCLOCK_ANALYSIS_REASONS_H */
