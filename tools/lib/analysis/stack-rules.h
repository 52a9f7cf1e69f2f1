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
void hwclock_stack_gap(struct call_stack *stack, const struct flow_step *step);

#endif /* HWCLOCK_ANALYSIS_STACK_RULES_H */
