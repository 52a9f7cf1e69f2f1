// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/causes.h"
#include "pt/clock.h"

#define RECENT_BITS 6

static uint64_t hash_of(const struct hwclock_stack *stack)
{
	return stack ? place_of(stack)->hash : 0;
}

void hwclock_cause_key(struct cause_key *key, const struct hwclock_cause *cause,
		       enum cause_detail detail)
{
	*key = (struct cause_key){ .place = hash_of(cause->stack),
				   .by_place = hash_of(cause->by_stack),
				   .state = cause->state,
				   .reason = cause->reason,
				   .exit_reason = cause->exit_reason,
				   .host_reason = cause->host_reason,
				   .by_host = cause->by_host };
	if (detail & BY_WAY && cause->via)
		key->way = way_of(cause->via)->anonymous;
	if (detail & BY_THREAD) {
		key->name = (uintptr_t)cause->name;
		key->by_name = (uintptr_t)cause->by_name;
		key->id = cause->id;
		key->span = cause->span;
		key->thread = cause->thread;
		key->by_thread = cause->by_thread;
		return;
	}
	/* Where there is no stack to tell, a name takes its place. */
	if (cause->not_followed && !key->place)
		key->name = hwclock_hash_name(0, cause->name);
	if (cause->by_name && !key->by_place)
		key->by_name = hwclock_hash_name(0, cause->by_name);
}

/* Whether they differ in nothing but their times. */
static bool are_alike(const struct hwclock_cause *a,
		      const struct hwclock_cause *b)
{
	return a->stack == b->stack && a->thread == b->thread &&
	       a->state == b->state && a->reason == b->reason &&
	       a->estimated == b->estimated && a->by_thread == b->by_thread &&
	       a->by_name == b->by_name && a->by_stack == b->by_stack &&
	       a->by_cause == b->by_cause && a->name == b->name &&
	       a->span == b->span && a->id == b->id && a->via == b->via &&
	       a->not_followed == b->not_followed && a->by_host == b->by_host &&
	       a->exit_reason == b->exit_reason &&
	       a->host_reason == b->host_reason;
}

void **hwclock_recent_sum(struct recent_causes *recent,
			  const struct hwclock_cause *cause)
{
	uint64_t hash = (uintptr_t)cause->stack + 3 * (uintptr_t)cause->thread +
			5 * (uintptr_t)cause->by_thread +
			7 * (uintptr_t)cause->via + cause->reason + cause->id;
	struct recent_cause *slot;

	if (!recent->slots &&
	    hwclock_calloc(&recent->slots, 1 << RECENT_BITS, sizeof(*slot)))
		return NULL;
	slot = &recent->slots[hash * 0x9e3779b97f4a7c15 >> (64 - RECENT_BITS)];
	if (!are_alike(&slot->cause, cause))
		*slot = (struct recent_cause){ *cause, NULL };
	return &slot->sum;
}

static void copy_stack(const struct hwclock_stack **stack, struct place *copy)
{
	if (!*stack)
		return;
	*copy = *place_of(*stack);
	*stack = &copy->stack;
}

/* Cut @kept, which *@stack points to, down to the outer frames that @other has too. */
static void keep_common_frames(const struct hwclock_stack **stack,
			       struct hwclock_stack *kept,
			       const struct hwclock_stack *other)
{
	size_t depth = 0, most;

	if (!*stack)
		return;
	most = other ? min_u64(kept->depth, other->depth) : 0;
	if (other && other->functions == kept->functions)
		depth = most;
	while (depth < most &&
	       kept->functions[depth] == other->functions[depth])
		depth++;
	/* Own frames with equal names count as equal, as in two copies of a program. */
	if (other && place_of(other)->hash)
		depth = max_u64(depth, kept->own_depth);
	kept->depth = depth;
	kept->own_depth = min_u64(kept->own_depth, depth);
	if (!depth)
		*stack = NULL;
}

static void add_way(struct hwclock_cause *sum, const struct hwclock_cause *part)
{
	if (!part->via)
		return;
	if (sum->via &&
	    way_of(sum->via)->anonymous == way_of(part->via)->anonymous) {
		if (sum->via != part->via)
			sum->via = &way_of(sum->via)->anonymous->wait;
		sum->via_ns += part->via_ns;
	} else if (part->via_ns > sum->via_ns) {
		sum->via = part->via;
		sum->via_ns = part->via_ns;
	}
}

