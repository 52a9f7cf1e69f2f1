// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/sample-stacks.h"
#include "symbols/stack.h"

#define SLOT_BITS 16

struct remembered_stack {
	hwclock_record_t record;
	struct period valid;
	const struct known_stack *stack;
};

static int resolve(struct sample_stacks *stacks, struct remembered_stack *slot,
		   uint64_t time)
{
	const struct hwclock_sample *found = hwclock_sample_read(
		&stacks->samples, stacks->file, slot->record);
	const struct hwclock_frame *frames;
	struct hwclock_sample sample;
	int depth;

	/* A tracepoint's own address says nothing. */
	if (!found || (found->evsel->attr.type == PERF_TYPE_TRACEPOINT &&
		       !found->chain_length && !found->user_regs))
		return 0;
	sample = *found;
	sample.time = time;
	depth = hwclock_stack_of_sample(stacks->symbols, &sample, 0, &frames,
					&slot->valid);
	if (depth <= 0)
		return depth;
	if (hwclock_grow(&stacks->functions, &stacks->capacity, depth,
			 sizeof(void *)))
		return HWCLOCK_ESYS;
	for (int i = 0; i < depth; i++)
		stacks->functions[i] = frames[i].function;
	slot->stack =
		hwclock_know_stack(&stacks->known, stacks->functions, depth);
	return slot->stack ? 0 : HWCLOCK_ESYS;
}

const struct known_stack *hwclock_sample_stack(struct sample_stacks *stacks,
					       hwclock_record_t record,
					       uint64_t time)
{
	struct remembered_stack *slot;

	if (!stacks->slots && !stacks->error)
		stacks->error = hwclock_calloc(&stacks->slots, 1 << SLOT_BITS,
					       sizeof(*slot));
	if (!record || stacks->error)
		return NULL;
	slot = &stacks->slots[record * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS)];
	if (unlikely(slot->record != record ||
		     !period_has(slot->valid, time))) {
		*slot = (struct remembered_stack){ record, ALL_TIME, NULL };
		stacks->error = resolve(stacks, slot, time);
	}
	return slot->stack;
}

void hwclock_sample_stacks_prepare(struct sample_stacks *stacks)
{
	hwclock_resolver_load_kernel(stacks->symbols);
}

void hwclock_sample_stacks_free(struct sample_stacks *stacks)
{
	hwclock_sample_reader_free(&stacks->samples);
	hwclock_known_stacks_free(&stacks->known);
	free(stacks->slots);
	free(stacks->functions);
}
