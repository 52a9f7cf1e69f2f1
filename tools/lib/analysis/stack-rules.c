// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/stack-rules.h"

/* How far down a frame is looked for, so that a deep stack cannot make every step slow. */
#define MAX_SEARCH 4096
/* Nor are more signal handlers than this taken to end at once. */
#define MAX_HANDLERS 8
/* A system call that a signal broke off starts again, at its own instruction. */
#define SYSCALL_SIZE 2
#define INHERITED (FRAME_BOUNDARY | FRAME_KERNEL | HWCLOCK_CALL_INTERRUPTS)

/* Sets "frame", from the top down, to the frames on the same side of the kernel as @address. */
#define for_each_frame(stack, address)                             \
	for (struct call_frame *frame = (stack)->top;              \
	     frame && (stack)->top - frame < MAX_SEARCH &&         \
	     (frame->flags & FRAME_KERNEL) == frame_side(address); \
	     frame = frame > (stack)->frames ? frame - 1 : NULL)

/* End the calls above @frame, or all if that is NULL. */
static void drop_to(struct call_stack *stack, const struct call_frame *frame,
		    uint32_t flags, uint64_t time)
{
	while (stack->top != frame)
		hwclock_stack_leave(stack, flags, time);
}

static struct call_frame *find_function(const struct call_stack *stack,
					const struct flow_step *step)
{
	const struct function_use *use = find_use(stack, step->function);
	struct call_frame *found = NULL;

	if (!use || !use->open)
		return NULL;
	for_each_frame(stack, step->to) {
		if (frame->landing == step->to)
			return frame;
		if (!found && frame->function == step->function)
			found = frame;
		if (found && !use->has_landing)
			break;
	}
	return found;
}

static bool is_unnamed(const struct function *function)
{
	return function && function->shown.flags & HWCLOCK_FUNCTION_UNNAMED;
}

/* The flow is in the middle of a function that has no frame. */
static void discover(struct call_stack *stack, const struct flow_step *step,
		     uint64_t resume, uint32_t flags)
{
	flags |= frame_side(step->to) | HWCLOCK_CALL_NO_START;
	/* A thread's first frames may be the kernel's, with those of user code still to be found. */
	if (stack->top || !stack->capacity)
		hwclock_stack_enter(stack, step->function, resume, flags,
				    step->time);
	else
		hwclock_stack_adopt(stack, step->function,
				    flags & ~FRAME_BOUNDARY);
}

void hwclock_stack_return(struct call_stack *stack,
			  const struct flow_step *step)
{
	const struct call_frame *caller;
	struct call_frame left = {};

	for_each_frame(stack, step->to) {
		if (frame->resume != step->to || frame->flags & FRAME_BOUNDARY)
			continue;
		drop_to(stack, frame, HWCLOCK_CALL_NO_END, step->time);
		hwclock_stack_leave(stack, 0, step->time);
		return;
	}
	if (stack->top) {
		left = *stack->top;
		hwclock_stack_leave(stack, 0, step->time);
	}
	caller = find_function(stack, step);
	if (caller)
		drop_to(stack, caller,
			left.flags & HWCLOCK_CALL_NO_START ?
				HWCLOCK_CALL_NO_END :
				0,
			step->time);
	else
		discover(stack, step,
			 left.flags & FRAME_BOUNDARY ? left.resume : 0,
			 left.flags & INHERITED);
}

void hwclock_stack_jump(struct call_stack *stack, const struct flow_step *step)
{
	const struct call_frame *frame;
	struct call_frame left;

	if (is_transparent(step->function))
		return;
	if (!stack->top) {
		discover(stack, step, 0, 0);
		return;
	}
	left = *stack->top;
	if (is_transparent(left.function) &&
	    !(left.flags & HWCLOCK_CALL_NO_START)) {
		hwclock_stack_rename(stack, step->function);
		return;
	}
	/* Into the middle of a function: longjmp(), an exception, or back from a cold part. */
	if (!step->is_entry) {
		frame = find_function(stack, step);
		if (frame && (!is_kernel_address(step->to) ||
			      frame == stack->top || step->is_indirect)) {
			drop_to(stack, frame, 0, step->time);
			return;
		}
		/* Where there are no symbols, it may be an entry after all. */
		if (step->is_indirect && !is_kernel_address(step->to) &&
		    !is_unnamed(step->function)) {
			/* Below a frame whose start was seen there is none, so this is another stack. */
			if (stack->frames->flags & HWCLOCK_CALL_NO_START)
				drop_to(stack, NULL, 0, step->time);
			else
				hwclock_stack_end_era(stack, step->time);
			discover(stack, step, 0, 0);
			return;
		}
	}
	hwclock_stack_leave(stack, 0, step->time);
	hwclock_stack_enter(stack, step->function, left.resume,
			    left.flags & INHERITED, step->time);
}