#define KEEP_IF_EQUAL(field) \
	(sum->field = sum->field == part->field ? sum->field : 0)

static void keep_common(struct tally *tally, const struct hwclock_cause *part)
{
	struct hwclock_cause *sum = &tally->cause;

	sum->estimated |= part->estimated;
	sum->not_followed &= part->not_followed;
	keep_common_frames(&sum->stack, &tally->place.stack, part->stack);
	keep_common_frames(&sum->by_stack, &tally->by_place.stack,
			   part->by_stack);
	KEEP_IF_EQUAL(thread);
	KEEP_IF_EQUAL(name);
	KEEP_IF_EQUAL(by_thread);
	KEEP_IF_EQUAL(by_name);
	KEEP_IF_EQUAL(by_cause);
	KEEP_IF_EQUAL(span);
	KEEP_IF_EQUAL(id);
}

/* The tally for @part, which then names nothing that @part does not. NULL after hwclock_fail(). */
static struct tally *tally_for(struct causes *causes,
			       const struct hwclock_cause *part)
{
	size_t known = causes->tallies.count;
	struct cause_key key;
	struct tally *tally;

	hwclock_cause_key(&key, part, causes->detail);
	tally = map_get(&causes->tallies, key, struct tally);
	if (!tally)
		return NULL;
	if (causes->tallies.count == known) {
		keep_common(tally, part);
		return tally;
	}
	tally->cause = *part;
	tally->cause.ns = tally->cause.via_ns = 0;
	copy_stack(&tally->cause.stack, &tally->place);
	copy_stack(&tally->cause.by_stack, &tally->by_place);
	return tally;
}

static void add(struct causes *causes, struct tally *tally,
		const struct hwclock_cause *part, uint64_t longest,
		uint64_t longest_end)
{
	causes->sum += part->ns;
	tally->cause.ns += part->ns;
	add_way(&tally->cause, part);
	if (longest > tally->longest) {
		tally->longest = longest;
		tally->longest_end = longest_end;
	}
}

enum {
	DROP_ID,
	DROP_THREADS,
	DROP_NAMES,
	DROP_STACK,
	NR_DROPS
};

static void drop_detail(struct hwclock_cause *cause, int what)
{
	cause->id = 0;
	if (what >= DROP_THREADS) {
		cause->thread = cause->by_thread = NULL;
		if (cause->via)
			cause->via = &way_of(cause->via)->anonymous->wait;
	}
	if (what >= DROP_NAMES) {
		cause->name = cause->by_name = cause->span = NULL;
		cause->by_stack = NULL;
		cause->via = NULL;
		cause->via_ns = 0;
	}
	if (what >= DROP_STACK) {
		cause->stack = NULL;
		cause->function = NULL;
	}
}

const struct hwclock_cause *
hwclock_causes_as_kept(const struct causes *causes,
		       const struct hwclock_cause *cause, uint64_t ns,
		       struct hwclock_cause *copy)
{
	if (likely(ns >= causes->least))
		return cause;
	*copy = *cause;
	drop_detail(copy, causes->drop);
	return copy;
}

int hwclock_causes_add(struct causes *causes, const struct hwclock_cause *part,
		       uint64_t end)
{
	struct hwclock_cause copy;
	void **tally;

	if (!part->ns)
		return 0;
	part = hwclock_causes_as_kept(causes, part, part->ns, &copy);
	tally = hwclock_recent_sum(&causes->recent, part);
	if (tally && !*tally)
		*tally = tally_for(causes, part);
	if (!tally || !*tally)
		return HWCLOCK_ESYS;
	add(causes, *tally, part, part->ns, end);
	return 0;
}

int hwclock_causes_add_all(struct causes *to, const struct causes *from)
{
	const struct tally *part;

	map_for_each(&from->tallies, part) {
		struct tally *tally;

		if (!part->cause.ns)
			continue;
		tally = tally_for(to, &part->cause);
		if (!tally)
			return HWCLOCK_ESYS;
		add(to, tally, &part->cause, part->longest, part->longest_end);
	}
	return 0;
}

