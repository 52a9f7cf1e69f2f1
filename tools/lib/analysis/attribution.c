// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/attribution.h"

/* A long path can go through a million spans, so the smallest causes lose their details. */
#define MAX_WHILE_ADDING 16384
#define KEPT_WHILE_ADDING 2048
#define KEPT_IN_THE_END 256

int hwclock_attribute_time(struct attribution *attribution,
			   struct hwclock_cause *cause,
			   const struct piece *piece, uint64_t time)
{
	cause->ns = time * piece->weight;
	cause->via_ns = cause->via ? cause->ns : 0;
	return hwclock_causes_add(&attribution->causes, cause, piece->end);
}

/* The pool for @time more of @cause. NULL after hwclock_fail(). */
static struct time_pool *pool_for(struct attribution *attribution,
				  const struct hwclock_cause *cause,
				  uint64_t time)
{
	struct hwclock_cause copy;

	return hwclock_time_pool(&attribution->running,
				 hwclock_causes_as_kept(&attribution->causes,
							cause, time, &copy));
}

static int add_stolen(struct running_time *running, struct time_pool *pool,
		      const struct piece *piece)
{
	const struct steal *steal = &running->waits->steal;
	uint64_t stolen;

	if (!steal->cpus.count ||
	    piece->interval->state != HWCLOCK_STATE_RUNNING)
		return 0;
	stolen = hwclock_stolen_time(steal, &pool->steal, piece->thread,
				     piece->interval->cpu, piece->start,
				     piece->end);
	if (!stolen)
		return 0;
	return hwclock_time_pool_add_measured(running, pool,
					      HWCLOCK_REASON_STOLEN, NULL,
					      stolen * piece->weight);
}

static int add_running(struct attribution *attribution,
		       const struct hwclock_cause *cause,
		       const struct piece *piece, bool none_stolen)
{
	struct time_pool *pool =
		pool_for(attribution, cause, piece->end - piece->start);

	if (!pool)
		return HWCLOCK_ESYS;
	if (!none_stolen) {
		int err = add_stolen(&attribution->running, pool, piece);

		if (err)
			return err;
	}
	return hwclock_time_pool_add_piece(&attribution->running, pool, piece);
}

/* @turn lies inside the wait @piece. This sets the competitor in @cause. */
static int add_turn(struct attribution *attribution,
		    struct hwclock_cause *cause, const struct piece *piece,
		    struct turn turn)
{
	struct running_time *running = &attribution->running;
	struct stored_interval interval = { .state = HWCLOCK_STATE_RUNNING };
	struct time_pool *pool;

	cause->by_thread = turn.thread;
	if (!turn.thread) {
		cause->by_name = "idle";
		return hwclock_attribute_time(attribution, cause, piece,
					      turn.end - turn.start);
	}
	cause->by_name = hwclock_thread_name(turn.thread, turn.end);
	interval.has_activity = thread_of(turn.thread)->sampled;
	pool = pool_for(attribution, cause, turn.end - turn.start);
	if (!pool)
		return HWCLOCK_ESYS;
	return hwclock_time_pool_add_piece(
		running, pool,
		&(struct piece){ turn.thread, turn.start, turn.end, &interval,
				 NULL, piece->weight });
}

/* Share a wait for a CPU out among those that had it. */
static int add_turns(struct attribution *attribution,
		     struct hwclock_cause *cause, const struct piece *piece)
{
	struct schedule *schedule = attribution->running.waits->schedule;
	uint64_t time = piece->end, rest = piece->end - piece->start;
	int32_t cpu = piece->interval->queue_cpu;
	const struct turn *found;

	while (attribution->flags & ATTRIBUTE_COMPETITORS && cpu >= 0 &&
	       time > piece->start &&
	       (found = schedule_turn(schedule, cpu, time)) &&
	       found->end > piece->start) {
		const struct turn turn = { max_u64(found->start, piece->start),
					   min_u64(found->end, time),
					   found->thread };
		int err = add_turn(attribution, cause, piece, turn);

		if (err)
			return err;
		rest -= turn.end - turn.start;
		time = turn.start;
	}
	cause->by_thread = NULL;
	cause->by_name = NULL;
	return hwclock_attribute_time(attribution, cause, piece, rest);
}

/* Whoever had the CPU is not to blame for time that a quota may have taken. */
static int add_runnable(struct attribution *attribution,
			struct hwclock_cause *cause, const struct piece *whole)
{
	const struct throttling *throttling =
		&attribution->running.waits->throttling;
	struct piece piece = *whole;
	int err = 0;

