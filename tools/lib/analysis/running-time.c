// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/calls.h"
#include "analysis/running-time.h"
#include "pt/clock.h"

/* With fewer samples than its time calls for, the rest of a pool has no known function. */
#define MAX_PERIODS_PER_SAMPLE 2
/* The kernel's timer fires no more often, whatever period its samples claim. */
#define MIN_TIMER_PERIOD_NS 10000

struct share_key {
	struct time_pool *pool;
	const void *what; /* a known stack or a name; or NULL */
	uint32_t kind, reason;
};

/* What a window of the trace stands for. */
struct trace_tag {
	struct running_time *running;
	struct time_pool *pool;
	uint64_t weight;
};

static int add_share(struct running_time *running, struct share_key key,
		     uint64_t weight)
{
	uint64_t *sum = map_get(&running->shares, key, uint64_t);

	if (!sum)
		return HWCLOCK_ESYS;
	*sum += weight;
	key.pool->kinds[key.kind].weight += weight;
	return 0;
}

static struct time_pool *find_pool(struct running_time *running,
				   const struct hwclock_cause *cause)
{
	size_t known = running->pools.count;
	struct time_pool *pool;
	struct cause_key key;

	hwclock_cause_key(&key, cause, BY_THREAD);
	/* A pool keeps the first cause as it is, so nothing of that may differ. */
	key.place = (uintptr_t)cause->stack;
	key.way = cause->via ? way_of(cause->via) : NULL;
	pool = map_get(&running->pools, key, struct time_pool);
	if (running->pools.count > known && pool)
		pool->cause = *cause;
	return pool;
}

struct time_pool *hwclock_time_pool(struct running_time *running,
				    const struct hwclock_cause *cause)
{
	void **pool = hwclock_recent_sum(&running->recent, cause);

	if (pool && !*pool)
		*pool = find_pool(running, cause);
	return pool ? *pool : NULL;
}

int hwclock_time_pool_add_measured(struct running_time *running,
				   struct time_pool *pool,
				   enum hwclock_reason reason, const char *name,
				   uint64_t time)
{
	return add_share(
		running,
		(struct share_key){ pool, name, SHARE_MEASURED, reason }, time);
}

static int add_activity(struct running_time *running, struct time_pool *pool,
			const struct piece *piece,
			const struct activity *activity)
{
	struct share_key key = { .pool = pool, .kind = SHARE_SAMPLED };

	if (!activity->reason) {
		key.what = hwclock_sample_stack(running->waits->stacks,
						activity->stack,
						activity->start);
		return add_share(running, key,
				 activity->period * piece->weight);
	}
	if (pool->cause.state != HWCLOCK_CAUSE_RUNNING)
		return 0;
	return hwclock_time_pool_add_measured(
		running, pool, activity->reason, activity->name,
		piece->weight * overlap_u64(activity->start, activity->end,
					    piece->start, piece->end));
}

static int add_window(struct running_time *running, struct time_pool *pool,
		      const struct piece *piece)
{
	const struct hwclock_timebase *time =
		running->waits->schedule->recording->time;
	const struct trace_tag key = { running, pool, piece->weight };
	struct trace_tag *tag = map_get(&running->tags, key, struct trace_tag);

	if (!tag)
		return HWCLOCK_ESYS;
	*tag = key;
	return hwclock_windows_add(
		running->trace, piece->thread,
		(struct window){
			.start = hwclock_unwrap_time(time, piece->start),
			.end = hwclock_unwrap_time(time, piece->end),
			.tag = tag });
}

int hwclock_time_pool_add_piece(struct running_time *running,
				struct time_pool *pool,
				const struct piece *piece)
{
	struct schedule *schedule = running->waits->schedule;
	const struct stored_interval *interval = piece->interval;
	uint64_t time = (piece->end - piece->start) * piece->weight;
	const struct activity *activity;
	int err = 0;

	if (running->trace && pool->cause.state == HWCLOCK_CAUSE_RUNNING)
		err = add_window(running, pool, piece);
	if (interval->state != HWCLOCK_STATE_RUNNING) {
		pool->unknown += time;
		return err;
	}
	pool->time += time;
	pool->unsampled +=
		piece->weight * overlap_u64(0, schedule->sampled_since,
					    piece->start, piece->end);
	if (!interval->has_activity)
		return err;
	for (time = piece->end;
	     !err &&
	     (activity = schedule_activity(schedule, piece->thread, time)) &&
	     activity->end >= piece->start;
	     time = activity->start)
		err = add_activity(running, pool, piece, activity);
	return err;
}

