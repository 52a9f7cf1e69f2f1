/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What the parts of the flow decoder share while they follow one batch. */
#ifndef HWCLOCK_PT_FLOW_WALK_H
#define HWCLOCK_PT_FLOW_WALK_H

#include "machine/maps.h"
#include "pt/flow.h"

#define NO_BITS (1ULL << 63)
/* Code that runs this long with no packet is a loop that the trace has left. */
#define MAX_SILENT_INSTRUCTIONS 16384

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
	/* For each of the state's returns: a block that may have made the call, or NULL. */
	struct block *callers[FLOW_RETURN_STACK];
};

/* flow-code.c */
struct block *hwclock_flow_look_up(struct flow_walk *walk, uint64_t ip);
/* With coarse times, an exec or a switch may seem to come after the code that follows it. */
struct block *hwclock_flow_look_up_later_too(struct flow_walk *walk,
					     uint64_t ip);
/* There the time is exact. The block is for its function alone, and is not to be run. */
struct block *hwclock_flow_look_up_at_psb(struct flow_walk *walk, uint64_t ip);

/* flow-errata.c */
enum skl014 {
	SKL014_GOES_ON,
	SKL014_LEAVES,
	SKL014_UNKNOWN, /* this branch or a later one leaves, and the ranges are not known */
};

/*
 * SKL014: a TIP.PGD lacks its address when a direct call or jump leaves the address filter.
 * Such a packet is next, and the next block needs no packet.
 */
enum skl014 hwclock_flow_skl014(struct flow_walk *walk);
/* SKD022: whether @fup, which a TIP.PGD follows, is at a VM entry that has run. */
bool hwclock_flow_skd022(struct flow_walk *walk, const struct pt_event *fup);
/*
 * BDM64: a branch right before an abort can be traced with the wrong target. If the flow
 * cannot reach the abort's @fup, this makes that the last branch's target.
 */
void hwclock_flow_bdm64(struct flow_walk *walk, const struct pt_event *fup);

/* flow-fast.c */
/* Follow the usual branches, up to the first block that needs more. */
void hwclock_flow_run(struct flow_walk *walk);

/* flow-restart.c */
struct flow_restart {
	uint64_t ip, bits;
	size_t events; /* that have been used up, after the TIP */
};

/* Where the flow goes on after a gap, at @tip or soon after. False if that cannot be told. */
bool hwclock_flow_find_restart(struct flow_walk *walk,
			       const struct pt_event *tip,
			       struct flow_restart *restart);

/* flow-time.c */
/* Give times to the steps so far, since the flow has reached @event. */
void hwclock_flow_anchor(struct flow_walk *walk, const struct pt_event *event);
/*
 * The same for each of the TNTs and TIPs from @first up to the walk's next event, which know their
 * instructions. Each step between them knows the next.
 */
void hwclock_flow_anchor_each(struct flow_walk *walk,
			      const struct pt_event *first);
/* The same where the batch ends, and no later time is known. */
void hwclock_flow_settle(struct flow_walk *walk);
/* After a failure, this gives a step that goes nowhere. */
struct flow_step *hwclock_flow_grow(struct flow_walk *walk);

/* Until the next anchor, a step has no costs, and its time holds the running total of instructions. */
static inline struct flow_step *flow_emit(struct flow_walk *walk,
					  enum flow_kind kind)
{
	struct flow_steps *steps = walk->steps;
	struct flow_step *step = likely(steps->count < steps->capacity) ?
					 &steps->list[steps->count++] :
					 hwclock_flow_grow(walk);

	*step = (struct flow_step){ .time = walk->state.instructions,
				    .kind = kind };
	return step;
}

static inline void flow_step_from(struct flow_step *step,
				  const struct block *from)
{
	step->from = block_end(from) - from->branch_size;
	step->size = from->branch_size;
}

static inline void flow_step_to(struct flow_step *step, enum flow_kind kind,
				const struct block *to)
{
	step->to = to->start;
	step->function = kind == FLOW_CALL ? to->callee : to->function;
	step->is_entry = to->is_entry;
}

/*
 * The TNT after a TIP joins the @bits that are left, if it fits. Then the path through
 * the decoder does not depend on where packets happen to end, and is well predicted.
 */
static inline bool join_bits(uint64_t *bits, uint64_t more)
{
	int left = 63 - __builtin_ctzll(*bits);

	if (unlikely(__builtin_ctzll(more) < left))
		return false;
	*bits = (*bits & (*bits - 1)) | more >> left;
	return true;
}

/* Whether @ip is where the last call that the CPU remembers will return to. */
static inline bool returns_to(const struct flow_state *state, uint64_t ip)
{
	return state->depth &&
	       state->returns[state->top % FLOW_RETURN_STACK] == ip;
}

static inline void push_return(struct flow_state *state, uint64_t address,
			       bool retpoline)
{
	uint32_t at = ++state->top % FLOW_RETURN_STACK;

	state->returns[at] = address;
	state->retpolines[at] = retpoline;
	state->depth += state->depth < FLOW_RETURN_STACK;
}

/* Gives the kind of step that the return at the end of @block is. */
static inline enum flow_kind pop_return(struct flow_state *state,
					const struct block *block)
{
	bool is_jump = block->is_jump;

	if (state->depth) {
		state->depth--;
		is_jump |= state->retpolines[state->top-- % FLOW_RETURN_STACK];
	}
	return is_jump ? FLOW_RETURN_JUMP : FLOW_RETURN;
}

#endif /* HWCLOCK_PT_FLOW_WALK_H */
