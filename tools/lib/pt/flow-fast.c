// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Nearly all of a trace is ordinary branches through code that has run before. This
 * loop follows those with its state in registers. It gives the steps
 * that flow-walk.c would, and leaves every other block to that.
 *
 * Without CYC, the steps so far get their times wherever time passes. With CYC that is at
 * every packet, so it only notes how far it has come at each, and they get them afterwards.
 */
#include "pt/flow-walk.h"

/* A block gets a table of strides when it has led to so many more branches. */
#define STRIDE_HEAT 200
#define MAX_STRIDE_INSTRUCTIONS 1024

#define INLINE static inline __attribute__((always_inline))

INLINE bool has_bits(uint64_t bits)
{
	return bits << 1;
}

/* The first STRIDE_BITS of @bits, or all that there are, and then a 1. */
INLINE size_t stride_index(uint64_t bits)
{
	return bits >> (63 - STRIDE_BITS) | !!(bits << (STRIDE_BITS + 1));
}

static __attribute__((noinline)) void add_table(struct block_cache *cache,
						struct block *block)
{
	if (cache->nr_stride_tables == MAX_STRIDE_TABLES)
		return;
	block->strides = hwclock_arena_get(
		&cache->arena, sizeof(struct stride) << (STRIDE_BITS + 1));
	cache->nr_stride_tables++;
}

/* It ends with a branch that takes a bit, since only then is it sure that no interrupt came first. */
static __attribute__((noinline)) struct stride walk_stride(struct block *block,
							   uint64_t bits)
{
	struct stride stride = { .to = block };
	uint32_t instructions = 0;

	for (struct block *at = block, *next;
	     stride.bits < STRIDE_BITS &&
	     instructions < MAX_STRIDE_INSTRUCTIONS;
	     at = next) {
		bool takes_bit = at->kind == BLOCK_CONDITIONAL;
		uint64_t left = bits << stride.bits;

		if (takes_bit ? left == NO_BITS : at->kind != BLOCK_JUMP)
			break;
		next = at->next[!takes_bit || left >> 63];
		/* Another time, it may go further. */
		if (!next)
			return stride;
		if (next->function != at->function)
			break;
		instructions += at->instructions;
		if (takes_bit)
			stride = (struct stride){ next, instructions,
						  stride.bits + 1, next->kind };
	}
	block->strides[stride_index(bits)] = stride;
	return stride;
}

/* The part of a walk that changes at every branch. */
struct runner {
	struct block *block;
	uint64_t bits, instructions;
	struct pt_event *event;
	uint8_t next; /* the kind of that, if it is a TNT or a TIP that this loop can take, or 0 */
	struct flow_step *step;
	bool has_cyc; /* a constant in each copy of the loop */
	uint64_t until; /* the time at which the code changes */
	uint8_t hint_mask; /* with CYC, 0 if an event's next_kind may lead past that time */
};

INLINE void turn_to(const struct flow_walk *walk, struct runner *run,
		    struct pt_event *event)
{
	bool fits = event < walk->end && event->time < run->until &&
		    pt_event_is_branch(event);

	run->event = event;
	run->next = likely(fits) ? event->kind : 0;
}

/* Its first branch is the one that ends the next block. */
INLINE void take_event(struct flow_walk *walk, struct runner *run)
{
	if (run->has_cyc) {
		run->event->instructions =
			run->instructions + run->block->instructions;
	} else if (unlikely(run->event->time > walk->state.anchor.time)) {
		walk->state.instructions =
			run->instructions + run->block->instructions;
		walk->steps->count = run->step - walk->steps->list;
		hwclock_flow_anchor(walk, run->event);
	}
	run->next = run->event++->next_kind;
	if (run->has_cyc)
		run->next &= run->hint_mask;
	if (unlikely(!run->next))
		turn_to(walk, run, run->event);
}

