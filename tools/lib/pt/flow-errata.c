// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Errata of control flow. Each gives packets that a sound CPU does not, so none needs to
 * know the CPU's model.
 */
#include "pt/flow-walk.h"

#define MAX_SILENT_BLOCKS 256

/* Follow direct branches, up to the block that has @ip or that needs a packet. */
static const struct block *run_silently(struct flow_walk *walk, uint64_t ip)
{
	const struct block *block = walk->block;

	for (int i = 0;
	     i < MAX_SILENT_BLOCKS && block->kind < BLOCK_CONDITIONAL &&
	     !block_has(block, ip);
	     i++)
		block = hwclock_flow_look_up(walk, block->target);
	return block;
}

enum skl014 hwclock_flow_skl014(struct flow_walk *walk)
{
	const struct block *block = walk->block, *last;

	if (!block->branch_size)
		return SKL014_GOES_ON;
	if (block->in_filter &&
	    !hwclock_flow_look_up(walk, block->target)->in_filter)
		return SKL014_LEAVES;
	/* Otherwise only a far branch leaves the trace with no address. */
	last = run_silently(walk, 0);
	if (last->kind >= BLOCK_CONDITIONAL && last->kind <= BLOCK_RETURN)
		return SKL014_UNKNOWN;
	return SKL014_GOES_ON;
}

bool hwclock_flow_skd022(struct flow_walk *walk, const struct pt_event *fup)
{
	const struct block *block = hwclock_flow_look_up(walk, fup->ip);

	return block->enters_guest && block->instructions == 1;
}

void hwclock_flow_bdm64(struct flow_walk *walk, const struct pt_event *fup)
{
	const struct flow_state *state = &walk->state;
	struct flow_steps *steps = walk->steps;
	const struct block *wrong = walk->block, *last;
	struct flow_step *step;

	if (state->instructions != state->packet_instructions)
		return;
	last = run_silently(walk, fup->ip);
	/* Code that cannot be read may well lead there. */
	if (block_has(last, fup->ip) || last->kind < BLOCK_CONDITIONAL ||
	    !last->instructions)
		return;
	walk->block = hwclock_flow_look_up(walk, fup->ip);
	if (steps->count == walk->untimed)
		return;
	step = &steps->list[steps->count - 1];
	if (step->time == state->instructions && step->to == wrong->start)
		flow_step_to(step, step->kind, walk->block);
}