void hwclock_stack_begin_transaction(struct call_stack *stack)
{
	struct transaction *saved;

	if (!stack->transaction &&
	    hwclock_calloc(&stack->transaction, 1, sizeof(*saved))) {
		stack->sink->status = HWCLOCK_ESYS;
		return;
	}
	saved = stack->transaction;
	saved->count = min_u64(stack->depth, TRANSACTION_FRAMES);
	saved->below = stack->depth - saved->count;
	for (size_t i = 0; i < saved->count; i++) {
		stack->frames[saved->below + i].flags |=
			FRAME_BEFORE_TRANSACTION;
		saved->frames[i] = stack->frames[saved->below + i];
	}
}

void hwclock_stack_abort(struct call_stack *stack, const struct flow_step *step)
{
	struct transaction saved;
	size_t kept = 0;

	if (!stack->transaction) {
		hwclock_stack_jump(stack, step);
		return;
	}
	saved = *stack->transaction;
	while (stack->depth > saved.below &&
	       !(stack->top->flags &
		 (FRAME_BEFORE_TRANSACTION | FRAME_ADOPTED)))
		hwclock_stack_leave(stack, HWCLOCK_CALL_NO_END, step->time);
	if (stack->depth > saved.below &&
	    stack->top->flags & FRAME_BEFORE_TRANSACTION)
		kept = stack->depth - saved.below;
	/* With lock elision, the function that began the transaction has returned in it. */
	for (size_t i = kept; i < saved.count; i++)
		hwclock_stack_enter(stack, saved.frames[i].function,
				    saved.frames[i].resume,
				    (saved.frames[i].flags & INHERITED) |
					    HWCLOCK_CALL_NO_START,
				    step->time);
	if (!stack->top || stack->top->function != step->function)
		hwclock_stack_jump(stack, step);
}

static void leave_kernel(struct call_stack *stack, uint32_t flags,
			 uint64_t time)
{
	while (stack->top && stack->top->flags & FRAME_KERNEL) {
		if (stack->top->flags & FRAME_BOUNDARY)
			stack->expected = stack->top->resume;
		hwclock_stack_leave(stack, flags, time);
	}
}

void hwclock_stack_leave_interrupt(struct call_stack *stack,
				   const struct flow_step *step)
{
	stack->expected = 0;
	if (!is_kernel_address(step->to)) {
		leave_kernel(stack, 0, step->time);
		return;
	}
	/* The kernel also uses IRET to go to the next instruction. */
	if (step->to == step->from + step->size)
		return;
	for_each_frame(stack, step->to) {
		if (!(frame->flags & HWCLOCK_CALL_INTERRUPTS) ||
		    !is_kernel_address(frame->resume))
			continue;
		stack->expected = frame->resume;
		drop_to(stack, frame, 0, step->time);
		hwclock_stack_leave(stack, 0, step->time);
		return;
	}
}

static bool goes_on(uint64_t expected, uint64_t address)
{
	return expected &&
	       (address == expected || address + SYSCALL_SIZE == expected);
}

void hwclock_stack_arrive(struct call_stack *stack,
			  const struct flow_step *step, const void *space)
{
	bool kernel = is_kernel_address(step->to);
	const struct call_frame *found;
	uint64_t expected;
	int handlers = 0;

	if (!kernel) {
		leave_kernel(stack, HWCLOCK_CALL_NO_END, step->time);
		/* The thread has called exec. */
		if (stack->space && stack->space != space)
			hwclock_stack_end_era(stack, step->time);
		stack->space = space;
	}
	expected = stack->expected;
	stack->expected = 0;
	if (stack->top && goes_on(expected, step->to))
		return;
	/* The end of a signal's handler. */
	for_each_frame(stack, step->to) {
		if (!(frame->flags & FRAME_BOUNDARY))
			continue;
		if (++handlers > MAX_HANDLERS)
			break;
		if (!goes_on(frame->resume, step->to))
			continue;
		drop_to(stack, frame, 0, step->time);
		hwclock_stack_leave(stack, 0, step->time);
		return;
	}
	found = step->is_entry ? NULL : find_function(stack, step);
	if (found && (found == stack->top || !kernel))
		drop_to(stack, found, HWCLOCK_CALL_NO_END, step->time);
	else if (step->is_entry)
		hwclock_stack_enter(
			stack, step->function, expected,
			FRAME_BOUNDARY | frame_side(step->to) |
				(stack->top ? HWCLOCK_CALL_INTERRUPTS : 0),
			step->time);
	else
		discover(stack, step, expected, FRAME_BOUNDARY);
}

void hwclock_stack_gap(struct call_stack *stack, const struct flow_step *step)
{
	/* Whatever the kernel does, the calls of user code wait for it. */
	if (step->size != FLOW_NO_DATA && is_kernel_address(step->to))
		leave_kernel(stack, HWCLOCK_CALL_NO_END, step->time);
	else
		hwclock_stack_end_era(stack, step->time);
}
