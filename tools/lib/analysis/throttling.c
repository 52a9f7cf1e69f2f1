// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/quota-rises.h"
#include "analysis/throttling.h"

/* From when the first of a cgroup's threads waited for one CPU, up to one release. */
struct window {
	uint64_t start, end;
	uint64_t last_end; /* of those waits, which go on after the release */
	uint64_t sure_start,
		sure_end; /* the part that was certainly throttled */
	uint32_t release; /* its index */
	int32_t cpu; /* or -1 */
};

/* What is known of one cgroup on one CPU. */
struct cpu_windows {
	struct window *list; /* by their release, and in the end by their start */
	size_t count, capacity;
};

struct cgroup {
	uint32_t number;
	struct quota_rises rises;
	struct map cpus;
};

static int find_cgroups(struct throttling *throttling)
{
	const struct hwclock_recording *recording =
		throttling->schedule->recording;
	const struct rises *all = &recording->noted.throttling;

	for (size_t first = 0, end = 0; first < all->count; first = end) {
		uint32_t number = all->list[first].owner;
		struct cgroup *cgroup =
			map_get(&throttling->cgroups, number, struct cgroup);
		int err;

		if (!cgroup)
			return HWCLOCK_ESYS;
		while (end < all->count && all->list[end].owner == number)
			end++;
		cgroup->number = number;
		err = hwclock_find_releases(&cgroup->rises, recording,
					    all->list + first, end - first);
		if (err)
			return err;
		if (cgroup->rises.nr_releases)
			continue;
		hwclock_quota_rises_free(&cgroup->rises);
		hwclock_map_remove(&throttling->cgroups, cgroup);
	}
	return 0;
}

/* Waits come in order of their ends, so the window is nearly always among the last. */
static struct window *window_of(struct cgroup *cgroup, int32_t cpu,
				uint32_t release)
{
	struct cpu_windows *windows =
		map_get(&cgroup->cpus, cpu, struct cpu_windows);
	size_t at = windows ? windows->count : 0;

	while (at && windows->list[at - 1].release > release)
		at--;
	if (at && windows->list[at - 1].release == release)
		return &windows->list[at - 1];
	if (!windows ||
	    hwclock_grow(&windows->list, &windows->capacity, windows->count + 1,
			 sizeof(*windows->list)))
		return NULL;
	memmove(windows->list + at + 1, windows->list + at,
		(windows->count++ - at) * sizeof(*windows->list));
	windows->list[at] = (struct window){ .start = UINT64_MAX,
					     .release = release,
					     .cpu = cpu };
	return &windows->list[at];
}

static int add_wait(struct cgroup *cgroup, const struct hwclock_interval *wait)
{
	const struct quota_rises *rises = &cgroup->rises;
	size_t i = last_at_most(rises->releases, rises->nr_releases,
				sizeof(*rises->releases), wait->start);

	for (;
	     i < rises->nr_releases && rises->releases[i].earliest <= wait->end;
	     i++) {
		const struct release *release = &rises->releases[i];
		struct window *window;

		if (release->latest <= wait->start)
			continue;
		window = window_of(cgroup, wait->queue_cpu, i);
		if (!window)
			return HWCLOCK_ESYS;
		window->start = min_u64(window->start, wait->start);
		window->last_end = max_u64(window->last_end, wait->end);
		window->end = min_u64(window->last_end, release->latest);
	}
	return 0;
}

/* The cgroups with any releases that @thread is under. Gives how many. */
static size_t cgroups_of(const struct throttling *throttling,
			 const struct hwclock_thread *thread, uint64_t time,
			 struct cgroup *cgroups[NOTE_MAX_QUOTAS])
{
	const uint32_t *numbers = hwclock_quotas_of(
		&throttling->schedule->recording->noted, thread, time);
	size_t count = 0;

	for (size_t i = 0; numbers && i < NOTE_MAX_QUOTAS && numbers[i]; i++) {
		cgroups[count] = map_find(&throttling->cgroups, numbers[i]);
		count += cgroups[count] != NULL;
	}
	return count;
}

