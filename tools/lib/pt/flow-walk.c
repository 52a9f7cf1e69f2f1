// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * TNT bits and TIPs are read as two queues, since a TIP may be deferred until after the
 * TNT that has later branches. A block runs only once it is known that no interrupt
 * falls inside it: either bits are left, or the next event says so.
 */
#include "pt/flow-walk.h"

/* For one batch. No real trace comes near it. */
#define MAX_STEPS (1 << 21)
/* Room that costs nothing until it is used, and saves copying. */
#define FIRST_STEPS 4096
#define VM_ENTRY_SIZE 3

/* The next event that tells of control flow, or NULL. */
static inline struct pt_event *peek(const struct flow_walk *walk)
{
	struct pt_event *event = walk->event;

	while (event < walk->end && unlikely(!pt_event_is_flow(event)))
		event++;
	return event < walk->end ? event : NULL;
}

/* In a gap, any packet that tells the address is of use. */
static struct pt_event *peek_idle(const struct flow_walk *walk)
{
	struct pt_event *event = walk->event;

	while (event < walk->end && !pt_event_is_flow(event) &&
	       !(event->kind == PT_KIND_PLACE && walk->state.in_gap))
		event++;
	return event < walk->end ? event : NULL;
}

/* The time that the core was stopped is no instruction's. */
static void pass_sleeps(struct flow_walk *walk, const struct pt_event *until)
{
	for (const struct pt_event *event = walk->event; event < until;
	     event++) {
		if (event->kind != PT_KIND_SLEEP || !walk->state.running)
			continue;
		flow_emit(walk, FLOW_SLEEP);
		hwclock_flow_anchor(walk, event);
		flow_emit(walk, FLOW_WAKE);
		hwclock_flow_anchor(walk,
				    event + 1 < walk->end ? event + 1 : event);
	}
}

static inline void take(struct flow_walk *walk, struct pt_event *event)
{
	struct flow_state *state = &walk->state;

	if (unlikely(event != walk->event))
		pass_sleeps(walk, event);
	walk->event = event + 1;
	if (walk->decoder->has_cyc || event->time > state->anchor.time)
		hwclock_flow_anchor(walk, event);
	state->packet_instructions = state->instructions;
}

static inline struct flow_step *
emit_at(struct flow_walk *walk, enum flow_kind kind, const struct block *to)
{
	struct flow_step *step = flow_emit(walk, kind);

	flow_step_to(step, kind, to);
	return step;
}

static inline struct flow_step *emit_branch(struct flow_walk *walk,
					    enum flow_kind kind,
					    const struct block *from,
					    const struct block *to)
{
	struct flow_step *step = emit_at(walk, kind, to);

	flow_step_from(step, from);
	return step;
}

static void lose_flow(struct flow_walk *walk, enum flow_gap cause)
{
	struct flow_state *state = &walk->state;
	const struct block *block = walk->block;

	(block ? emit_at(walk, FLOW_GAP, block) : flow_emit(walk, FLOW_GAP))
		->size = cause;
	hwclock_flow_settle(walk);
	/* The kernel leaves the calls of user code as they were. */
	if (cause == FLOW_NO_DATA || !block || !is_kernel_address(block->start))
		state->user_ip = 0;
	state->in_gap = true;
	state->bits = NO_BITS;
	state->running = false;
	walk->block = NULL;
}

/* The block that is next has no instructions. */
static void lose_code(struct flow_walk *walk)
{
	static const uint8_t causes[] = {
		[BLOCK_NO_CODE] = FLOW_NO_CODE,
		[BLOCK_BAD_INSTRUCTION] = FLOW_BAD_INSTRUCTION,
		[BLOCK_REPLACED] = FLOW_REPLACED_CODE,
	};

	lose_flow(walk, causes[walk->block->kind]);
}

/* A gap ends at @ip. Keep as much of the CPU's stack as is known to be unchanged. */
static void recover_returns(struct flow_state *state, uint64_t ip)
{
	if (ip == state->user_ip) {
		state->top = state->user_top;
		state->depth = state->user_depth;
		return;
	}
	state->returns_lost = true;
	state->depth = 0;
}