int hwclock_causes_regroup(struct causes *causes, enum cause_detail detail)
{
	struct causes old = *causes;
	int err;

	*causes = (struct causes){ .detail = detail,
				   .least = old.least,
				   .drop = old.drop };
	err = hwclock_causes_add_all(causes, &old);
	hwclock_causes_free(&old);
	return err;
}

int hwclock_causes_trim(struct causes *causes, size_t count)
{
	/* It grows with each trim, so a long path needs few of them. */
	uint64_t least = 2 * causes->least;

	for (int what = 0; what < NR_DROPS && causes->tallies.count > 2 * count;
	     what++) {
		struct hwclock_cause **list;
		size_t listed;
		int err = hwclock_causes_list(causes, LARGEST_FIRST, &list,
					      &listed);

		if (err)
			return err;
		for (size_t i = count; i < listed; i++) {
			least = max_u64(least, list[i]->ns);
			drop_detail(list[i], what);
		}
		causes->least = least;
		causes->drop = max_u64(causes->drop, what);
		free(list);
		err = hwclock_causes_regroup(causes, causes->detail);
		if (err)
			return err;
	}
	return 0;
}

void hwclock_causes_scale(struct causes *causes, uint64_t sum)
{
	uint64_t before = 0, after = 0;
	struct tally *tally;

	if (!causes->sum || causes->sum == sum)
		return;
	/* The running sum is scaled, so that nothing is lost to rounding. */
	map_for_each(&causes->tallies, tally) {
		struct hwclock_cause *cause = &tally->cause;
		uint64_t old = cause->ns;

		before += old;
		cause->ns = pt_scale(before, sum, causes->sum) - after;
		cause->via_ns = old ? pt_scale(cause->via_ns, cause->ns, old) :
				      0;
		after += cause->ns;
	}
	causes->sum = sum;
}

struct hwclock_cause *hwclock_causes_find(const struct causes *causes,
					  const struct hwclock_cause *cause)
{
	struct cause_key key;
	struct tally *tally;

	hwclock_cause_key(&key, cause, causes->detail);
	tally = map_find(&causes->tallies, key);
	return tally ? &tally->cause : NULL;
}

static __int128 rank_of(const struct hwclock_cause *cause,
			enum cause_order order)
{
	return (__int128)cause->ns -
	       (order >= BY_EXCESS ? cause->typical_ns : 0);
}

static int compare(const void *a, const void *b, void *order)
{
	const struct hwclock_cause *x = *(void *const *)a,
				   *y = *(void *const *)b;
	__int128 left = rank_of(x, *(enum cause_order *)order);
	__int128 right = rank_of(y, *(enum cause_order *)order);

	if (left != right)
		return left > right ? -1 : 1;
	if (x->state != y->state)
		return (int)x->state - (int)y->state;
	if (x->reason != y->reason)
		return (int)x->reason - (int)y->reason;
	return strcmp(x->function ? x->function->name : "",
		      y->function ? y->function->name : "");
}

static bool is_listed(const struct hwclock_cause *cause, enum cause_order order)
{
	if (order == KNOWN_LARGEST_FIRST &&
	    cause->state == HWCLOCK_CAUSE_UNKNOWN)
		return false;
	return order == BY_CHANGE ? rank_of(cause, order) != 0 :
				    rank_of(cause, order) > 0;
}

int hwclock_causes_list(const struct causes *causes, enum cause_order order,
			struct hwclock_cause ***list, size_t *count)
{
	struct tally *tally;
	int err = hwclock_calloc(list, causes->tallies.count, sizeof(void *));

	if (err)
		return err;
	*count = 0;
	map_for_each(&causes->tallies, tally) {
		if (is_listed(&tally->cause, order))
			(*list)[(*count)++] = &tally->cause;
	}
	qsort_r(*list, *count, sizeof(void *), compare, &order);
	return 0;
}

void hwclock_causes_free(struct causes *causes)
{
	hwclock_map_free(&causes->tallies);
	free(causes->recent.slots);
	causes->recent.slots = NULL;
}
