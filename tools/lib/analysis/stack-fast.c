// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Nearly all steps are calls, their own returns, tail calls and jumps out of PLT entries. This loop does
 * for those what call-stack.c and stack-rules.c would, and leaves every other step to them.
 */
#include "analysis/stack-rules.h"

/* The part of a stack that changes at every step. */
struct runner {
	struct call_frame *top;
	uint64_t time, cycles, instructions;
};

static inline void spend(struct runner *run, const struct flow_step *step)
{
	costs_add(&run->top->self,
		  (struct hwclock_costs){ step->time - run->time, step->work,
					  step->instructions });
	run->time = step->time;
	run->cycles += step->work;
	run->instructions += step->instructions;
}

/* NULL unless there is nothing special about entering @function. */
static inline struct function_use *plain_use(const struct call_stack *stack,
					     const struct function *function)
{
	return likely(function && !function->traits) ?
		       find_use(stack, function) :
		       NULL;
}

static inline void begin_call(struct runner *run, const struct flow_step *step,
			      struct function_use *use, uint64_t resume,
			      uint32_t flags)
{
	use->open++;
	*++run->top = (struct call_frame){
		.function = step->function,
		.use = use,
		.resume = resume,
		.flags = flags,
		.start = run->time,
		.start_cycles = run->cycles,
		.start_instructions = run->instructions,
	};
}

/* These give false if they have left the step alone. */
static inline __attribute__((always_inline)) bool
end_call(struct runner *run, const struct flow_step *step)
{
	struct call_frame *top = run->top;
	struct function_use *use = top->use;
	uint64_t ticks = step->time - top->start;

	if (unlikely(top->flags & ~FRAME_KERNEL || step->time < top->start ||
		     !use->totals ||
		     !histogram_try_add(&use->totals->durations, ticks)))
		return false;
	spend(run, step);
	use->open--;
	use->totals->shown.calls++;
	use_add(use, top->self,
		(struct hwclock_costs){ ticks, run->cycles - top->start_cycles,
					run->instructions -
						top->start_instructions });
	run->top--;
	return true;
}

/* A call whose next step is its own return needs no frame. Most calls are like that. */
static inline bool call_leaf(struct runner *run, const struct flow_step *step,
			     struct function_use *use)
{
	const struct flow_step *back = step + 1;
	struct hwclock_costs costs = { back->time - step->time, back->work,
				       back->instructions };

	if (back->kind != FLOW_RETURN ||
	    unlikely(back->to != step->from + step->size ||
		     back->time < step->time || !use->totals ||
		     !histogram_try_add(&use->totals->durations, costs.ticks)))
		return false;
	use->totals->shown.calls++;
	use_add(use, costs, costs);
	run->time = back->time;
	run->cycles += costs.cycles;
	run->instructions += costs.instructions;
	return true;
}

/* Gives how many steps it has taken. */
static inline size_t call(const struct call_stack *stack, struct runner *run,
			  const struct flow_step *step,
			  const struct flow_step *end)
{
	struct function_use *use = plain_use(stack, step->function);

	if (unlikely(!use))
		return 0;
	spend(run, step);
	if (step + 1 < end && call_leaf(run, step, use))
		return 2;
	begin_call(run, step, use, step->from + step->size,
		   frame_side(step->to));
	return 1;
}

static inline bool jump(const struct call_stack *stack, struct runner *run,
			const struct flow_step *step)
{
	struct function_use *use = plain_use(stack, step->function);
	struct call_frame *top = run->top;

	if (!use || top->flags & ~FRAME_KERNEL ||
	    is_transparent(step->function))
		return false;
	if (!is_transparent(top->function)) {
		if (!step->is_entry || !end_call(run, step))
			return false;
		begin_call(run, step, use, top->resume, top->flags);
		return true;
	}
	spend(run, step);
	top->use->open--;
	use->open++;
	top->use = use;
	top->function = step->function;
	return true;
}

const struct flow_step *hwclock_stack_run(struct call_stack *stack,
					  const struct flow_step *step,
					  const struct flow_step *end,
					  uint64_t time, uint64_t *calls)
{
	struct runner run = { stack->top, time, stack->cycles,
			      stack->instructions };
	const struct call_frame *bottom = stack->frames,
				*last = &bottom[stack->capacity - 1];

	for (; step < end; step++) {
		if (step->kind == FLOW_CALL) {
			size_t taken = likely(run.top < last) ?
					       call(stack, &run, step, end) :
					       0;

			if (unlikely(!taken))
				break;
			step += taken - 1;
			++*calls;
		} else if (step->kind == FLOW_RETURN) {
			if (unlikely(run.top == bottom ||
				     run.top->resume != step->to) ||
			    !end_call(&run, step))
				break;
		} else if (step->kind != FLOW_JUMP || run.top == bottom ||
			   !jump(stack, &run, step)) {
			break;
		}
	}
	stack->top = run.top;
	stack->depth = run.top - bottom + 1;
	stack->cycles = run.cycles;
	stack->instructions = run.instructions;
	return step;
}
