/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What the parts of the flow decoder share while they follow one batch. */
#ifndef HWCLOCK_PT_FLOW_WALK_H
#define HWCLOCK_PT_FLOW_WALK_H

#include "pt/flow.h"

#define NO_BITS (1ULL << 63)

struct flow_walk {
	struct flow_state state;
	struct block
		*block; /* the next to run; NULL unless the state is running */
	struct flow_decoder *decoder;
	const struct code_source *code;
	struct pt_event *event, *end; /* those that have not been taken */
	const struct pt_event *first;
	struct pt_event *tip; /* no TIP before this one is left */
	struct flow_steps *steps;
	size_t untimed; /* the first step after the anchor */
	size_t max_steps;
	int error;
};

/* flow-walk.c */
struct block *hwclock_flow_look_up(struct flow_walk *walk, uint64_t ip);

/* flow-restart.c */
/* The TNT bits with which the flow goes on from @tip after a gap, or 0 if that cannot be told. */
uint64_t hwclock_flow_bits_after(struct flow_walk *walk,
				 const struct pt_event *tip);

/* flow-time.c */
/* Give times to the steps so far, since the flow has reached @event. */
void hwclock_flow_anchor(struct flow_walk *walk, const struct pt_event *event);
/* The same where the batch ends, and no later time is known. */
void hwclock_flow_settle(struct flow_walk *walk);
/* After a failure, this gives a step that goes nowhere. */
struct flow_step *hwclock_flow_grow(struct flow_walk *walk);

/* Until the next anchor, a step's time holds the running total of instructions. */
static inline struct flow_step *flow_emit(struct flow_walk *walk,
					  enum flow_kind kind)
{
	struct flow_steps *steps = walk->steps;
	struct flow_state *state = &walk->state;
	struct flow_step *step = likely(steps->count < steps->capacity) ?
					 &steps->list[steps->count++] :
					 hwclock_flow_grow(walk);

	*step = (struct flow_step){
		.time = state->instructions,
		.instructions = state->instructions - state->step_instructions,
		.kind = kind,
	};
	state->step_instructions = state->instructions;
	return step;
}

#endif /* HWCLOCK_PT_FLOW_WALK_H */