/* The stride of one branch, for a block with no table. */
INLINE struct stride single_stride(struct flow_walk *walk, struct block *block,
				   uint64_t bits)
{
	struct block *to = block->next[bits >> 63];

	if (unlikely(!to || to->function != block->function))
		return (struct stride){};
	block->heat += to->kind == BLOCK_CONDITIONAL || to->kind == BLOCK_JUMP;
	if (unlikely(block->heat == STRIDE_HEAT))
		add_table(&walk->decoder->cache, block);
	return (struct stride){ to, block->instructions, 1, to->kind };
}

/* Follow conditional branches for as long as they stay in the function. */
INLINE void run_inside(struct flow_walk *walk, struct runner *run)
{
	struct stride stride;

	do {
		const struct stride *table = run->block->strides;
		bool is_new = !has_bits(run->bits);
		uint64_t bits = run->bits;

		if (is_new && run->next != PT_KIND_TNT)
			return;
		if (is_new)
			bits = run->event->value;
		if (table) {
			stride = table[stride_index(bits)];
			if (unlikely(!stride.bits))
				stride = walk_stride(run->block, bits);
		} else {
			stride = single_stride(walk, run->block, bits);
		}
		if (unlikely(!stride.bits))
			return;
		if (is_new)
			take_event(walk, run);
		run->instructions += stride.instructions;
		run->bits = bits << stride.bits;
		run->block = stride.to;
		walk->state.packet_instructions = run->instructions;
	} while (stride.kind == BLOCK_CONDITIONAL);
}

INLINE void emit(struct runner *run, enum flow_kind kind,
		 const struct block *to, bool is_indirect)
{
	struct flow_step *step = run->step++;

	step->time = run->instructions;
	if (run->has_cyc)
		step->next_event = run->event;
	step->kind = kind;
	step->is_indirect = is_indirect;
	flow_step_from(step, run->block);
	flow_step_to(step, kind, to);
}

INLINE void jump(struct runner *run, struct block *to, bool is_indirect)
{
	if (to->function != run->block->function)
		emit(run, FLOW_JUMP, to, is_indirect);
	run->block = to;
}

INLINE void call(struct flow_walk *walk, struct runner *run, struct block *to)
{
	push_return(&walk->state, block_end(run->block), false);
	walk->callers[walk->state.top % FLOW_RETURN_STACK] = run->block;
	emit(run, FLOW_CALL, to, false);
	run->block = to;
}

/* The bits that the next branch finds, which are none if a TIP comes first. */
INLINE uint64_t next_bits(const struct runner *run)
{
	return !has_bits(run->bits) && run->next == PT_KIND_TNT ?
		       run->event->value :
		       run->bits;
}

INLINE void take_bit(struct flow_walk *walk, struct runner *run)
{
	if (!has_bits(run->bits)) {
		run->bits = run->event->value;
		take_event(walk, run);
	}
	run->bits <<= 1;
	walk->state.packet_instructions = run->instructions +=
		run->block->instructions;
}

INLINE void take_tip(struct flow_walk *walk, struct runner *run)
{
	take_event(walk, run);
	walk->state.packet_instructions = run->instructions +=
		run->block->instructions;
	if (!run->has_cyc && run->next == PT_KIND_TNT &&
	    run->event->time <= walk->state.anchor.time &&
	    join_bits(&run->bits, run->event->value))
		take_event(walk, run);
}

INLINE struct block *tip_target(struct flow_walk *walk,
				const struct runner *run, uint32_t image)
{
	const struct pt_event *tip = run->event;

	if (unlikely(run->next != PT_KIND_TIP || tip->mode != walk->state.mode))
		return NULL;
	return recent_block(&walk->decoder->cache, image, tip->ip);
}

