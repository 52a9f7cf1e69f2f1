/* SPDX-License-Identifier: GPL-2.0 */
/*
 * With --waits, one hit of a tracepoint can give a sample with a stack and
 * then one without; see plan/waits.c. Only one of them is kept.
 */
#ifndef HWCLOCK_RECORD_STACK_PAIRS_H
#define HWCLOCK_RECORD_STACK_PAIRS_H

#include "stack-samples.h"

/* The last such sample in a ring. All zeros is none. */
struct stack_pair {
	bool is_open; /* its partner may still come */
	bool had_stack;
	int32_t tid;
	size_t size;
	char raw[128];
};

/* Whether @sample has the stack of a task that its event does not follow. */
bool stack_is_foreign(const struct stack_sample *sample,
		      const struct event *event);

/* Whether @sample is the second of a pair. Call it for each, in order. */
bool stack_pair_repeats(struct stack_pair *pair,
			const struct stack_sample *sample,
			const struct event *event);

#endif /* HWCLOCK_RECORD_STACK_PAIRS_H */
