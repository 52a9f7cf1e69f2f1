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

/* Rounded up where that cannot overflow, so that a share which is a whole number is exact. */
static inline uint64_t one_in(uint64_t total)
{
	return UINT64_MAX / (total ?: 1) + (total <= UINT32_MAX);
}

static inline __attribute__((always_inline)) void reach(struct flow_walk *walk,
							struct flow_anchor to)
{
	struct flow_state *state = &walk->state;
	const struct flow_anchor from = state->anchor;
	struct flow_step *step = walk->steps->list + walk->untimed,
			 *end = walk->steps->list + walk->steps->count;
	uint64_t total = to.instructions - from.instructions, each = 0;
	uint64_t before = state->step_work - from.work,
		 done = state->step_instructions;

	state->anchor = to;
	if (step < end && step->time < to.instructions)
		each = one_in(total);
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
	if (!from.time)
		wait = 0;
	if ((wait || walk->decoder->has_cyc) &&
	    to.instructions > from.instructions)
		flow_waits_add(&walk->steps->waits,
			       (struct flow_waits){ 1, wait, wait });
	reach(walk, to);
}

/* For the steps up to @end, which came before @first. */
static void anchor_first(struct flow_walk *walk, const struct pt_event *first,
			 const struct flow_step *end)
{
	struct flow_state *state = &walk->state;
	struct flow_steps *steps = walk->steps;
	uint64_t total = state->instructions;
	size_t count = steps->count;

	steps->count = end - steps->list;
	state->instructions = first->instructions;
	hwclock_flow_anchor(walk, first);
	steps->count = count;
	state->instructions = total;
}

void hwclock_flow_anchor_each(struct flow_walk *walk,
			      const struct pt_event *first)
{
	struct flow_state *state = &walk->state;
	struct flow_steps *steps = walk->steps;
	const struct pt_event *last = walk->event - 1;
	struct flow_step *step = steps->list + walk->untimed,
			 *end = steps->list + steps->count;
	uint64_t before, done;

	while (step < end && (!step->next_event || step->next_event <= first))
		step++;
	anchor_first(walk, first, step);
	steps->waits.count += last - first;
	steps->waits.sum += last->time - first->time;

	before = state->step_work - state->batch_work;
	done = state->step_instructions;
	for (; step < end && step->next_event <= last; step++) {
		const struct pt_event *to = step->next_event, *from = to - 1;
		uint64_t share = (step->time - from->instructions) *
				 one_in(to->instructions - from->instructions);
		uint64_t work =
			from->work + part_of(to->work - from->work, share);

		step->instructions = step->time - done;
		done = step->time;
		step->time = from->time + part_of(to->time - from->time, share);
		step->work = work - before;
		before = work;
	}
	walk->untimed = step - steps->list;
	state->step_work = state->batch_work + before;
	state->step_instructions = done;
	state->anchor = (struct flow_anchor){ last->instructions, last->time,
					      state->batch_work + last->work };
}

void hwclock_flow_settle(struct flow_walk *walk)
{
	const struct flow_state *state = &walk->state;

	reach(walk,
	      (struct flow_anchor){ state->instructions, state->anchor.time,
				    state->anchor.work });
}
