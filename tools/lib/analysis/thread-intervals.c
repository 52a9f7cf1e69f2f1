// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * A record starts a state, and the thread's next one ends it. The time between
 * them counts only if the two fit together and no record can be missing there.
 */
#include <stdlib.h>

#include "analysis/thread-intervals.h"
#include "perfdata/sample-reader.h"

struct progress {
	const struct hwclock_thread *thread; /* NULL until a record of its own */
	enum hwclock_state state;
	int32_t cpu;
	uint64_t since;
	uint64_t seen; /* the time of its last record */
	uint64_t left_at; /* the position of its last switch-out */
	bool exited;
	hwclock_record_t
		left; /* its sample of sched:sched_switch, if it is leaving or has left */
};

struct sweep {
	const struct hwclock_recording *recording;
	struct progress *threads; /* by their index */
	struct progress **cpus; /* the last that began to run on each */
	size_t nr_cpus;
	const struct thread_visitor *visitor;
	const struct entry *wakeup; /* while it ends a block */
	enum hwclock_state next_state; /* while a switch ends an interval */
	uint64_t switch_time;
};

static bool is_waiting(const struct progress *at)
{
	return at->state >= HWCLOCK_STATE_PREEMPTED;
}

/* End the present state at @time. What follows is unknown until it is set. */
static int advance(struct sweep *sweep, struct progress *at, uint64_t time,
		   int32_t next_cpu)
{
	const struct entry *wakeup = sweep->wakeup;
	struct hwclock_interval interval = {
		.thread = at->thread,
		.state = at->state,
		.start = at->since,
		.end = time,
		.cpu = at->cpu,
		.next_cpu = next_cpu,
		.left = is_waiting(at) ? at->left : 0,
		.waker_cpu = -1,
		.next_state = time == sweep->switch_time ?
				      sweep->next_state :
				      HWCLOCK_STATE_UNKNOWN,
	};

	if (wakeup && wakeup->time == time &&
	    at->state == HWCLOCK_STATE_BLOCKED) {
		interval.woken = record_at(wakeup->pos);
		interval.woken_by_interrupt = wakeup->wakeup.in_interrupt;
		interval.waker_cpu = wakeup->cpu;
		if (!interval.woken_by_interrupt)
			interval.waker = hwclock_machine_thread(
				&sweep->recording->machine, wakeup->task, time);
	}
	at->state = HWCLOCK_STATE_UNKNOWN;
	at->cpu = -1;
	if (time <= at->since)
		return 0;
	at->since = time;
	return sweep->visitor->interval(sweep->visitor->context, &interval);
}

/* Up to when, at most @time, a switch of this thread would have been recorded. */
static uint64_t watched_until(const struct sweep *sweep,
			      const struct progress *at, uint64_t time)
{
	const struct hwclock_recording *recording = sweep->recording;
	const struct switch_coverage *switches = &recording->switches;

	if (at->state == HWCLOCK_STATE_RUNNING)
		return hwclock_losses_first(&recording->losses, at->cpu,
					    at->seen, time);
	if (!switches->every_cpu || !switches->arrivals)
		return at->since;
	return hwclock_losses_first(&recording->losses, LOSS_ANY_CPU, at->since,
				    time);
}

/* The thread did not stay as it was, and no record says when that changed. */
static int lose_track(struct sweep *sweep, struct progress *at)
{
	return advance(
		sweep, at,
		at->state == HWCLOCK_STATE_RUNNING ? at->seen : at->since, -1);
}

/* Bring the thread up to @time. @fits: its state is what a record there implies. */
static int settle(struct sweep *sweep, struct progress *at, uint64_t time,
		  int32_t cpu, bool fits)
{
	uint64_t until = fits ? watched_until(sweep, at, time) : 0;
	int err = 0;

	if (at->state != HWCLOCK_STATE_UNKNOWN)
		err = fits ? advance(sweep, at, until,
				     until == time ? cpu : -1) :
			     lose_track(sweep, at);
	return err ?: advance(sweep, at, time, cpu);
}

/* @at, which is NULL for a task that has no intervals, now has the CPU. */
static int take_cpu(struct sweep *sweep, struct progress *at, int32_t cpu)
{
	struct progress *last;

	if (cpu < 0 || cpu >= TIMELINE_MAX_QUEUES)
		return 0;
	if ((size_t)cpu >= sweep->nr_cpus &&
	    hwclock_grow_zeroed(&sweep->cpus, &sweep->nr_cpus, cpu + 1,
				sizeof(void *)))
		return HWCLOCK_ESYS;
	last = sweep->cpus[cpu];
	sweep->cpus[cpu] = at;
	if (last && last != at && last->state == HWCLOCK_STATE_RUNNING &&
	    last->cpu == cpu)
		return lose_track(sweep, last);
	return 0;
}

static int enter(struct sweep *sweep, struct progress *at,
		 const struct entry *entry, enum hwclock_state state, bool fits)
{
	int err;

	sweep->next_state = state;
	sweep->switch_time = entry->time;
	err = settle(sweep, at, entry->time, entry->cpu, fits);
	sweep->switch_time = 0;
	at->state = state;
	at->cpu = entry->cpu;
	at->seen = entry->time;
	if (state == HWCLOCK_STATE_RUNNING)
		at->left = 0;
	return err ?: take_cpu(sweep, at, entry->cpu);
}

static bool is_running_on(const struct progress *at, int32_t cpu)
{
	return at->state == HWCLOCK_STATE_RUNNING &&
	       (at->cpu == cpu || cpu < 0 || at->cpu < 0);
}

/*
 * The kernel works in a thread's name a little after its switch-out and before
 * its switch-in, so a sample from there does not show that it came back.
 */
