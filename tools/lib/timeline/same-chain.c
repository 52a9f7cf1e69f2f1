// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "timeline/same-chain.h"

#define SLOT_BITS 17
#define PLACE_FACTOR 0xd6e8feb86659fd93

struct recent_chain {
	uint64_t hash;
	uint64_t pos;
};

static inline uint64_t mix(uint64_t a, uint64_t b)
{
	unsigned __int128 product =
		(unsigned __int128)(a ^ 0x9e3779b97f4a7c15) *
		(b ^ 0xc2b2ae3d27d4eb4f);

	return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* Of all that the stack depends on, but the time. */
static uint64_t hash_of(const struct hwclock_sample *sample)
{
	uint64_t hash = mix(sample->ip, (uint64_t)sample->pid << 32 |
						sample->chain_length << 1 |
						sample->in_guest);
	const char *at = sample->chain;
	size_t left = sample->chain_length;
	uint64_t pair[2];

	/* The products do not wait for each other, and each depends on its place. */
	for (; left >= 2; left -= 2, at += sizeof(pair)) {
		memcpy(pair, at, sizeof(pair));
		hash += mix(pair[0] + left * PLACE_FACTOR,
			    pair[1] - left * PLACE_FACTOR);
	}
	pair[0] = 0;
	if (left)
		memcpy(pair, at, sizeof(*pair));
	return mix(pair[0], hash);
}

int hwclock_find_same_chain(struct recent_chains *recent,
			    const struct hwclock_sample *sample,
			    struct entry *entry)
{
	struct recent_chain *slot;
	uint64_t hash;

	/* Such a stack has to be unwound from the sample's own copy. */
	if (sample->user_regs)
		return 0;
	if (!recent->slots &&
	    hwclock_calloc(&recent->slots, 1 << SLOT_BITS, sizeof(*slot)))
		return HWCLOCK_ESYS;
	hash = hash_of(sample);
	slot = &recent->slots[hash >> (64 - SLOT_BITS)];
	if (slot->pos && slot->hash == hash &&
	    entry->pos - slot->pos <= UINT32_MAX)
		entry->same_chain = entry->pos - slot->pos;
	else
		*slot = (struct recent_chain){ hash, entry->pos };
	return 0;
}

void hwclock_recent_chains_free(struct recent_chains *recent)
{
	free(recent->slots);
}
