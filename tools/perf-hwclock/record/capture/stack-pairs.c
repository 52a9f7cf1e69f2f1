// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "stack-pairs.h"

/*
 * The kernel may also give a wake-up to the events of the task that is woken, with
 * the registers and the stack of the waker, whoever that is. It leaves the user
 * part out of such a sample's call chain, which is how we know it.
 */
bool stack_is_foreign(const struct stack_sample *sample,
		      const struct event *event)
{
	return event->gives_stacks && event->attr.exclude_callchain_kernel &&
	       !sample->has_user_chain;
}

/*
 * These tracepoints fire with interrupts off, so the two samples are next to
 * each other. The kernel serves the event that it scheduled last first, and
 * that is the one with the stack.
 */
bool stack_pair_repeats(struct stack_pair *pair,
			const struct stack_sample *sample,
			const struct event *event)
{
	size_t size = min_u64(sample->copy - sample->raw, sizeof(pair->raw));

	if (!event->gives_stacks && !event->has_stack_event)
		return false;
	if (pair->is_open && pair->had_stack != event->gives_stacks &&
	    pair->tid == sample->start->tid && pair->size == size &&
	    !memcmp(pair->raw, sample->raw, size)) {
		pair->is_open = false;
		return true;
	}
	pair->is_open = true;
	pair->had_stack = event->gives_stacks;
	pair->tid = sample->start->tid;
	pair->size = size;
	memcpy(pair->raw, sample->raw, size);
	return false;
}