static void start_in(struct flow_walk *walk, struct block *block,
		     const struct pt_event *event, enum flow_kind kind)
{
	struct flow_state *state = &walk->state;

	if (state->in_gap)
		recover_returns(state, block->start);
	state->in_gap = false;
	state->running = true;
	walk->block = block;
	emit_at(walk, kind, block)->is_readable = block->instructions;
	hwclock_flow_anchor(walk, event);
}

static void start_at(struct flow_walk *walk, struct pt_event *event)
{
	struct flow_state *state = &walk->state;
	struct flow_restart restart;
	struct block *block;

	state->mode = event->mode;
	block = hwclock_flow_look_up_later_too(walk, event->ip);
	if (state->in_gap && !block->instructions)
		return;
	if (state->in_gap && event->kind == PT_KIND_TIP) {
		if (!hwclock_flow_find_restart(walk, event, &restart))
			return;
		for (size_t i = 0; i < restart.events; i++)
			take(walk, ++event);
		state->bits = restart.bits;
		block = hwclock_flow_look_up(walk, restart.ip);
	}
	start_in(walk, block, event, FLOW_START);
}

static void stop(struct flow_walk *walk, const struct pt_event *event,
		 uint64_t expected)
{
	flow_emit(walk, FLOW_STOP)->to = expected;
	hwclock_flow_anchor(walk, event);
	walk->state.running = false;
	walk->block = NULL;
}

/* All that follows depends on @event alone. */
static void synchronize(struct flow_walk *walk, const struct pt_event *event)
{
	struct flow_state *state = &walk->state;

	state->depth = state->user_depth = 0;
	state->user_ip = 0;
	state->in_gap = state->returns_lost = false;
	walk->decoder->views[0].image.until =
		walk->decoder->views[1].image.until = 0;
	if (!(event->flags & PT_HAS_IP)) {
		stop(walk, event, 0);
		return;
	}
	state->mode = event->mode;
	state->at_psb = true;
	start_in(walk, hwclock_flow_look_up_at_psb(walk, event->ip), event,
		 FLOW_SYNC);
}

static void enter_interrupt(struct flow_walk *walk, uint64_t resume,
			    const struct pt_event *tip)
{
	struct flow_state *state = &walk->state;

	if (!is_kernel_address(resume)) {
		state->user_ip = resume;
		state->user_top = state->top;
		state->user_depth = state->depth;
	}
	state->mode = tip->mode;
	walk->block = hwclock_flow_look_up(walk, tip->ip);
	emit_at(walk, FLOW_INTERRUPT, walk->block)->from = resume;
}

/* The flow has reached the address of @fup. What follows says where it went from there. */
static void take_asynchronous(struct flow_walk *walk,
			      const struct pt_event *fup)
{
	struct pt_event *next = peek(walk);

	if (fup->flags & PT_BEGINS) {
		walk->block = hwclock_flow_look_up(walk, fup->ip);
		emit_at(walk, FLOW_TRANSACTION, walk->block);
	} else if (next && next->kind == PT_KIND_PGD) {
		bool has_run = hwclock_flow_skd022(walk, fup);

		walk->state.instructions += has_run;
		take(walk, next);
		stop(walk, next, fup->ip + (has_run ? VM_ENTRY_SIZE : 0));
	} else if (!next || next->kind != PT_KIND_TIP ||
		   !(next->flags & PT_HAS_IP)) {
		walk->block = hwclock_flow_look_up(walk, fup->ip);
	} else if (fup->flags & PT_ABORTS) {
		take(walk, next);
		walk->block = hwclock_flow_look_up(walk, next->ip);
		emit_at(walk, FLOW_ABORT, walk->block)->is_indirect = true;
	} else {
		take(walk, next);
		enter_interrupt(walk, fup->ip, next);
	}
}