static bool may_be_in_switch(const struct progress *at,
			     const struct entry *entry)
{
	return entry->type == ENTRY_SAMPLE &&
	       (entry->pos == at->left_at || !(entry->flags & HWCLOCK_HAS_IP) ||
		(int64_t)entry->sample.ip < 0);
}

static int see_running(struct sweep *sweep, struct progress *at,
		       const struct entry *entry)
{
	bool fits = is_running_on(at, entry->cpu);

	at->exited |= entry->type == ENTRY_EXIT;
	if (!sweep->recording->switches.any) {
		at->seen = entry->time;
		return 0;
	}
	if (is_waiting(at) && may_be_in_switch(at, entry))
		return 0;
	if (!fits || watched_until(sweep, at, entry->time) < entry->time)
		return enter(sweep, at, entry, HWCLOCK_STATE_RUNNING, fits);
	at->seen = entry->time;
	return 0;
}

/* The task that was running when the record was written. */
static struct task writer_of(const struct entry *entry)
{
	switch (entry->type) {
	case ENTRY_FORK:
		return entry->parent;
	case ENTRY_COMM:
		return entry->comm.own ? entry->task : NO_TASK;
	case ENTRY_LOST_RECORDS:
	case ENTRY_LOST_SAMPLES:
	case ENTRY_TRACE_START:
	case ENTRY_MAP:
	case ENTRY_IRQ_ENTRY:
	case ENTRY_IRQ_EXIT:
		return NO_TASK;
	default:
		return entry->task;
	}
}

static struct progress *progress_of(struct sweep *sweep,
				    const struct hwclock_thread *thread)
{
	struct progress *at = &sweep->threads[thread->index];

	if (!at->thread)
		*at = (struct progress){
			.thread = thread,
			.cpu = -1,
			.since = thread->born ?: sweep->recording->first_time,
		};
	return at;
}

static int wake(struct sweep *sweep, const struct entry *entry)
{
	const struct hwclock_thread *thread = hwclock_machine_thread(
		&sweep->recording->machine, entry->wakeup.task, entry->time);
	struct progress *at;
	int32_t cpu;
	int err;

	if (!thread || thread->tid <= 0)
		return 0;
	at = &sweep->threads[thread->index];
	if (at->state != HWCLOCK_STATE_BLOCKED)
		return 0;
	cpu = at->cpu;
	sweep->wakeup = entry;
	err = settle(sweep, at, entry->time, -1, true);
	sweep->wakeup = NULL;
	at->state = HWCLOCK_STATE_WOKEN;
	at->cpu = cpu;
	return err;
}

static int follow(struct sweep *sweep, const struct entry *entry)
{
	const struct hwclock_recording *recording = sweep->recording;
	const struct hwclock_thread *thread = hwclock_machine_thread(
		&recording->machine, writer_of(entry), entry->time);
	struct progress *at;

	if (!entry->time)
		return 0;
	if (!thread || thread->tid <= 0)
		return entry->type == ENTRY_SWITCH_IN ?
			       take_cpu(sweep, NULL, entry->cpu) :
			       0;
	at = progress_of(sweep, thread);
	if (entry->type == ENTRY_SAMPLE && entry->sample_of_switch)
		at->left = record_at(entry->pos);
	if (entry->type == ENTRY_SWITCH_IN)
		return enter(sweep, at, entry, HWCLOCK_STATE_RUNNING,
			     is_waiting(at));
	if (entry->type != ENTRY_SWITCH_OUT)
		return see_running(sweep, at, entry);
	at->left_at = entry->pos;
	if (entry->sched.inferred)
		at->left = record_at(entry->pos);
	return enter(sweep, at, entry,
		     entry->sched.preempted ? HWCLOCK_STATE_PREEMPTED :
					      HWCLOCK_STATE_BLOCKED,
		     is_running_on(at, entry->cpu));
}

static int take_entry(void *context, const struct entry *entry)
{
	struct sweep *sweep = context;
	const struct thread_visitor *visitor = sweep->visitor;
	int err = entry->type == ENTRY_WAKEUP ? wake(sweep, entry) :
						follow(sweep, entry);

	return err || !visitor->entry ? err :
					visitor->entry(visitor->context, entry);
}

static int end_life(struct sweep *sweep, struct progress *at)
{
	const struct hwclock_recording *recording = sweep->recording;
	const struct hwclock_thread *thread = at->thread;
	/* The EXIT is among the lost records if another thread has the ID. */
	bool gone = at->exited ||
		    hwclock_machine_thread(&recording->machine,
					   (struct task){ -1, thread->tid },
					   UINT64_MAX) != thread;

	/* Without arrivals, it may be one whose switches are not recorded at all. */
	return settle(sweep, at, gone ? at->seen : recording->last_time, -1,
		      recording->switches.arrivals);
}

int hwclock_sweep_threads(const struct hwclock_recording *recording,
			  const struct thread_visitor *visitor)
{
	size_t count = recording->machine.nr_threads;
	struct sweep sweep = {
		.recording = recording,
		.threads = calloc(count + 1, sizeof(*sweep.threads)),
		.visitor = visitor,
	};
	int err;

	if (!sweep.threads)
		return hwclock_fail_errno("cannot follow the threads");
	err = hwclock_recording_each_entry(recording, take_entry, &sweep);
	for (size_t i = 0; !err && i < count; i++) {
		if (sweep.threads[i].thread)
			err = end_life(&sweep, &sweep.threads[i]);
	}
	free(sweep.cpus);
	free(sweep.threads);
	return err;
}

int hwclock_thread_intervals(
	const struct hwclock_recording *recording,
	int (*visit)(void *context, const struct hwclock_interval *interval),
	void *context)
{
	return hwclock_sweep_threads(
		recording, &(struct thread_visitor){ visit, NULL, context });
}