static int add_interval(void *throttling,
			const struct hwclock_interval *interval)
{
	struct cgroup *cgroups[NOTE_MAX_QUOTAS];
	size_t count;
	int err = 0;

	if (interval->state != HWCLOCK_STATE_PREEMPTED &&
	    interval->state != HWCLOCK_STATE_WOKEN)
		return 0;
	count = cgroups_of(throttling, interval->thread, interval->end,
			   cgroups);
	for (size_t i = 0; !err && i < count; i++)
		err = add_wait(cgroups[i], interval);
	return err;
}

static bool is_member(const struct throttling *throttling,
		      const struct cgroup *cgroup, const struct turn *turn)
{
	struct cgroup *cgroups[NOTE_MAX_QUOTAS];
	size_t count =
		cgroups_of(throttling, turn->thread, turn->start, cgroups);

	while (count--) {
		if (cgroups[count] == cgroup)
			return true;
	}
	return false;
}

/*
 * Use who had the CPU. The cgroup was not throttled while one of its threads
 * ran. It was once the scheduler chose to idle rather than run one of them.
 */
static void read_turns(const struct throttling *throttling,
		       const struct cgroup *cgroup, struct window *window)
{
	const struct release *release =
		&cgroup->rises.releases[window->release];
	const struct quota_rise *rise = &cgroup->rises.list[release->rise];
	const struct turn *turn;

	window->sure_start = window->sure_end =
		min_u64(window->end, release->earliest);
	for (uint64_t time = window->sure_end;
	     window->cpu >= 0 &&
	     (turn = schedule_turn(throttling->schedule, window->cpu, time)) &&
	     turn->end > window->start;
	     time = turn->start) {
		/* A CPU that was idle already takes a moment to notice a wake-up. */
		if (!turn->thread && (turn->start >= window->start ||
				      turn->end >= window->sure_end))
			window->sure_start =
				max_u64(turn->start, window->start);
		if (turn->thread && !rise->deferred &&
		    is_member(throttling, cgroup, turn)) {
			window->start = min_u64(turn->end, window->end);
			break;
		}
	}
	if (window->sure_end - window->sure_start > rise->throttled)
		window->sure_start = window->sure_end - rise->throttled;
}

/* Add the windows of one CPU to the waits of their rises. */
static void measure(const struct throttling *throttling, struct cgroup *cgroup,
		    struct cpu_windows *windows)
{
	const struct release *releases = cgroup->rises.releases;

	for (size_t i = 0; i < windows->count; i++) {
		struct window *window = &windows->list[i];
		uint32_t index = releases[window->release].rise;
		struct quota_rise *rise = &cgroup->rises.list[index];
		const struct window *before = i ? window - 1 : NULL;
		bool last = i + 1 == windows->count ||
			    releases[window[1].release].rise != index;

		/* One wait can last through several releases. */
		if (before && releases[before->release].rise == index)
			window->start =
				min_u64(max_u64(window->start, before->end),
					window->end);
		read_turns(throttling, cgroup, window);
		rise->unmatched |= window->cpu < 0;
		rise->waited += window->end - window->start;
		if (last)
			rise->waited_on +=
				min_u64(window->last_end, rise->time) -
				window->end;
	}
}

/*
 * How much of the waits may not have been throttled. If the counter has more than
 * they can hold, some waits are unseen, and those may as well be longer still.
 */
static uint64_t doubt_of(const struct quota_rise *rise)
{
	uint64_t most = rise->waited + rise->waited_on;

	if (rise->waited > rise->throttled)
		return rise->waited - rise->throttled;
	return rise->throttled - min_u64(rise->throttled, most);
}

static void settle(const struct cgroup *cgroup, struct window *window)
{
	const struct release *release =
		&cgroup->rises.releases[window->release];
	const struct quota_rise *rise = &cgroup->rises.list[release->rise];
	uint64_t doubt = doubt_of(rise), start, end;

	if (rise->unmatched || doubt >= window->end - window->start)
		return;
	start = window->start + doubt;
	end = max_u64(window->sure_end, window->end - doubt);
	if (start >= end)
		return;
	if (window->sure_start < window->sure_end)
		start = min_u64(start, window->sure_start);
	window->sure_start = start;
	window->sure_end = end;
}