/* A call remembers where it last came back to, which is nearer at hand than the cache's slot. */
INLINE struct block *return_target(struct flow_walk *walk, uint32_t image)
{
	uint32_t top = walk->state.top % FLOW_RETURN_STACK;
	uint64_t ip = walk->state.returns[top];
	struct block *caller = walk->callers[top],
		     *to = likely(caller) ? caller->next[0] : NULL;

	if (likely(to && to->start == ip && to->image == image))
		return to;
	to = recent_block(&walk->decoder->cache, image, ip);
	if (caller)
		caller->next[0] = to;
	return to;
}

/* False if it has left the block as it was. */
INLINE bool run_branch(struct flow_walk *walk, struct runner *run,
		       uint32_t image)
{
	struct flow_state *state = &walk->state;
	const struct block *block = run->block;
	struct block *to;
	uint64_t bits;

	if (block->kind == BLOCK_CALL || block->kind == BLOCK_JUMP) {
		uint64_t instructions = run->instructions + block->instructions;

		to = block->next[1];
		if (unlikely(!to || instructions - state->packet_instructions >
					    MAX_SILENT_INSTRUCTIONS))
			return false;
		run->instructions = instructions;
		if (block->kind == BLOCK_CALL)
			call(walk, run, to);
		else
			jump(run, to, false);
	} else if (block->kind == BLOCK_RETURN) {
		bits = next_bits(run);
		if (unlikely(!has_bits(bits))) {
			to = tip_target(walk, run, image);
			if (!to)
				return false;
			take_tip(walk, run);
		} else {
			to = return_target(walk, image);
			if (unlikely(!to || !(bits >> 63) || !state->depth))
				return false;
			take_bit(walk, run);
		}
		emit(run, pop_return(state, block), to, true);
		run->block = to;
	} else if (block->kind == BLOCK_INDIRECT_JUMP ||
		   block->kind == BLOCK_INDIRECT_CALL) {
		to = tip_target(walk, run, image);
		if (unlikely(!to))
			return false;
		take_tip(walk, run);
		if (block->kind == BLOCK_INDIRECT_CALL)
			call(walk, run, to);
		else
			jump(run, to, true);
	} else {
		bits = next_bits(run);
		to = block->next[bits >> 63];
		if (unlikely(block->kind != BLOCK_CONDITIONAL ||
			     !has_bits(bits) || !to))
			return false;
		take_bit(walk, run);
		jump(run, to, false);
	}
	return true;
}

INLINE void run_blocks(struct flow_walk *walk, const struct block_view *view,
		       bool has_cyc)
{
	struct flow_steps *steps = walk->steps;
	const struct flow_step *last =
		steps->list + min_u64(steps->capacity, walk->max_steps);
	struct runner run = { walk->block,
			      walk->state.bits,
			      walk->state.instructions,
			      .step = steps->list + steps->count,
			      .has_cyc = has_cyc,
			      .until = view->image.until };
	struct pt_event *first = walk->event;
	uint32_t image = view->number;

	if (has_cyc && first < walk->end) {
		if (unlikely(first->time < walk->state.anchor.time))
			return;
		run.hint_mask = walk->end[-1].time < run.until ? UINT8_MAX : 0;
	}
	turn_to(walk, &run, first);
	do {
		if (run.block->kind == BLOCK_CONDITIONAL)
			run_inside(walk, &run);
	} while (likely((run.next | run.bits << 1) && run.step < last) &&
		 run_branch(walk, &run, image));
	walk->block = run.block;
	walk->event = run.event;
	walk->state.bits = run.bits;
	walk->state.instructions = run.instructions;
	steps->count = run.step - steps->list;
	if (has_cyc && run.event > first)
		hwclock_flow_anchor_each(walk, first);
}

void hwclock_flow_run(struct flow_walk *walk)
{
	const struct block_view *view =
		&walk->decoder->views[is_kernel_address(walk->block->start)];

	if (unlikely(view->mode != walk->state.mode ||
		     walk->state.anchor.time >= view->image.until))
		return;
	if (walk->decoder->has_cyc)
		run_blocks(walk, view, true);
	else
		run_blocks(walk, view, false);
}
