// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * The kernel does not say whose quota a timer refills. A cgroup's own is the one
 * that fires whenever its count of periods rises. Timers that fit that equally
 * well all count as its own.
 */
#include <stdlib.h>

#include "analysis/quota-rises.h"

struct candidate {
	size_t hits;
	const struct rise *last_hit;
};

struct finder {
	struct quota_rises *rises;
	const struct hwclock_recording *recording;
	struct map timers; /* struct candidate */
	size_t most_hits;
};

static const struct refill *first_refill(const struct noted *noted,
					 uint64_t after)
{
	size_t i = last_at_most(noted->refills, noted->nr_refills,
				sizeof(*noted->refills), after);

	return noted->refills + i + (noted->refills[i].time <= after);
}

/* The refills between the two readings of @rise. */
#define for_each_refill(refill, noted, rise)                                   \
	for (const struct refill *(refill) =                                   \
		     (noted)->nr_refills ? first_refill(noted, (rise)->from) : \
					   NULL;                               \
	     (refill) && (refill) < (noted)->refills + (noted)->nr_refills &&  \
	     (refill)->time <= (rise)->time;                                   \
	     (refill)++)

static int count_hits(struct finder *finder, const struct rise *rise)
{
	for_each_refill(refill, &finder->recording->noted, rise)
	{
		struct candidate *timer;

		if (refill->is_slack || !rise->periods)
			continue;
		timer = map_get(&finder->timers, refill->timer,
				struct candidate);
		if (!timer)
			return HWCLOCK_ESYS;
		timer->hits += timer->last_hit != rise;
		timer->last_hit = rise;
		finder->most_hits = max_u64(finder->most_hits, timer->hits);
	}
	return 0;
}

/* Add one to the last rise. */
static int add_release(struct quota_rises *rises, uint64_t earliest,
		       uint64_t latest)
{
	int err = hwclock_grow(&rises->releases, &rises->releases_capacity,
			       rises->nr_releases + 1,
			       sizeof(*rises->releases));

	if (!err)
		rises->releases[rises->nr_releases++] =
			(struct release){ earliest, latest, rises->count - 1 };
	return err;
}

static int add_rise(struct quota_rises *rises, struct quota_rise rise)
{
	int err = hwclock_grow(&rises->list, &rises->capacity, rises->count + 1,
			       sizeof(rise));

	if (!err)
		rises->list[rises->count++] = rise;
	return err;
}

/* Sets *@has_period if one of them is the cgroup's period timer. */
static int add_timers(struct finder *finder, const struct rise *noted,
		      bool *has_period)
{
	for_each_refill(refill, &finder->recording->noted, noted)
	{
		const struct candidate *timer =
			map_find(&finder->timers, refill->timer);
		bool is_own = noted->periods && timer &&
			      timer->hits == finder->most_hits;
		int err = 0;

		if (is_own || refill->is_slack)
			err = add_release(finder->rises, refill->time,
					  refill->time);
		if (err)
			return err;
		*has_period |= is_own;
	}
	return 0;
}

static int take_rise(struct finder *finder, const struct rise *noted)
{
	struct quota_rises *rises = finder->rises;
	const struct losses *losses = &finder->recording->losses;
	size_t before = rises->nr_releases;
	bool has_period = false;
	struct quota_rise *rise;
	int err;

	err = add_rise(rises,
		       (struct quota_rise){
			       .time = noted->time,
			       .throttled = noted->amount,
			       .unmatched = noted->flags & NOTE_UNMATCHED,
			       .deferred = noted->flags & NOTE_DEFERRED });
	if (!err)
		err = add_timers(finder, noted, &has_period);
	if (err)
		return err;
	rise = &rises->list[rises->count - 1];
	rise->unmatched |= hwclock_losses_first(losses, LOSS_ANY_CPU,
						noted->from,
						noted->time) < noted->time;
	if (has_period || (!noted->periods && rises->nr_releases > before))
		return 0;
	/* Other CPUs add their time a moment after the timer, and a reading can come between. */
	if (!noted->periods && rises->count > 1 &&
	    rise[-1].time >= noted->from) {
		rise[-1].time = rise->time;
		rise[-1].throttled += rise->throttled;
		rise[-1].unmatched |= rise->unmatched;
		rises->count--;
		return 0;
	}
	rises->nr_releases = before;
	rise->unmatched |= noted->periods > 1;
	return add_release(rises, noted->from, noted->time);
}

/* What is throttled when the recording stops, or a save ends, is never counted. */
static int add_stops(struct finder *finder, uint64_t from, uint64_t until)
{
	const struct hwclock_recording *recording = finder->recording;
	uint64_t stop =
		hwclock_losses_first(&recording->losses, LOSS_ANY_CPU, from,
				     min_u64(until, recording->last_time));
	int err;

	if (stop >= until)
		return 0;
	err = add_rise(finder->rises,
		       (struct quota_rise){ .time = stop, .unmatched = true });
	if (err)
		return err;
	return add_release(finder->rises, stop, stop);
}

int hwclock_find_releases(struct quota_rises *rises,
			  const struct hwclock_recording *recording,
			  const struct rise *noted, size_t count)
{
	struct finder finder = { .rises = rises, .recording = recording };
	const struct rise *end = noted + count;
	int err = 0;

	for (const struct rise *rise = noted; !err && rise < end; rise++)
		err = count_hits(&finder, rise);
	for (const struct rise *rise = noted; !err && rise < end; rise++) {
		if (rise->amount)
			err = take_rise(&finder, rise);
		if (!err)
			err = add_stops(&finder, rise->time,
					rise + 1 < end ? rise[1].from :
							 UINT64_MAX);
	}
	hwclock_map_free(&finder.timers);
	return err;
}

void hwclock_quota_rises_free(struct quota_rises *rises)
{
	free(rises->list);
	free(rises->releases);
}
