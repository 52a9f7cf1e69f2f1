// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Nearly all of a trace is ordinary branches through code that has run before, while no
 * time passes. This loop follows those with its state in registers. It gives the steps
 * that flow-walk.c would, and leaves every other block to that.
 */
#include "pt/flow-walk.h"

/* A block gets a table of strides when so many have started there. */
#define STRIDE_HEAT 48
#define MAX_STRIDE_INSTRUCTIONS 1024

static void keep_stride(struct block_cache *cache, struct block *block,
			uint64_t bits, struct stride stride)
{
	size_t key = cache->stride_tables.count;

	if (!block->strides && ++block->heat == STRIDE_HEAT &&
	    key < MAX_STRIDE_TABLES)
		block->strides = hwclock_map_get(&cache->stride_tables, &key,
						 sizeof(key),
						 sizeof(stride) << STRIDE_BITS);
	if (block->strides)
		block->strides[bits >> (64 - STRIDE_BITS)] = stride;
}

/* It ends with a branch that takes a bit, since only then is it sure that no interrupt came first. */
static __attribute__((noinline)) struct stride
walk_stride(struct block_cache *cache, struct block *block, uint64_t bits)
{
	struct stride stride = { .to = block };
	uint32_t instructions = 0;

	for (struct block *at = block, *next;
	     stride.bits < STRIDE_BITS &&
	     instructions < MAX_STRIDE_INSTRUCTIONS;
	     at = next) {
		bool takes_bit = at->kind == BLOCK_CONDITIONAL;
		uint64_t left = bits << stride.bits;

		if (!takes_bit && at->kind != BLOCK_JUMP)
			break;
		next = at->next[!takes_bit || left >> 63];
		/* Another time, it may go further. */
		if (!next || (takes_bit && left == NO_BITS))
			return stride;
		if (next->function != at->function)
			break;
		instructions += at->instructions;
		if (takes_bit)
			stride = (struct stride){ next, instructions,
						  stride.bits + 1 };
	}
	keep_stride(cache, block, bits, stride);
	return stride;
}

/* The part of a walk that changes at every branch. */
struct runner {
	struct block *block;
	uint64_t bits, instructions;
	struct pt_event *event;
	uint8_t next; /* the kind of that, if it is a TNT or a TIP that brings nothing else, or 0 */
	struct flow_step *step;
};

static inline void turn_to(const struct flow_walk *walk, struct runner *run,
			   struct pt_event *event)
{
	run->event = event;
	run->next = likely(flow_is_plain(walk, event)) ? event->kind : 0;
}

static inline void take_event(const struct flow_walk *walk, struct runner *run)
{
	run->next = run->event++->next_kind;
	if (unlikely(!run->next))
		turn_to(walk, run, run->event);
}

static inline void run_inside(struct flow_walk *walk, struct runner *run)
{
	struct stride stride;

	do {
		const struct stride *table = run->block->strides;

		if (likely(table))
			stride = table[run->bits >> (64 - STRIDE_BITS)];
		if (unlikely(!table || !stride.to ||
			     !(run->bits << stride.bits)))
			stride = walk_stride(&walk->decoder->cache, run->block,
					     run->bits);
		run->instructions += stride.instructions;
		run->bits <<= stride.bits;
		run->block = stride.to;
	} while (stride.bits == STRIDE_BITS &&
		 run->block->kind == BLOCK_CONDITIONAL);
	walk->state.packet_instructions = run->instructions;
}

static inline void emit(struct runner *run, enum flow_kind kind,
			const struct block *to, bool is_indirect)
{
	struct flow_step *step = run->step++;

	step->time = run->instructions;
	step->kind = kind;
	step->is_indirect = is_indirect;
	flow_step_from(step, run->block);
	flow_step_to(step, kind, to);
}

static inline void jump(struct runner *run, struct block *to, bool is_indirect)
{
	if (to->function != run->block->function)
		emit(run, FLOW_JUMP, to, is_indirect);
	run->block = to;
}

static inline void call(struct flow_walk *walk, struct runner *run,
			struct block *to)
{
	push_return(&walk->state, block_end(run->block), false);
	walk->callers[walk->state.top % FLOW_RETURN_STACK] = run->block;
	emit(run, FLOW_CALL, to, false);
	run->block = to;
}

/* The bits that the next branch finds, which are none if a TIP comes first. */
static inline uint64_t next_bits(const struct runner *run)
{
	return run->bits == NO_BITS && run->next == PT_KIND_TNT ?
		       run->event->value :
		       run->bits;
}

static inline void take_bit(struct flow_walk *walk, struct runner *run)
{
	if (run->bits == NO_BITS) {
		run->bits = run->event->value;
		take_event(walk, run);
	}
	run->bits <<= 1;
	walk->state.packet_instructions = run->instructions +=
		run->block->instructions;
}

static inline void take_tip(struct flow_walk *walk, struct runner *run)
{
	walk->state.packet_instructions = run->instructions +=
		run->block->instructions;
	take_event(walk, run);
	if (run->next == PT_KIND_TNT &&
	    join_bits(&run->bits, run->event->value))
		take_event(walk, run);
}

static inline struct block *tip_target(struct flow_walk *walk,
				       const struct runner *run, uint32_t image)
{
	const struct pt_event *tip = run->event;

	if (unlikely(run->next != PT_KIND_TIP || tip->mode != walk->state.mode))
		return NULL;
	return recent_block(&walk->decoder->cache, image, tip->ip);
}

/* A call remembers where it last came back to, which is nearer at hand than the cache's slot. */
static inline struct block *return_target(struct flow_walk *walk,
					  uint32_t image)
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
static inline bool run_branch(struct flow_walk *walk, struct runner *run,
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
		if (unlikely(bits == NO_BITS)) {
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
			     bits == NO_BITS || !to))
			return false;
		take_bit(walk, run);
		jump(run, to, false);
	}
	return true;
}

void hwclock_flow_run(struct flow_walk *walk)
{
	const struct block_view *view =
		&walk->decoder->views[is_kernel_address(walk->block->start)];
	struct flow_steps *steps = walk->steps;
	const struct flow_step *last =
		steps->list + min_u64(steps->capacity, walk->max_steps);
	struct runner run = { walk->block, walk->state.bits,
			      walk->state.instructions,
			      .step = steps->list + steps->count };
	uint32_t image = view->number;

	if (unlikely(view->mode != walk->state.mode ||
		     walk->state.anchor.time >= view->image.until))
		return;
	turn_to(walk, &run, walk->event);
	do {
		if (run.block->kind == BLOCK_CONDITIONAL && run.bits != NO_BITS)
			run_inside(walk, &run);
	} while (likely(run.next || run.bits != NO_BITS) &&
		 likely(run.step < last) && run_branch(walk, &run, image));
	walk->block = run.block;
	walk->event = run.event;
	walk->state.bits = run.bits;
	walk->state.instructions = run.instructions;
	steps->count = run.step - steps->list;
}