/* Take an event while it is not known what runs. */
static void take_idle(struct flow_walk *walk, struct pt_event *event)
{
	take(walk, event);
	switch (event->kind) {
	case PT_KIND_SYNC:
		synchronize(walk, event);
		break;
	case PT_KIND_FUP:
	case PT_KIND_TIP:
	case PT_KIND_PGE:
	case PT_KIND_PLACE:
		if (event->flags & PT_HAS_IP)
			start_at(walk, event);
		if (event->kind == PT_KIND_FUP && walk->state.running)
			take_asynchronous(walk, event);
		break;
	case PT_KIND_PGD:
	case PT_KIND_TNT:
		break;
	default:
		lose_flow(walk, FLOW_NO_DATA);
	}
	/* Code that cannot be read is an error again wherever tracing starts in it. */
	if (event->kind == PT_KIND_PGE && event->flags & PT_HAS_IP &&
	    !walk->state.running) {
		walk->block = hwclock_flow_look_up(walk, event->ip);
		lose_code(walk);
	}
}

/* If the next block has the address of @event, run up to there. */
static bool reaches(struct flow_walk *walk, struct pt_event *event)
{
	const struct block *block = walk->block;
	uint64_t offset = event->ip - block->start;

	if (!block_has(block, event->ip))
		return false;
	walk->state.instructions +=
		__builtin_popcountll(block->starts & ((1ULL << offset) - 1));
	take(walk, event);
	return true;
}

/* Tracing stops at the next block's branch if that needs a packet, or leads out of the filter. */
static bool leaves_trace(struct flow_walk *walk, struct pt_event *pgd)
{
	const struct block *block = walk->block;
	bool is_call = block->kind == BLOCK_CALL ||
		       block->kind == BLOCK_INDIRECT_CALL;
	bool has_ip = pgd->flags & PT_HAS_IP;
	uint64_t to = pgd->ip;

	if (has_ip && block->start == pgd->ip) {
		take(walk, pgd);
		stop(walk, pgd, pgd->ip);
		return true;
	}
	if (!block->instructions)
		return false;
	if (block->kind < BLOCK_CONDITIONAL && has_ip &&
	    block->target != pgd->ip)
		return false;
	if (block->kind < BLOCK_CONDITIONAL && !has_ip) {
		enum skl014 verdict = hwclock_flow_skl014(walk);

		if (verdict == SKL014_UNKNOWN)
			lose_flow(walk, FLOW_NO_DATA);
		if (verdict != SKL014_LEAVES)
			return verdict == SKL014_UNKNOWN;
		has_ip = true;
		to = block->target;
	}
	walk->state.instructions += block->instructions;
	take(walk, pgd);
	if (is_call)
		emit_branch(walk, FLOW_PUSH, block,
			    has_ip ? hwclock_flow_look_up(walk, to) : block);
	else if (block->kind == BLOCK_RETURN && has_ip)
		emit_branch(walk, FLOW_RETURN, block,
			    hwclock_flow_look_up(walk, pgd->ip));
	else if (block->kind == BLOCK_FAR_RETURN)
		flow_emit(walk, FLOW_RESUME);
	stop(walk, pgd,
	     is_call || block->kind == BLOCK_FAR_CALL ? block_end(block) : to);
	return true;
}

/* For an @event that is no TNT or TIP. False if the next block comes before it. */
static bool take_boundary(struct flow_walk *walk, struct pt_event *event)
{
	bool has_ip = event->flags & PT_HAS_IP;

	if (event->kind == PT_KIND_PGD)
		return leaves_trace(walk, event);
	if (has_ip &&
	    (event->kind == PT_KIND_FUP || event->kind == PT_KIND_SYNC)) {
		if (event->flags & PT_ABORTS)
			hwclock_flow_bdm64(walk, event);
		if (!reaches(walk, event))
			return false;
		if (event->kind == PT_KIND_FUP)
			take_asynchronous(walk, event);
		else
			synchronize(walk, event);
	} else if (event->kind == PT_KIND_PGE) {
		/* Its TIP.PGD is missing. */
		lose_flow(walk, FLOW_NO_DATA);
	} else {
		take_idle(walk, event);
	}
	return true;
}

static __attribute__((noinline)) struct block *
link_block(struct flow_walk *walk, struct block *block, bool taken)
{
	struct block *next = hwclock_flow_look_up(
		walk, taken ? block->target : block_end(block));

	if (next->image == block->image && !walk->error)
		block->next[taken] = next;
	return next;
}

static inline void jump(struct flow_walk *walk, const struct block *from,
			struct block *to, bool indirect)
{
	walk->block = to;
	if (to->function != from->function)
		emit_branch(walk, FLOW_JUMP, from, to)->is_indirect = indirect;
}

