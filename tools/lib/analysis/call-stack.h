/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * One thread's open calls, and what each has cost. Cycles are in the decoder's unit of
 * work here. An "era" is a stretch in which the stack was never lost.
 */
#ifndef HWCLOCK_ANALYSIS_CALL_STACK_H
#define HWCLOCK_ANALYSIS_CALL_STACK_H

#include "analysis/histogram.h"
#include "analysis/windows.h"
#include "perf-hwclock/calls.h"
#include "symbols/dso.h"

#define CALL_STACK_MAX_DEPTH (1 << 16)
#define USES_PER_PAGE 64

enum {
	FRAME_KERNEL = 1 << 16,
	FRAME_BOUNDARY =
		1
		<< 17, /* it was not called: @resume is where the code below it stopped */
	FRAME_ADOPTED =
		1
		<< 18, /* it turned out to have been there for all of the era */
	/* It was there when a transaction began, so an abort does not end it. */
	FRAME_BEFORE_TRANSACTION = 1 << 19,
};

/* What one function's calls add up to, in all threads. */
struct function_totals {
	struct hwclock_function_totals shown;
	uint64_t last_sample; /* that had it in its stack, in a profile of samples */
	struct histogram durations;
};

/* What an era knows of one function. */
struct function_use {
	uint32_t open; /* its frames on the stack */
	bool has_landing; /* one of its frames has had one */
	struct hwclock_costs self, total; /* of its calls that have ended */
	struct function_totals *
		totals; /* which get those when the era ends; NULL before the first */
};

struct call_frame {
	const struct function *function;
	struct function_use *use;
	uint64_t resume; /* the return address, or 0 if it is unknown */
	uint64_t landing; /* where its call of setjmp() returns to */
	uint32_t flags; /* with enum hwclock_call_flag */
	uint64_t start;
	uint64_t start_cycles, start_instructions; /* the stack's */
	struct hwclock_costs self;
	struct stack_node *node; /* once it is needed */
};

#define TRANSACTION_FRAMES 8

/* The top of the stack when the last transaction began. An abort undoes its returns. */
struct transaction {
	size_t below, count; /* frames */
	struct call_frame frames[TRANSACTION_FRAMES];
};

/* A call that has ended. */
struct ended_call {
	const struct call_frame *frame;
	const struct call_stack *stack;
	uint64_t end;
	struct hwclock_costs total;
};

/* Any may be NULL. Two give 0 to go on. */
struct call_sink {
	/* Where to add up the calls of @function. NULL after hwclock_fail(). */
	struct function_totals *(*totals)(void *context,
					  const struct function *function);
	int (*call)(void *context, const struct ended_call *call);
	/* What was spent with exactly these @functions on the stack, in a window with this @tag. */
	int (*stack)(void *context, void *tag,
		     const struct hwclock_function *const *functions,
		     size_t depth, const struct hwclock_costs *self);
	void *context;
	int status; /* the first failure, after which none is called */
};

/* Set the first four, and zero the rest. */
struct call_stack {
	const struct hwclock_thread *thread;
	struct call_sink *sink;
	const struct window_list *windows; /* NULL if all of the time counts */
	bool ignored; /* it is not selected */

	int32_t cpu;
	uint64_t expected; /* where it should go on after tracing stopped, or 0 */
	const void *space; /* that its user frames are in */
	uint64_t last_time;

	struct call_frame *frames, *top; /* @top is NULL when there are none */
	size_t depth, capacity;
	uint64_t cycles, instructions; /* in this era, inside the windows */
	uint64_t era_start;
	size_t first_window;
	struct function_use **uses; /* in pages, by the function's index */
	size_t nr_pages;
	struct stack_tree *tree;
	struct transaction *transaction; /* NULL before the first */
};

/* These do nothing more once the sink has failed. */
void hwclock_stack_enter(struct call_stack *stack,
			 const struct function *function, uint64_t resume,
			 uint32_t flags, uint64_t time);
/* End the top call, with @flags added to its own. */
void hwclock_stack_leave(struct call_stack *stack, uint32_t flags,
			 uint64_t time);
/* The stack is empty, and @function turns out to have been below it for all of the era. */
void hwclock_stack_adopt(struct call_stack *stack,
			 const struct function *function, uint32_t flags);
/* The top frame was only a stub for @function. */
void hwclock_stack_rename(struct call_stack *stack,
			  const struct function *function);
/* End every call and the era, and give back the memory. */
void hwclock_stack_end_era(struct call_stack *stack, uint64_t time);

/* The top call ran from @start to @end. Gives how much of that counts. */
struct hwclock_costs hwclock_stack_spend(struct call_stack *stack,
					 uint64_t start,
					 struct hwclock_costs costs);

static inline uint32_t frame_side(uint64_t address)
{
	return is_kernel_address(address) ? FRAME_KERNEL : 0;
}

static inline void costs_add(struct hwclock_costs *sum,
			     struct hwclock_costs part)
{
	sum->ticks += part.ticks;
	sum->cycles += part.cycles;
	sum->instructions += part.instructions;
}

static inline size_t use_index(const struct function *function)
{
	return function ? function->shown.index + 1 : 0;
}

/* NULL if its page has yet to be made. */
static inline struct function_use *find_use(const struct call_stack *stack,
					    const struct function *function)
{
	size_t index = use_index(function), page = index / USES_PER_PAGE;

	return likely(page < stack->nr_pages && stack->uses[page]) ?
		       &stack->uses[page][index % USES_PER_PAGE] :
		       NULL;
}

/* For a call that has just ended. Only the outermost of a function's frames adds to its total. */
static inline void use_add(struct function_use *use, struct hwclock_costs self,
			   struct hwclock_costs total)
{
	costs_add(&use->self, self);
	if (!use->open)
		costs_add(&use->total, total);
}

/* For a stack with a top, no windows and no sink of stacks, this is all that spending does. */
static inline void stack_credit(struct call_stack *stack,
				struct hwclock_costs costs)
{
	costs_add(&stack->top->self, costs);
	stack->cycles += costs.cycles;
	stack->instructions += costs.instructions;
}

#endif /* HWCLOCK_ANALYSIS_CALL_STACK_H */