	for (; !err && piece.end > whole->start; piece.end = piece.start) {
		struct hwclock_cause part = *cause;
		enum throttle_verdict verdict;

		piece.start = whole->start;
		verdict = hwclock_throttling_at(throttling, piece.thread,
						piece.interval->queue_cpu,
						&piece.start, piece.end);
		if (verdict == NOT_THROTTLED) {
			err = add_turns(attribution, &part, &piece);
			continue;
		}
		part.reason = reason_by_verdict(verdict, part.reason);
		err = hwclock_attribute_time(attribution, &part, &piece,
					     piece.end - piece.start);
	}
	return err;
}

/* This changes @cause. */
static int add_own(struct attribution *attribution, struct hwclock_cause *cause,
		   const struct piece *piece, bool none_stolen)
{
	switch (cause->state) {
	case HWCLOCK_CAUSE_RUNNING:
		return add_running(attribution, cause, piece, none_stolen);
	case HWCLOCK_CAUSE_RUNNABLE:
		return add_runnable(attribution, cause, piece);
	default:
		return hwclock_attribute_time(attribution, cause, piece,
					      piece->end - piece->start);
	}
}

int hwclock_attribute_own(struct attribution *attribution,
			  const struct hwclock_cause *cause,
			  const struct piece *piece, bool none_stolen)
{
	struct hwclock_cause part = *cause;

	return add_own(attribution, &part, piece, none_stolen);
}

static int add_piece(struct attribution *attribution, const struct piece *piece,
		     const struct innermost_span *span)
{
	const struct stored_interval *interval = piece->interval;
	struct hwclock_cause cause = { .state = HWCLOCK_CAUSE_RUNNING };

	if (interval_is_wait(interval))
		hwclock_describe_wait(attribution->running.waits, piece->thread,
				      interval, &cause);
	else
		cause_set_thread(&cause, piece->thread, piece->end);
	cause.via = piece->via;
	cause.span = span->name;
	cause.id = span->id;
	if (attribution->diverter)
		return attribution->diverter->divert(attribution, &cause,
						     piece);
	return add_own(attribution, &cause, piece, false);
}

static int limit_memory(struct attribution *attribution)
{
	struct running_time *running = &attribution->running;

	/* A trace's windows point to the pools. */
	if (running->pools.count > MAX_WHILE_ADDING && !running->trace) {
		int err = hwclock_running_time_flush(running,
						     &attribution->causes);

		if (err)
			return err;
	}
	if (attribution->causes.tallies.count <= MAX_WHILE_ADDING ||
	    !(attribution->causes.detail & BY_THREAD))
		return 0;
	return hwclock_causes_trim(&attribution->causes, KEPT_WHILE_ADDING);
}

static int add_by_spans(struct attribution *attribution,
			const struct piece *whole)
{
	struct schedule *schedule = attribution->running.waits->schedule;
	struct piece piece = *whole;
	int err = 0;

	for (; !err && piece.end > whole->start; piece.end = piece.start) {
		struct innermost_span span = hwclock_schedule_span(
			schedule, piece.thread, piece.end);

		piece.start = max_u64(whole->start, span.start);
		err = add_piece(attribution, &piece, &span);
		if (!err)
			err = limit_memory(attribution);
	}
	return err;
}

int hwclock_attribute(void *context, const struct piece *piece)
{
	static const struct innermost_span none;
	struct attribution *attribution = context;
	int err;

	if (attribution->flags & ATTRIBUTE_SPANS)
		return add_by_spans(attribution, piece);
	err = add_piece(attribution, piece, &none);
	if (err)
		return err;
	return limit_memory(attribution);
}

int hwclock_attribute_unknown(struct attribution *attribution, uint64_t time)
{
	const struct hwclock_cause unknown = { .state = HWCLOCK_CAUSE_UNKNOWN,
					       .ns = time };

	return hwclock_causes_add(&attribution->causes, &unknown, 0);
}

int hwclock_attribution_finish(struct attribution *attribution, uint64_t ns)
{
	struct causes *causes = &attribution->causes;
	int err = hwclock_running_time_flush(&attribution->running, causes);

	if (!err && attribution->diverter)
		err = attribution->diverter->settle(attribution);
	if (!err && !causes->sum)
		err = hwclock_attribute_unknown(attribution, ns);
	if (!err && causes->detail & BY_WAY)
		err = hwclock_causes_regroup(causes, causes->detail & ~BY_WAY);
	if (!err && causes->detail & BY_THREAD)
		err = hwclock_causes_trim(causes, KEPT_IN_THE_END);
	if (err)
		return err;
	hwclock_causes_scale(causes, ns);
	return 0;
}

void hwclock_attribution_free(struct attribution *attribution)
{
	if (attribution->diverter)
		attribution->diverter->free(attribution);
	hwclock_causes_free(&attribution->causes);
	hwclock_running_time_free(&attribution->running);
}
