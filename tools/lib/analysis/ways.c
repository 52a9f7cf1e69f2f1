// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/ways.h"

/* Nobody reads a longer one, and a queue for a lock can make it any length. */
#define MAX_DEPTH 16

struct way_key {
	const struct hwclock_cause *via;
	const struct known_stack *stack;
	const struct hwclock_thread *thread, *awaited;
	const char *name;
	uint64_t is_birth;
};

struct known_way {
	struct way way;
	size_t depth;
};

static size_t depth_of(const struct hwclock_cause *via)
{
	return via ? container_of(way_of(via), const struct known_way, way)
			       ->depth :
		     0;
}

/* NULL after hwclock_fail(). */
static struct known_way *get_way(struct ways *ways, const struct way_key *key)
{
	struct known_way *known = map_get(&ways->known, *key, struct known_way);
	struct hwclock_cause *wait;

	if (!known || known->depth)
		return known;
	known->depth = depth_of(key->via) + 1;
	known->way.anonymous = &known->way;
	wait = &known->way.wait;
	wait->state = key->is_birth ? HWCLOCK_CAUSE_UNKNOWN :
				      HWCLOCK_CAUSE_BLOCKED;
	wait->thread = key->thread;
	wait->name = key->name;
	wait->not_followed = key->thread && !thread_of(key->thread)->followed;
	wait->by_thread = key->awaited;
	wait->via = key->via;
	if (key->stack) {
		wait->reason = key->stack->blocked;
		cause_set_stack(wait, &key->stack->to_program);
	}
	return known;
}

int hwclock_extend_way(struct ways *ways, const struct piece *wait,
		       const struct hwclock_thread *awaited,
		       const struct hwclock_cause **via)
{
	struct way_key key = {
		.via = wait->via,
		.stack = hwclock_sample_stack(ways->waits->stacks,
					      wait->interval->left_stack,
					      wait->interval->start),
		.thread = wait->thread,
		.awaited = awaited,
		.name = hwclock_thread_name(wait->thread, wait->end),
		.is_birth = wait->interval->unborn,
	};
	struct known_way *known, *anonymous;

	*via = wait->via;
	if (depth_of(wait->via) == MAX_DEPTH)
		return 0;
	known = map_find(&ways->known, key);
	if (known)
		*via = &known->way.wait;
	if (known || !ways->room)
		return 0;
	ways->room--;
	known = get_way(ways, &key);
	key.via = key.via ? &way_of(key.via)->anonymous->wait : NULL;
	key.thread = key.awaited = NULL;
	key.name = NULL;
	anonymous = get_way(ways, &key);
	if (!known || !anonymous)
		return HWCLOCK_ESYS;
	known->way.anonymous = &anonymous->way;
	*via = &known->way.wait;
	return 0;
}
