/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The stored schedule: what each thread and each CPU did, searchable by time.
 * Causes, critical paths and the report of spans are all queries on it.
 *
 * Times are on the file's clock. A search for @time finds what was true just
 * before it, so a caller goes back through time by searching for each start.
 */
#ifndef HWCLOCK_ANALYSIS_SCHEDULE_H
#define HWCLOCK_ANALYSIS_SCHEDULE_H

#include "analysis/innermost-spans.h"
#include "analysis/thread-intervals.h"
#include "perf-hwclock/explain.h"

/* A struct thread_interval, packed. */
struct stored_interval {
	uint64_t start, end;
	uint64_t left_stack : 48;
	uint64_t state : 4, source : 4;
	uint64_t stopped : 1;
	uint64_t wakes : 1; /* the thread woke or started another in it */
	uint64_t has_activity : 1;
	uint64_t unused : 4;
	uint64_t unborn : 1; /* blocked until its parent, as the waker, forked it */
	uint64_t woken_stack : 48;
	int64_t cpu : 16;
	uint32_t on_cpu; /* that thread's index plus one, or 0 */
	int16_t next_cpu;
	union {
		int16_t queue_cpu; /* of a runnable thread */
		int16_t waker_cpu; /* of a block */
	};
};

static inline bool interval_is_wait(const struct stored_interval *interval)
{
	return interval->state >= HWCLOCK_STATE_PREEMPTED && !interval->unborn;
}

/* Who had a CPU. */
struct turn {
	uint64_t start, end;
	const struct hwclock_thread *thread; /* NULL for the idle task */
};

/* What is known of a running thread: a sample, or an interrupt that it handled. */
struct activity {
	uint64_t start, end; /* equal for a sample */
	union {
		hwclock_record_t stack;
		const char *name;
	};
	uint64_t period : 56;
	uint64_t reason : 8; /* of an interrupt; 0 for a sample */
};

/* How far the samples of an event measure time. */
enum sample_clock {
	SAMPLES_ARE_NOT_TIME,
	SAMPLES_OF_CYCLES, /* in all code, so they give shares of the running time */
	SAMPLES_OF_ALL_TIME,
	SAMPLES_OF_USER_TIME,
	SAMPLES_OF_KERNEL_TIME,
};

struct schedule {
	const struct hwclock_recording *recording;
	struct lanes intervals, activities, spans; /* by the thread's index */
	struct lanes turns; /* by the CPU */
	uint64_t (*states)
		[HWCLOCK_STATES_MAX]; /* each thread's time in each, in all */
	int32_t sampled_event; /* or -1 */
	enum sample_clock sample_clock;
	uint64_t sample_period; /* the longest */
	uint64_t sampled_since; /* from when that event is known to have been on */
	/* The only thread that has samples, if there is but one. */
	const struct hwclock_thread *only_sampled;
};

/*
 * Without @details, it has only the threads' intervals. @marks may be NULL. Free
 * @schedule after a failure too.
 */
int hwclock_schedule_build(struct schedule *schedule,
			   const struct hwclock_recording *recording,
			   const struct hwclock_marks *marks, bool details);
void hwclock_schedule_free(struct schedule *schedule);
/* A search that fails finds nothing. This gives the first such failure. */
int hwclock_schedule_error(const struct schedule *schedule);

/* Where nothing is stored, the interval's state is unknown. @time is not 0. */
struct stored_interval
hwclock_schedule_interval(struct schedule *schedule,
			  const struct hwclock_thread *thread, uint64_t time);
/* Add @thread's time from @start to @end to @times, by state. */
void hwclock_schedule_states(struct schedule *schedule,
			     const struct hwclock_thread *thread,
			     uint64_t start, uint64_t end,
			     uint64_t times[HWCLOCK_STATES_MAX]);
/* Its name is NULL, and its start may be 0, where the thread was in no span. */
struct innermost_span hwclock_schedule_span(struct schedule *schedule,
					    const struct hwclock_thread *thread,
					    uint64_t time);

/*
 * The thread of a span that ended at @time; the span can have begun before that was forked.
 * One that names no thread is of the only one, if there is but one. May give NULL.
 */
const struct hwclock_thread *
hwclock_schedule_thread_of(const struct schedule *schedule, int32_t tid,
			   uint64_t time);

static inline bool schedule_has_thread(struct schedule *schedule,
				       const struct hwclock_thread *thread)
{
	return hwclock_lanes_before(&schedule->intervals, thread->index,
				    UINT64_MAX);
}

/* These give the last that starts before @time, or NULL. It lasts until the next such search. */
static inline const struct turn *schedule_turn(struct schedule *schedule,
					       int32_t cpu, uint64_t time)
{
	return hwclock_lanes_before(&schedule->turns, cpu, time);
}

static inline const struct activity *
schedule_activity(struct schedule *schedule,
		  const struct hwclock_thread *thread, uint64_t time)
{
	return hwclock_lanes_before(&schedule->activities, thread->index, time);
}

#endif /* HWCLOCK_ANALYSIS_SCHEDULE_H */
