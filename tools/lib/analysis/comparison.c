// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/comparison.h"

#define MAX_TYPICAL 200

int hwclock_add_typical_spans(struct span_mean *mean, struct evidence *evidence,
			      const struct span_order *order,
			      const struct name_range *name, bool are_requests)
{
	uint64_t count = name->group.count;
	uint64_t first = min_u64((count + 3) / 4, count - 1);
	uint64_t range = max_u64(count - count / 4 - first, 1);
	const struct path_visitor visitor = { .piece = hwclock_attribute,
					      .context = &mean->sum.path };
	struct path_sum paths = {};
	int err = 0;

	hwclock_subject_init(&mean->sum, evidence, BY_PLACE);
	mean->sum.is_request = are_requests;
	mean->sum.paths = mean->needs_ways ? NULL : &paths;
	mean->count = min_u64(range, MAX_TYPICAL);
	for (size_t i = 0; !err && i < mean->count; i++) {
		struct hwclock_mark mark;

		err = hwclock_span_at(order, name,
				      first + i * range / mean->count, &mark);
		if (!err)
			err = hwclock_subject_add_mark(&mean->sum, evidence,
						       &mark);
	}
	if (!err)
		err = hwclock_path_sum_walk(&paths, &evidence->waits, &visitor);
	mean->sum.paths = NULL;
	hwclock_path_sum_free(&paths);
	return err;
}

static int finish_mean(struct span_mean *mean, size_t *count, uint64_t *ns)
{
	int err;

	*count = mean->count;
	*ns = mean->sum.shown.ns / max_u64(mean->count, 1);
	err = hwclock_attribution_finish(&mean->sum.own, *ns);
	if (err)
		return err;
	return hwclock_attribution_finish(&mean->sum.path, *ns);
}

/* Causes at one place share the typical time there, in order, so that none counts twice. */
static int set_typical(struct hwclock_cause *const *list, size_t count,
		       const struct causes *typical)
{
	struct causes used = { .detail = BY_PLACE };
	int err = 0;

	for (size_t i = 0; !err && i < count; i++) {
		const struct hwclock_cause *like =
			hwclock_causes_find(typical, list[i]);
		const struct hwclock_cause *before =
			hwclock_causes_find(&used, list[i]);

		if (like)
			list[i]->typical_ns =
				like->ns -
				min_u64(like->ns, before ? before->ns : 0);
		err = hwclock_causes_add(&used, list[i], 0);
	}
	hwclock_causes_free(&used);
	return err;
}

/* Beside the slowest, those that took half as long again as the median count as slow. */
static int add_subject(struct comparison *comparison, struct subject *subject)
{
	const struct hwclock_explained *shown = &subject->shown;
	const struct subject *typical = &comparison->typical.sum;
	struct span_mean *slow = &comparison->slow;
	uint64_t ticks = shown->mark->end - shown->mark->tsc;
	int err = set_typical(shown->causes, shown->nr_causes,
			      &typical->own.causes);

	if (!err)
		err = set_typical(shown->path, shown->nr_steps,
				  &typical->path.causes);
	if (err || comparison->has_baseline ||
	    (slow->count &&
	     ticks < comparison->median + comparison->median / 2))
		return err;
	slow->count++;
	slow->sum.shown.ns += shown->ns;
	slow->sum.path.causes.detail = BY_WAY;
	err = hwclock_causes_add_all(&slow->sum.own.causes,
				     &subject->own.causes);
	if (err)
		return err;
	return hwclock_causes_add_all(&slow->sum.path.causes,
				      &subject->path.causes);
}

/* Give each of @slow its typical time. With @both_ways, add what only @typical has. */
static int set_differences(struct causes *slow, const struct causes *typical,
			   bool both_ways)
{
	struct tally *tally;

	map_for_each(&slow->tallies, tally)
		tally->cause.typical_ns = 0;
	map_for_each(&typical->tallies, tally) {
		struct hwclock_cause *like =
			hwclock_causes_find(slow, &tally->cause);

		if (!like && both_ways && tally->cause.ns) {
			int err = hwclock_causes_add(slow, &tally->cause, 0);

			if (err)
				return err;
			like = hwclock_causes_find(slow, &tally->cause);
			like->ns = like->via_ns = 0;
		}
		if (like)
			like->typical_ns = tally->cause.ns;
	}
	return 0;
}

static int list_differences(const struct comparison *comparison,
			    struct causes *slow, const struct causes *typical,
			    struct hwclock_cause ***list, size_t *count)
{
	int err = set_differences(slow, typical, comparison->has_baseline);

	if (err)
		return err;
	return hwclock_causes_list(
		slow, comparison->has_baseline ? BY_CHANGE : BY_EXCESS, list,
		count);
}

int hwclock_compare(struct comparison *comparison, struct subject *subjects,
		    size_t count)
{
	struct hwclock_comparison *shown = &comparison->shown;
	struct subject *slow = &comparison->slow.sum;
	const struct subject *typical = &comparison->typical.sum;
	int err = finish_mean(&comparison->typical, &shown->nr_typical,
			      &shown->typical_ns);

	for (size_t i = 0; !err && i < count; i++) {
		if (subjects[i].shown.mark->name == shown->name)
			err = add_subject(comparison, &subjects[i]);
	}
	if (!err)
		err = finish_mean(&comparison->slow, &shown->nr_slow,
				  &shown->slow_ns);
	if (!err)
		err = list_differences(comparison, &slow->own.causes,
				       &typical->own.causes, &shown->causes,
				       &shown->nr_causes);
	if (err)
		return err;
	return list_differences(comparison, &slow->path.causes,
				&typical->path.causes, &shown->path,
				&shown->nr_steps);
}

void hwclock_comparison_free(struct comparison *comparison)
{
	hwclock_subject_free(&comparison->slow.sum);
	hwclock_subject_free(&comparison->typical.sum);
	free(comparison->shown.causes);
	free(comparison->shown.path);
}