static inline void run_direct(struct flow_walk *walk, struct block *block,
			      bool taken)
{
	struct block *next = block->next[taken] ?:
						  link_block(walk, block, taken);

	if (block->kind == BLOCK_CALL) {
		push_return(&walk->state, block_end(block), false);
		emit_branch(walk, FLOW_CALL, block, next);
		walk->block = next;
		return;
	}
	if (unlikely(block->kind == BLOCK_RETPOLINE))
		push_return(&walk->state, block_end(block), block->is_jump);
	if (unlikely(block->kind == BLOCK_RETPOLINE ||
		     block->kind == BLOCK_PUSH_IP))
		emit_branch(walk, FLOW_PUSH, block, next);
	jump(walk, block, next, false);
}

static inline void run_return(struct flow_walk *walk, const struct block *block,
			      uint64_t target)
{
	enum flow_kind kind = pop_return(&walk->state, block);

	walk->block = hwclock_flow_look_up(walk, target);
	emit_branch(walk, kind, block, walk->block)->is_indirect = true;
}

static inline void run_indirect(struct flow_walk *walk,
				const struct block *block,
				const struct pt_event *tip)
{
	walk->state.mode = tip->mode;
	switch (block->kind) {
	case BLOCK_INDIRECT_JUMP:
		jump(walk, block, hwclock_flow_look_up(walk, tip->ip), true);
		break;
	case BLOCK_INDIRECT_CALL:
		push_return(&walk->state, block_end(block), false);
		walk->block = hwclock_flow_look_up(walk, tip->ip);
		emit_branch(walk, FLOW_CALL, block, walk->block);
		break;
	case BLOCK_RETURN:
		run_return(walk, block, tip->ip);
		break;
	case BLOCK_FAR_CALL:
		enter_interrupt(walk, block_end(block), tip);
		break;
	default:
		walk->block = hwclock_flow_look_up_later_too(walk, tip->ip);
		emit_branch(walk, FLOW_RESUME, block, walk->block);
	}
}

/* A TIP that comes after TNT bits which are not needed yet. NULL if something else ends them. */
static struct pt_event *find_deferred_tip(struct flow_walk *walk)
{
	if (walk->tip < walk->event)
		walk->tip = walk->event;
	while (walk->tip < walk->end &&
	       (walk->tip->kind == PT_KIND_TNT || !pt_event_is_flow(walk->tip)))
		walk->tip++;
	return walk->tip < walk->end ? walk->tip : NULL;
}

/* These give false when the batch has no more events. */
static inline bool run_with_tip(struct flow_walk *walk, struct block *block,
				struct pt_event *next)
{
	struct pt_event *tip = next && next->kind == PT_KIND_TIP ?
				       next :
				       find_deferred_tip(walk);

	if (!tip)
		return false;
	if (unlikely(tip->kind != PT_KIND_TIP || !(tip->flags & PT_HAS_IP))) {
		lose_flow(walk, pt_kind_loses_data(tip->kind) ? FLOW_NO_DATA :
								FLOW_MISMATCH);
		return true;
	}
	walk->state.instructions += block->instructions;
	if (tip == next) {
		take(walk, tip);
		if (!walk->decoder->has_cyc && tip + 1 < walk->end &&
		    tip[1].time <= walk->state.anchor.time &&
		    tip[1].kind == PT_KIND_TNT)
			walk->event +=
				join_bits(&walk->state.bits, tip[1].value);
	} else {
		tip->kind = PT_KIND_TAKEN;
		if (tip[-1].kind == PT_KIND_TNT)
			tip[-1].next_kind = 0;
	}
	run_indirect(walk, block, tip);
	return true;
}

static bool abort_is_next(const struct flow_walk *walk)
{
	const struct pt_event *next = peek(walk);

	return next && next->kind == PT_KIND_FUP && next->flags & PT_ABORTS;
}

static inline void run_with_bit(struct flow_walk *walk, struct block *block,
				struct pt_event *next)
{
	struct flow_state *state = &walk->state;
	bool taken, load = state->bits == NO_BITS;