bool hwclock_has_calls(const struct hwclock_recording *recording)
{
	return recording->nr_queues && recording->info.has_ns &&
	       !recording->setup.found.no_branches;
}

static int add_traced(void *context, void *window_tag,
		      const struct hwclock_function *const *functions,
		      size_t depth, const struct hwclock_costs *self)
{
	struct sample_stacks *stacks = context;
	const struct trace_tag *tag = window_tag;
	const struct known_stack *stack =
		hwclock_know_stack(&stacks->known, functions, depth);

	if (!stack)
		return HWCLOCK_ESYS;
	return add_share(tag->running,
			 (struct share_key){ tag->pool, stack, SHARE_TRACED,
					     0 },
			 self->ticks * tag->weight);
}

int hwclock_read_trace(struct waits *waits, const struct filter *selected,
		       struct windows *trace)
{
	const struct hwclock_recording *recording = waits->schedule->recording;
	struct call_sink sink = { .stack = add_traced,
				  .context = waits->stacks };
	/* A path leads into any thread, on any CPU. */
	const struct hwclock_selection selection = {
		.sz = sizeof(selection),
		.index = selected->selection.index,
		.symbols = selected->selection.symbols,
	};
	struct window_list *list;
	struct filter filter;
	uint64_t last = 0;
	int err = hwclock_filter_init(&filter, recording, &selection);

	if (err)
		return err;
	hwclock_windows_finish(trace, false);
	map_for_each(&trace->threads, list) {
		for (size_t i = 0; i < list->count; i++)
			last = max_u64(last, list->items[i].end);
	}
	return hwclock_follow_calls(recording, &filter, trace, last, &sink,
				    &(struct call_counts){});
}

/* The time that @pool's samples can account for. */
static uint64_t sampled_time(const struct schedule *schedule,
			     const struct time_pool *pool)
{
	uint64_t periods = pool->kinds[SHARE_SAMPLED].weight;

	if (schedule->sample_clock == SAMPLES_OF_CYCLES)
		return periods ? UINT64_MAX : 0;
	periods = recording_length_of_ns(schedule->recording, periods);
	if (schedule->sample_clock == SAMPLES_OF_ALL_TIME)
		return pt_scale(periods, MAX_PERIODS_PER_SAMPLE, 1);
	return periods;
}

/* Give time to the trace's shares. It shows a thread running even where no switch does. */
static enum hwclock_reason divide_by_trace(const struct schedule *schedule,
					   struct time_pool *pool)
{
	const struct hwclock_recording *recording = schedule->recording;
	const struct hwclock_evsel *evsel = recording->file->pt_evsel;
	uint64_t traced = pool->kinds[SHARE_TRACED].weight;

	if (!hwclock_timebase_is_raw(recording->time))
		traced = hwclock_recording_duration_ns(recording, traced);
	traced = min_u64(traced, pool->time + pool->unknown);
	pool->kinds[SHARE_TRACED].time = traced;
	pool->unknown -= traced - min_u64(traced, pool->time);
	pool->time -= min_u64(traced, pool->time);
	return evsel && evsel->attr.exclude_kernel ?
		       HWCLOCK_REASON_UNSEEN_KERNEL :
		       HWCLOCK_REASON_UNKNOWN;
}

/* Whether the time that is left in @pool would have had samples, had it been in user code. */
static bool is_in_kernel(const struct schedule *schedule,
			 const struct time_pool *pool)
{
	const struct hwclock_recording *recording = schedule->recording;

	if (schedule->sample_clock != SAMPLES_OF_USER_TIME ||
	    schedule->sample_period < MIN_TIMER_PERIOD_NS ||
	    recording->file->counts[PERF_RECORD_THROTTLE] ||
	    recording->may_pause ||
	    pool->cause.state != HWCLOCK_CAUSE_RUNNING || !pool->cause.thread ||
	    pool->cause.not_followed)
		return false;
	/* Samples can be off by a period at each end. */
	return pool->time >
	       2 * recording_length_of_ns(recording, schedule->sample_period);
}

