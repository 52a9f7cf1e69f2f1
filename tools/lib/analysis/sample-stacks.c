// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "analysis/sample-stacks.h"
#include "symbols/stack.h"

#define SLOT_BITS 10
#define MAX_LENGTH 64

/* What a call chain stood for when it was last seen. */
struct chain {
	struct period valid;
	const struct known_stack *stack;
	/* All that a stack depends on but the time, unless it has to be unwound. */
	int32_t pid;
	uint16_t length;
	bool in_guest;
	uint64_t ip;
	uint64_t addresses[MAX_LENGTH];
};

static int resolve(struct sample_stacks *stacks,
		   const struct hwclock_sample *sample,
		   const struct known_stack **stack, struct period *valid)
{
	const struct hwclock_frame *frames;
	int depth = hwclock_stack_of_sample(stacks->symbols, sample, 0, &frames,
					    valid);

	*stack = NULL;
	if (depth <= 0)
		return depth;
	if (hwclock_grow(&stacks->functions, &stacks->capacity, depth,
			 sizeof(void *)))
		return HWCLOCK_ESYS;
	for (int i = 0; i < depth; i++)
		stacks->functions[i] = frames[i].function;
	*stack = hwclock_know_stack(stacks->known, stacks->functions, depth);
	return *stack ? 0 : HWCLOCK_ESYS;
}

static struct chain *chain_of(struct sample_stacks *stacks,
			      const struct hwclock_sample *sample)
{
	size_t size = sample->chain_length * sizeof(uint64_t);
	uint64_t hash = sample->pid, address;
	struct chain *chain;

	for (size_t at = 0; at < size; at += sizeof(address)) {
		memcpy(&address, (const char *)sample->chain + at,
		       sizeof(address));
		hash += address;
	}
	chain = &stacks->chains[hash * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS)];
	if (chain->pid == sample->pid &&
	    chain->length == sample->chain_length &&
	    chain->in_guest == sample->in_guest && chain->ip == sample->ip &&
	    !memcmp(chain->addresses, sample->chain, size))
		return chain;
	chain->valid = (struct period){};
	chain->pid = sample->pid;
	chain->length = sample->chain_length;
	chain->in_guest = sample->in_guest;
	chain->ip = sample->ip;
	memcpy(chain->addresses, sample->chain, size);
	return chain;
}

int hwclock_sample_stack(struct sample_stacks *stacks,
			 const struct hwclock_sample *sample,
			 const struct known_stack **stack)
{
	struct chain *chain;

	if (!sample->chain || sample->chain_length > MAX_LENGTH ||
	    sample->user_regs)
		return resolve(stacks, sample, stack, &(struct period){});
	if (!stacks->chains &&
	    hwclock_calloc(&stacks->chains, 1 << SLOT_BITS, sizeof(*chain)))
		return HWCLOCK_ESYS;
	chain = chain_of(stacks, sample);
	if (!period_has(chain->valid, sample->time)) {
		int err = resolve(stacks, sample, &chain->stack, &chain->valid);

		if (err)
			return err;
	}
	*stack = chain->stack;
	return 0;
}

void hwclock_sample_stacks_free(struct sample_stacks *stacks)
{
	free(stacks->chains);
	free(stacks->functions);
}