/* Where a wait lasted through a rise, it is a later one that counts it. */
static void drop_covered(struct cpu_windows *windows)
{
	size_t count = 0;

	for (size_t i = 0; i < windows->count; i++) {
		struct window window = windows->list[i];

		while (count &&
		       windows->list[count - 1].start >= window.start) {
			const struct window *covered = &windows->list[--count];

			if (covered->sure_start < covered->sure_end &&
			    window.sure_start >= window.sure_end) {
				window.sure_start = covered->sure_start;
				window.sure_end = covered->sure_end;
			}
		}
		windows->list[count++] = window;
	}
	windows->count = count;
}

int hwclock_throttling_find(struct throttling *throttling,
			    struct schedule *schedule)
{
	struct cpu_windows *windows;
	struct cgroup *cgroup;
	int err;

	throttling->schedule = schedule;
	err = find_cgroups(throttling);
	if (!err && throttling->cgroups.count)
		err = hwclock_thread_intervals(schedule->recording,
					       add_interval, throttling);
	if (err)
		return err;
	map_for_each(&throttling->cgroups, cgroup) {
		map_for_each(&cgroup->cpus, windows)
			measure(throttling, cgroup, windows);
		map_for_each(&cgroup->cpus, windows) {
			for (size_t i = 0; i < windows->count; i++)
				settle(cgroup, &windows->list[i]);
			drop_covered(windows);
		}
	}
	return hwclock_schedule_error(schedule);
}

void hwclock_throttling_free(struct throttling *throttling)
{
	struct cpu_windows *windows;
	struct cgroup *cgroup;

	map_for_each(&throttling->cgroups, cgroup) {
		map_for_each(&cgroup->cpus, windows)
			free(windows->list);
		hwclock_map_free(&cgroup->cpus);
		hwclock_quota_rises_free(&cgroup->rises);
	}
	hwclock_map_free(&throttling->cgroups);
}

static enum throttle_verdict verdict_in(const struct cpu_windows *windows,
					uint64_t *start, uint64_t end)
{
	const struct window *window = &windows->list[last_at_most(
		windows->list, windows->count, sizeof(*window), end - 1)];
	enum throttle_verdict verdict = MAYBE_THROTTLED;
	uint64_t since = window->start;

	if (end <= window->start)
		return NOT_THROTTLED;
	if (end > window->end) {
		verdict = NOT_THROTTLED;
		since = window->end;
	} else if (end > window->sure_end) {
		since = max_u64(since, window->sure_end);
	} else if (end > window->sure_start) {
		verdict = THROTTLED;
		since = max_u64(since, window->sure_start);
	}
	*start = max_u64(*start, since);
	return verdict;
}

/* Where a thread's cgroup is not known, any refill in its wait may have been its own. */
static enum throttle_verdict
verdict_after_moves(struct schedule *schedule,
		    const struct hwclock_thread *thread, uint64_t *start,
		    uint64_t end)
{
	const struct noted *noted = &schedule->recording->noted;
	uint64_t since = hwclock_unplaced_since(noted, thread, end), refill;
	struct stored_interval wait;
	size_t last;

	if (since == end || !noted->nr_refills)
		return NOT_THROTTLED;
	wait = hwclock_schedule_interval(schedule, thread, end);
	last = last_at_most(noted->refills, noted->nr_refills,
			    sizeof(*noted->refills), wait.end);
	refill = noted->refills[last].time;
	if (refill <= max_u64(since, *start) || refill > wait.end)
		return NOT_THROTTLED;
	*start = end > refill ? refill : max_u64(since, *start);
	return end > refill ? NOT_THROTTLED : MAYBE_THROTTLED;
}

enum throttle_verdict hwclock_throttling_at(const struct throttling *throttling,
					    const struct hwclock_thread *thread,
					    int32_t cpu, uint64_t *start,
					    uint64_t end)
{
	enum throttle_verdict verdict =
		verdict_after_moves(throttling->schedule, thread, start, end);
	struct cgroup *cgroups[NOTE_MAX_QUOTAS];
	size_t count = cgroups_of(throttling, thread, end, cgroups);

	while (count--) {
		const struct cpu_windows *windows =
			map_find(&cgroups[count]->cpus, cpu);

		if (windows)
			verdict = max_u64(verdict,
					  verdict_in(windows, start, end));
	}
	return verdict;
}