/*
 * Give time to @pool's shares, and take its unsampled time out. Gives the reason of the
 * time that is left in it.
 */
static enum hwclock_reason divide(const struct schedule *schedule,
				  struct time_pool *pool)
{
	uint64_t measured, sampled;

	if (pool->kinds[SHARE_TRACED].weight) {
		pool->unsampled = 0;
		return divide_by_trace(schedule, pool);
	}
	measured = min_u64(pool->kinds[SHARE_MEASURED].weight, pool->time);
	pool->unsampled = min_u64(pool->unsampled, pool->time - measured);
	pool->time -= measured + pool->unsampled;
	sampled = min_u64(sampled_time(schedule, pool), pool->time);
	pool->time -= sampled;
	pool->kinds[SHARE_MEASURED].time = measured;
	pool->kinds[SHARE_SAMPLED].time = sampled;
	if (is_in_kernel(schedule, pool))
		return HWCLOCK_REASON_UNSEEN_KERNEL;
	return pool->cause.reason;
}

static int add_time(struct causes *causes, struct hwclock_cause *cause,
		    uint64_t time)
{
	cause->ns = time;
	cause->via_ns = cause->via ? time : 0;
	return hwclock_causes_add(causes, cause, 0);
}

static int flush_pool(const struct schedule *schedule, struct time_pool *pool,
		      struct causes *causes)
{
	struct hwclock_cause rest = pool->cause;
	int err;

	rest.reason = divide(schedule, pool);
	err = add_time(causes, &rest, pool->time);
	rest.reason = pool->cause.reason;
	err = err ?: add_time(causes, &rest, pool->unsampled);
	if (err)
		return err;
	rest.state = HWCLOCK_CAUSE_UNKNOWN;
	rest.reason = HWCLOCK_REASON_UNKNOWN;
	return add_time(causes, &rest, pool->unknown);
}

static int flush_share(const struct share_key *key, uint64_t weight,
		       struct causes *causes)
{
	typeof(key->pool->kinds[0]) *kind = &key->pool->kinds[key->kind];
	struct hwclock_cause cause = key->pool->cause;
	const struct known_stack *stack = key->what;
	uint64_t before = kind->time_done;

	if (!weight)
		return 0;
	kind->weight_done += weight;
	kind->time_done = pt_scale(kind->weight_done, kind->time, kind->weight);
	if (key->kind == SHARE_MEASURED) {
		cause.reason = key->reason;
		cause.by_name = key->what;
	} else if (stack && cause.state == HWCLOCK_CAUSE_RUNNABLE) {
		cause.by_stack = &stack->to_program.stack;
	} else if (stack) {
		cause.reason = stack->running;
		cause.estimated = key->kind == SHARE_SAMPLED;
		cause_set_stack(&cause,
				cause.reason == HWCLOCK_REASON_COMPUTING ?
					&stack->to_user :
					&stack->to_program);
	}
	return add_time(causes, &cause, kind->time_done - before);
}

int hwclock_running_time_flush(struct running_time *running,
			       struct causes *causes)
{
	struct time_pool *pool;
	const uint64_t *weight;
	int err = 0;

	map_for_each(&running->pools, pool) {
		if (!err)
			err = flush_pool(running->waits->schedule, pool,
					 causes);
	}
	map_for_each(&running->shares, weight) {
		if (!err)
			err = flush_share(hwclock_map_key(weight), *weight,
					  causes);
	}
	hwclock_running_time_free(running);
	return err;
}

void hwclock_running_time_free(struct running_time *running)
{
	hwclock_map_free(&running->pools);
	hwclock_map_free(&running->shares);
	hwclock_map_free(&running->tags);
	free(running->recent.slots);
	running->recent.slots = NULL;
}
