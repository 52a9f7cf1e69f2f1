/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What each kind of step does to a thread's stack. Documentation/functions.md has the rules. */
#ifndef HWCLOCK_ANALYSIS_STACK_RULES_H
#define HWCLOCK_ANALYSIS_STACK_RULES_H

#include "analysis/call-stack.h"
#include "timeline/flow-track.h"

/* For all but calls, and returns to where the top call came from. */
void hwclock_stack_return(struct call_stack *stack,
			  const struct flow_step *step);
void hwclock_stack_jump(struct call_stack *stack, const struct flow_step *step);
/* The return from an interrupt or a system call, up to where it arrives. */
void hwclock_stack_leave_interrupt(struct call_stack *stack,
				   const struct flow_step *step);
/* The thread goes on at step->to, in the address space @space, and not by a branch of its own. */
void hwclock_stack_arrive(struct call_stack *stack,
			  const struct flow_step *step, const void *space);
void hwclock_stack_begin_transaction(struct call_stack *stack);
void hwclock_stack_abort(struct call_stack *stack,
			 const struct flow_step *step);
void hwclock_stack_gap(struct call_stack *stack, const struct flow_step *step);

/*
 * For a stack with a top, of which only the totals are wanted and all time counts. It takes
 * the ordinary steps from @step on, with what they spend since @time, and gives the first
 * that is none, or @end. Adds to @calls how many calls there were.
 */
const struct flow_step *hwclock_stack_run(struct call_stack *stack,
					  const struct flow_step *step,
					  const struct flow_step *end,
					  uint64_t time, uint64_t *calls);

static inline bool is_transparent(const struct function *function)
{
	return function && (function->shown.flags & HWCLOCK_FUNCTION_STUB ||
			    function->traits & FUNCTION_REGION);
}

#endif /* HWCLOCK_ANALYSIS_STACK_RULES_H */
