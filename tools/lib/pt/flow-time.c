// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Shares the time and the work between two timing packets out by instruction count. */
#include "pt/flow-walk.h"

struct flow_step *hwclock_flow_grow(struct flow_walk *walk)
{
	static __thread struct flow_step spare;
	struct flow_steps *steps = walk->steps;
	int err = hwclock_grow(&steps->list, &steps->capacity, steps->count + 1,
			       sizeof(spare));

	walk->error = walk->error ?: err;
	return err ? &spare : &steps->list[steps->count++];
}

/* @share is in units of 2^-64. */
static inline uint64_t part_of(uint64_t whole, uint64_t share)
{
	return (unsigned __int128)whole * share >> 64;
}

static void reach(struct flow_walk *walk, struct flow_anchor to)
{
	struct flow_state *state = &walk->state;
	const struct flow_anchor from = state->anchor;
	struct flow_step *step = walk->steps->list + walk->untimed,
			 *end = walk->steps->list + walk->steps->count;
	uint64_t total = to.instructions - from.instructions, each = 0;
	uint64_t before = state->step_work - from.work,
		 done = state->step_instructions;

	state->anchor = to;
	/* Rounded up where that cannot overflow, so that a share which is a whole number is exact. */
	if (step < end && step->time < to.instructions)
		each = UINT64_MAX / (total ?: 1) + (total <= UINT32_MAX);
	for (; step < end && step->time < to.instructions; step++) {
		uint64_t share = (step->time - from.instructions) * each;
		uint64_t work = part_of(to.work - from.work, share);

		step->instructions = step->time - done;
		done = step->time;
		step->time = from.time + part_of(to.time - from.time, share);
		step->work = work - before;
		before = work;
	}
	for (; step < end && step->time == to.instructions; step++) {
		step->instructions = step->time - done;
		done = step->time;
		step->time = to.time;
		step->work = to.work - from.work - before;
		before = to.work - from.work;
	}
	state->step_work = from.work + before;
	state->step_instructions = done;
	walk->untimed = step - walk->steps->list;
}

void hwclock_flow_anchor(struct flow_walk *walk, const struct pt_event *event)
{
	struct flow_state *state = &walk->state;
	const struct flow_anchor from = state->anchor;
	const struct flow_anchor to = { state->instructions,
					max_u64(event->time, from.time),
					state->batch_work + event->work };
	uint64_t period = walk->decoder->mtc_ticks, wait = to.time - from.time;

	/* The packets since the anchor all came before the next MTC, however long it took from there. */
	if (period && wait > period &&
	    state->packet_instructions > from.instructions &&
	    state->packet_instructions < to.instructions)
		reach(walk,
		      (struct flow_anchor){
			      state->packet_instructions, from.time + period,
			      from.work + pt_scale(to.work - from.work, period,
						   wait) });
	if (from.time && wait && to.instructions > from.instructions)
		flow_waits_add(&walk->steps->waits,
			       (struct flow_waits){ 1, wait, wait });
	reach(walk, to);
}

void hwclock_flow_settle(struct flow_walk *walk)
{
	const struct flow_state *state = &walk->state;

	reach(walk,
	      (struct flow_anchor){ state->instructions, state->anchor.time,
				    state->anchor.work });
}