	if (unlikely(load && next->kind != PT_KIND_TNT)) {
		lose_flow(walk, FLOW_MISMATCH);
		return;
	}
	state->instructions += block->instructions;
	if (load) {
		take(walk, next);
		state->bits = next->value;
	}
	taken = state->bits >> 63;
	state->bits <<= 1;
	state->packet_instructions = state->instructions;
	/* Erratum BDM64 can also give a return the wrong bit. */
	if (unlikely(block->kind == BLOCK_RETURN && !taken))
		taken = state->bits == NO_BITS && abort_is_next(walk);
	if (block->kind == BLOCK_CONDITIONAL)
		run_direct(walk, block, taken);
	else if (likely(taken && state->depth))
		run_return(walk, block,
			   state->returns[state->top % FLOW_RETURN_STACK]);
	else
		lose_flow(walk, taken && state->returns_lost ?
					FLOW_UNKNOWN_RETURN :
					FLOW_MISMATCH);
}

static inline bool run_block(struct flow_walk *walk)
{
	struct flow_state *state = &walk->state;
	const struct block_view *view =
		&walk->decoder->views[is_kernel_address(walk->block->start)];
	struct pt_event *next;
	struct block *block;
	bool has_bits;

	/* A PSB+ ends its batch, and the next batch knows more of its time. */
	if (unlikely(state->at_psb))
		return false;
	if (unlikely(state->anchor.time >= view->image.until))
		walk->block = hwclock_flow_look_up(walk, walk->block->start);
	hwclock_flow_run(walk);
	block = walk->block;
	has_bits = state->bits != NO_BITS;
	next = peek(walk);
	if (!has_bits && !next)
		return false;
	if (!has_bits &&
	    unlikely(next->kind != PT_KIND_TNT && next->kind != PT_KIND_TIP) &&
	    take_boundary(walk, next))
		return true;

	if (block->kind == BLOCK_CONDITIONAL ||
	    (block->kind == BLOCK_RETURN &&
	     (has_bits || next->kind == PT_KIND_TNT))) {
		run_with_bit(walk, block, next);
	} else if (block->kind < BLOCK_CONDITIONAL) {
		state->instructions += block->instructions;
		run_direct(walk, block, true);
		if (unlikely(state->instructions - state->packet_instructions >
				     MAX_SILENT_INSTRUCTIONS ||
			     walk->steps->count > walk->max_steps))
			lose_flow(walk, FLOW_MISMATCH);
	} else if (likely(block->instructions)) {
		return run_with_tip(walk, block, next);
	} else {
		lose_code(walk);
	}
	return true;
}

int hwclock_flow_follow(struct flow_decoder *decoder,
			const struct code_source *code,
			struct flow_state *state, struct pt_batch *batch,
			struct flow_steps *steps)
{
	struct flow_walk walk = {
		.state = *state,
		.decoder = decoder,
		.code = code,
		.first = batch->events,
		.event = batch->events,
		.tip = batch->events,
		.end = batch->events + batch->nr_events,
		.steps = steps,
		.untimed = steps->count,
		.max_steps = steps->count + MAX_STEPS,
	};
	struct pt_event *event;

	if (decoder->cache.nr_blocks > decoder->max_blocks)
		hwclock_block_cache_clear(&decoder->cache);
	decoder->views[0].image.until = decoder->views[1].image.until = 0;
	walk.state.bits = walk.state.bits ?: NO_BITS;
	if (!steps->capacity && hwclock_grow(&steps->list, &steps->capacity,
					     FIRST_STEPS, sizeof(*steps->list)))
		return HWCLOCK_ESYS;
	if (state->at_psb)
		walk.block = hwclock_flow_look_up_at_psb(&walk, state->ip);
	walk.state.at_psb = false;
	if (state->running)
		walk.block = hwclock_flow_look_up(&walk, state->ip);
	while (likely(!walk.error)) {
		if (likely(walk.block)) {
			if (!run_block(&walk))
				break;
		} else if ((event = peek_idle(&walk))) {
			take_idle(&walk, event);
		} else {
			break;
		}
	}
	hwclock_flow_settle(&walk);
	walk.state.ip = walk.block ? walk.block->start : 0;
	walk.state.batch_work += batch->counts.work;
	*state = walk.state;
	return walk.error;
}
