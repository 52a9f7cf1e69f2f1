// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/causes.h"
#include "pt/clock.h"

struct key {
	uint32_t state, reason;
	const void *function, *by_thread, *by_name, *stack, *by_stack;
};

static struct key key_of(const struct hwclock_cause *cause,
			 enum cause_detail detail)
{
	struct key key = { .state = cause->state,
			   .reason = cause->reason,
			   .function = cause->function };

	if (detail >= BY_PLACE_AND_CULPRIT) {
		key.by_thread = cause->by_thread;
		key.by_name = cause->by_thread ? NULL : cause->by_name;
	}
	if (detail == BY_STACKS) {
		key.stack = cause->stack;
		key.by_stack = cause->by_stack;
	}
	return key;
}

int hwclock_causes_add(struct causes *causes, const struct hwclock_cause *part,
		       enum cause_detail detail, struct hwclock_cause **leads)
{
	struct key key = key_of(part, detail);
	struct tally *tally;
	uint64_t sum;

	if (leads)
		*leads = NULL;
	if (!part->ns)
		return 0;
	tally = map_get(&causes->tallies, key, struct tally);
	if (!tally)
		return HWCLOCK_ESYS;
	sum = tally->cause.ns + part->ns;
	if (part->ns > tally->largest) {
		*tally = (struct tally){ *part, part->ns };
		if (leads)
			*leads = &tally->cause;
	}
	tally->cause.ns = sum;
	causes->sum += part->ns;
	return 0;
}

int hwclock_causes_merge(struct causes *to, const struct causes *from,
			 enum cause_detail detail, uint64_t times,
			 uint64_t over)
{
	const struct tally *tally;
	int err = 0;

	map_for_each(&from->tallies, tally) {
		struct hwclock_cause part = tally->cause;

		part.ns = over ? pt_scale(part.ns, times, over) : 0;
		err = err ?: hwclock_causes_add(to, &part, detail, NULL);
	}
	return err;
}

uint64_t hwclock_causes_at(const struct causes *causes,
			   const struct hwclock_cause *place)
{
	struct key key = key_of(place, BY_PLACE);
	const struct tally *tally = map_find(&causes->tallies, key);

	return tally ? tally->cause.ns : 0;
}

static int largest_first(const void *a, const void *b, void *by_excess)
{
	const struct hwclock_cause *x = *(void *const *)a,
				   *y = *(void *const *)b;
	uint64_t left = x->ns - (by_excess ? x->typical_ns : 0),
		 right = y->ns - (by_excess ? y->typical_ns : 0);

	if (left != right)
		return left > right ? -1 : 1;
	if (x->state != y->state || x->reason != y->reason)
		return x->state != y->state ? (int)x->state - (int)y->state :
					      (int)x->reason - (int)y->reason;
	return strcmp(x->function ? x->function->name : "",
		      y->function ? y->function->name : "");
}

int hwclock_causes_list(const struct causes *causes, bool by_excess,
			struct hwclock_cause ***list, size_t *count)
{
	struct tally *tally;
	int err = hwclock_calloc(list, causes->tallies.count, sizeof(void *));

	if (err)
		return err;
	map_for_each(&causes->tallies, tally) {
		if (!by_excess || tally->cause.ns > tally->cause.typical_ns)
			(*list)[(*count)++] = &tally->cause;
	}
	qsort_r(*list, *count, sizeof(void *), largest_first,
		by_excess ? list : NULL);
	return 0;
}
