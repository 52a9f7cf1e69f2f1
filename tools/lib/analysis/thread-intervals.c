// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * A record starts a state, and the thread's next one ends it. The time between
 * them counts only if the two fit together and no record can be missing there.
 */
#include <stdlib.h>

#include "analysis/thread-intervals.h"

struct wakeup {
	uint64_t time; /* 0 if there is none */
	hwclock_record_t record, stack;
	enum wake_source source;
	const struct hwclock_thread *thread; /* that was on the CPU */
	int32_t cpu;
};

struct progress {
	const struct hwclock_thread *thread; /* NULL until a record of its own */
	enum hwclock_state state;
	int32_t cpu;
	int32_t queue_cpu; /* while it is off the CPU; -1 if unknown */
	uint64_t since;
	uint64_t seen; /* the time of its last record */
	uint64_t left_at; /* the position of its last switch-out */
	bool exited;
	/* From its sample of sched:sched_switch, if it is leaving or has left. */
	hwclock_record_t left, left_stack;
	bool stopped;
	/*
	 * A wake-up that came while the thread was not known to be blocked. Only
	 * its next arrival on a CPU shows whether that ended a wait.
	 */
	struct wakeup pending;
	bool may_be_woken; /* before its switch-out, so that it only seems blocked */
};

struct cpu_progress {
	struct progress *last; /* that began to run here */
	struct interrupts interrupts;
};

struct sweep {
	const struct hwclock_recording *recording;
	struct progress *threads; /* by their index */
	struct cpu_progress *cpus;
	size_t nr_cpus;
	bool has_migrations, has_raises;
	const struct thread_visitor *visitor;
	const struct wakeup *wakeup; /* while it ends a block */
	enum hwclock_state next_state; /* while a switch ends an interval */
	uint64_t switch_time;
};

static bool is_waiting(const struct progress *at)
{
	return at->state >= HWCLOCK_STATE_PREEMPTED;
}

static bool is_runnable(const struct progress *at)
{
	return at->state == HWCLOCK_STATE_PREEMPTED ||
	       at->state == HWCLOCK_STATE_WOKEN;
}

/* NULL for a record that names no CPU. */
static struct cpu_progress *cpu_of(const struct sweep *sweep, int32_t cpu)
{
	return (size_t)cpu < sweep->nr_cpus ? &sweep->cpus[cpu] : NULL;
}

/* A thread that ran next on another CPU moved there at some time, which only a record tells. */
static int32_t queue_of(const struct sweep *sweep, const struct progress *at,
			int32_t next_cpu)
{
	if (!is_runnable(at))
		return -1;
	if (sweep->has_migrations && (at->queue_cpu < 0 || next_cpu < 0))
		return at->queue_cpu < 0 ? next_cpu : at->queue_cpu;
	return at->queue_cpu == next_cpu ? next_cpu : -1;
}

static void set_waker(struct thread_interval *interval,
		      const struct wakeup *wakeup)
{
	interval->source = wakeup->source;
	interval->on_cpu = wakeup->thread;
	interval->woken_stack = wakeup->stack;
	interval->shown.woken = wakeup->record;
	interval->shown.waker_cpu = wakeup->cpu;
	if (wakeup->source == WAKE_THREAD)
		interval->shown.waker = wakeup->thread;
	else
		interval->shown.woken_by_interrupt = true;
}

/* End the present state at @time. What follows is unknown until it is set. */
static int advance(struct sweep *sweep, struct progress *at, uint64_t time,
		   int32_t next_cpu)
{
	struct thread_interval interval;
	int err = 0;

	if (time > at->since) {
		interval = (struct thread_interval){
			.shown.thread = at->thread,
			.shown.state = at->state,
			.shown.start = at->since,
			.shown.end = time,
			.shown.cpu = at->cpu,
			.shown.next_cpu = next_cpu,
			.shown.waker_cpu = -1,
			.shown.queue_cpu = queue_of(sweep, at, next_cpu),
		};
		if (time == sweep->switch_time)
			interval.shown.next_state = sweep->next_state;
		if (is_waiting(at)) {
			interval.shown.left = at->left;
			interval.left_stack = at->left_stack;
			interval.stopped = at->stopped;
		}
		if (sweep->wakeup && sweep->wakeup->time == time &&
		    at->state == HWCLOCK_STATE_BLOCKED)
			set_waker(&interval, sweep->wakeup);
		at->since = time;
		err = sweep->visitor->interval(sweep->visitor->context,
					       &interval);
	}
	at->state = HWCLOCK_STATE_UNKNOWN;
	at->cpu = -1;
	return err;
}

/* Up to when, at most @time, a switch of this thread would have been recorded. */
static uint64_t watched_until(const struct sweep *sweep,
			      const struct progress *at, uint64_t time)
{
	const struct hwclock_recording *recording = sweep->recording;
	const struct switch_coverage *switches = &recording->switches;
	uint64_t until;

	if (at->state == HWCLOCK_STATE_RUNNING)
		return hwclock_losses_first(&recording->losses, at->cpu,
					    at->seen, time);
	if (!switches->every_cpu || !switches->arrivals)
		return at->since;
	until = hwclock_losses_first(&recording->losses, LOSS_ANY_CPU,
				     at->since, time);
	if (until < time && at->may_be_woken &&
	    at->state == HWCLOCK_STATE_BLOCKED)
		return at->since;
	return until;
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
	if (err)
		return err;
	return advance(sweep, at, time, cpu);
}

static void forget_switch(struct progress *at)
{
	at->left = at->left_stack = 0;
	at->stopped = false;
}

static void note_switch(struct progress *at, const struct entry *entry)
{
	at->left = record_at(entry->pos);
	at->left_stack = entry_stack(entry);
	at->stopped = entry->sched_flags & SCHED_STOPPED;
}

static bool nothing_lost(const struct sweep *sweep, uint64_t start,
			 uint64_t end)
{
	return hwclock_losses_first(&sweep->recording->losses, LOSS_ANY_CPU,
				    start, end) == end;
}

/* The earliest time, from @start on, after which nothing is lost until @end. */
static uint64_t whole_since(const struct sweep *sweep, uint64_t start,
			    uint64_t end)
{
	uint64_t whole = end;

	if (nothing_lost(sweep, start, end))
		return start;
	while (whole - start > 1) {
		uint64_t middle = start + (whole - start) / 2;

		if (nothing_lost(sweep, middle, end))
			whole = middle;
		else
			start = middle;
	}
	return whole;
}

static int end_block(struct sweep *sweep, struct progress *at,
		     const struct wakeup *wakeup)
{
	int32_t cpu = at->cpu;
	int err;

	sweep->wakeup = wakeup;
	err = settle(sweep, at, wakeup->time, -1, true);
	sweep->wakeup = NULL;
	at->state = HWCLOCK_STATE_WOKEN;
	at->cpu = cpu;
	return err;
}

/*
 * The thread's switch-out came before the recording began, or was lost. It has
 * been blocked for as long as no record of it can be missing.
 */
static int end_unseen_block(struct sweep *sweep, struct progress *at,
			    const struct wakeup *wakeup)
{
	const struct switch_coverage *switches = &sweep->recording->switches;
	uint64_t since = max_u64(at->since, at->seen), from;
	int err;

	if (!switches->every_cpu || !switches->arrivals || wakeup->time < since)
		return 0;
	from = whole_since(sweep, since, wakeup->time);
	if (from == since && at->state != HWCLOCK_STATE_UNKNOWN)
		return 0;
	err = settle(sweep, at, from, -1, true);
	if (err)
		return err;
	forget_switch(at);
	at->state = HWCLOCK_STATE_BLOCKED;
	at->queue_cpu = -1;
	return end_block(sweep, at, wakeup);
}

/*
 * The recorder found the thread waiting. Unless its own records say how it is,
 * it has been so for as long as none of them can be missing.
 */
static int find_waiting(struct sweep *sweep, struct progress *at,
			const struct entry *entry)
{
	static const enum hwclock_state states[] = {
		[NOTE_BLOCKED] = HWCLOCK_STATE_BLOCKED,
		[NOTE_STOPPED] = HWCLOCK_STATE_BLOCKED,
		[NOTE_PREEMPTED] = HWCLOCK_STATE_PREEMPTED,
		[NOTE_WOKEN] = HWCLOCK_STATE_WOKEN,
	};
	uint64_t last = max_u64(at->since, at->seen);
	uint64_t from = whole_since(sweep, max_u64(last, entry->waiting.since),
				    entry->time);
	struct wakeup wakeup = at->pending;
	int err;

	if (at->exited || (from == last && at->state != HWCLOCK_STATE_UNKNOWN))
		return 0;
	err = settle(sweep, at, from, -1,
		     entry->waiting.since <= last ||
			     !nothing_lost(sweep, last, from));
	if (err)
		return err;
	at->state = states[entry->waiting.state];
	at->seen = from;
	at->cpu = at->queue_cpu = entry->waiting.cpu;
	at->left = at->left_stack =
		entry->waiting.has_stack ? record_at(entry->pos) : 0;
	at->stopped = entry->waiting.state == NOTE_STOPPED;
	at->pending.time = 0;
	if (wakeup.time < from)
		return 0;
	at->state = HWCLOCK_STATE_BLOCKED;
	return end_block(sweep, at, &wakeup);
}

/* At @time the thread gets a CPU or moves to another, so it has been runnable. */
static int apply_pending_wakeup(struct sweep *sweep, struct progress *at,
				uint64_t time)
{
	struct wakeup wakeup = at->pending;
	bool is_valid = wakeup.time && nothing_lost(sweep, wakeup.time, time);

	at->pending.time = 0;
	if (at->state == HWCLOCK_STATE_BLOCKED && wakeup.time <= at->since) {
		/* A waker on another CPU can overtake the switch of a thread that is going to sleep. */
		if (is_valid)
			at->state = HWCLOCK_STATE_WOKEN;
		else if (at->may_be_woken && sweep->recording->info.has_wakeups)
			return lose_track(sweep, at);
		return 0;
	}
	return is_valid ? end_unseen_block(sweep, at, &wakeup) : 0;
}

/* @at, which is NULL for a task that has no intervals, now has the CPU. */
static int take_cpu(struct sweep *sweep, struct progress *at, int32_t number)
{
	struct cpu_progress *cpu = cpu_of(sweep, number);
	struct progress *last;

	if (!cpu)
		return 0;
	last = cpu->last;
	cpu->last = at;
	if (last && last != at && last->state == HWCLOCK_STATE_RUNNING &&
	    last->cpu == number)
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
	if (err)
		return err;
	at->state = state;
	at->cpu = at->queue_cpu = entry->cpu;
	at->may_be_woken = state == HWCLOCK_STATE_BLOCKED &&
			   (at->pending.time || !at->seen ||
			    !nothing_lost(sweep, at->seen, entry->time));
	at->seen = entry->time;
	if (state == HWCLOCK_STATE_RUNNING)
		forget_switch(at);
	return take_cpu(sweep, at, entry->cpu);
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
	if ((is_waiting(at) || entry->pos == at->left_at) &&
	    may_be_in_switch(at, entry))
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
	case ENTRY_SOFTIRQ_RAISE:
		return NO_TASK;
	default:
		return entry->task;
	}
}

/* NULL for the idle task, and for a task that has no ID here. */
static struct progress *progress_of(struct sweep *sweep, struct task task,
				    uint64_t time)
{
	const struct hwclock_thread *thread =
		hwclock_machine_thread(&sweep->recording->machine, task, time);
	struct progress *at;

	if (!thread || thread->tid <= 0)
		return NULL;
	at = &sweep->threads[thread->index];
	if (!at->thread)
		*at = (struct progress){
			.thread = thread,
			.cpu = -1,
			.queue_cpu = -1,
			.since = thread->born ?: sweep->recording->first_time,
		};
	return at;
}

static int wake(struct sweep *sweep, const struct entry *entry,
		const struct interrupts *interrupts)
{
	struct progress *at =
		progress_of(sweep, entry->wakeup.task, entry->time);
	const struct hwclock_thread *on_cpu = hwclock_machine_thread(
		&sweep->recording->machine, entry->task, entry->time);
	const struct wakeup wakeup = {
		.time = entry->time,
		.record = record_at(entry->pos),
		.stack = entry_stack(entry),
		.source = hwclock_wake_source(interrupts, entry),
		.thread = on_cpu && on_cpu->tid > 0 ? on_cpu : NULL,
		.cpu = entry->cpu,
	};

	/* An interrupt can wake the thread that it landed on, which then does not sleep. */
	if (!at || at->thread == on_cpu)
		return 0;
	at->pending.time = 0;
	if (entry->sched_flags & SCHED_NEW_TASK) {
		/* Without its fork, it is not known since when it has existed. */
		if (at->seen || !at->thread->born)
			return 0;
		at->state = HWCLOCK_STATE_BLOCKED;
	}
	if (at->state == HWCLOCK_STATE_BLOCKED &&
	    nothing_lost(sweep, at->since, entry->time))
		return end_block(sweep, at, &wakeup);
	at->pending = wakeup;
	return 0;
}

static int migrate(struct sweep *sweep, const struct entry *entry)
{
	struct progress *at =
		progress_of(sweep, entry->migration.task, entry->time);
	int err = at ? apply_pending_wakeup(sweep, at, entry->time) : 0;

	if (err || !at)
		return err;
	if (is_runnable(at)) {
		bool is_watched = watched_until(sweep, at, entry->time) ==
				  entry->time;
		enum hwclock_state state = at->state;
		int32_t cpu = at->cpu;

		if (is_watched)
			at->queue_cpu = entry->migration.from_cpu;
		err = settle(sweep, at, entry->time, -1, true);
		if (is_watched) {
			at->state = state;
			at->cpu = cpu;
		}
	}
	at->queue_cpu = entry->migration.to_cpu;
	return err;
}

static enum hwclock_state state_after(const struct entry *switch_out)
{
	if (switch_out->sched.preempted)
		return HWCLOCK_STATE_PREEMPTED;
	return switch_out->sched_flags & SCHED_DEAD ? HWCLOCK_STATE_UNKNOWN :
						      HWCLOCK_STATE_BLOCKED;
}

static int follow(struct sweep *sweep, const struct entry *entry)
{
	struct progress *at = progress_of(sweep, writer_of(entry), entry->time);
	int err;

	if (!at)
		return entry->type == ENTRY_SWITCH_IN ?
			       take_cpu(sweep, NULL, entry->cpu) :
			       0;
	switch (entry->type) {
	case ENTRY_SWITCH_IN:
		err = apply_pending_wakeup(sweep, at, entry->time);
		if (err)
			return err;
		return enter(sweep, at, entry, HWCLOCK_STATE_RUNNING,
			     is_waiting(at));
	case ENTRY_WAITING:
		return find_waiting(sweep, at, entry);
	case ENTRY_SWITCH_OUT:
		at->left_at = entry->pos;
		if (entry->sched.inferred)
			note_switch(at, entry);
		return enter(sweep, at, entry, state_after(entry),
			     is_running_on(at, entry->cpu));
	default:
		err = see_running(sweep, at, entry);
		if (entry->type == ENTRY_SAMPLE && entry->sample_of_switch)
			note_switch(at, entry);
		return err;
	}
}

static int take_entry(void *context, const struct entry *entry)
{
	static const struct interrupts none;
	struct sweep *sweep = context;
	const struct thread_visitor *visitor = sweep->visitor;
	const struct interrupts *interrupts = &none;
	struct cpu_progress *cpu;
	int err;

	if (!entry->time)
		return 0;
	if ((size_t)entry->cpu >= sweep->nr_cpus &&
	    (size_t)entry->cpu < TIMELINE_MAX_QUEUES &&
	    hwclock_grow_zeroed(&sweep->cpus, &sweep->nr_cpus, entry->cpu + 1,
				sizeof(*sweep->cpus)))
		return HWCLOCK_ESYS;
	cpu = cpu_of(sweep, entry->cpu);
	if (cpu)
		interrupts = &cpu->interrupts;

	if (entry->type == ENTRY_WAKEUP)
		err = wake(sweep, entry, interrupts);
	else if (entry->type == ENTRY_MIGRATION)
		err = migrate(sweep, entry);
	else
		err = follow(sweep, entry);
	if (!err && visitor->entry)
		err = visitor->entry(visitor->context, entry, interrupts);
	if (cpu)
		hwclock_interrupts_step(&cpu->interrupts, entry,
					sweep->has_raises);
	return err;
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

	/* Records of others may name a thread that has none of its own. */
	if (!at->seen && at->state == HWCLOCK_STATE_UNKNOWN)
		return 0;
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
		.has_migrations = hwclock_has_tracepoint(recording->file,
							 "sched_migrate_task"),
		.has_raises = hwclock_has_tracepoint(recording->file,
						     "softirq_raise"),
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

struct public_visitor {
	int (*visit)(void *context, const struct hwclock_interval *interval);
	void *context;
};

static int show_interval(void *context, const struct thread_interval *interval)
{
	const struct public_visitor *visitor = context;

	return visitor->visit(visitor->context, &interval->shown);
}

int hwclock_thread_intervals(
	const struct hwclock_recording *recording,
	int (*visit)(void *context, const struct hwclock_interval *interval),
	void *context)
{
	struct public_visitor visitor = { visit, context };

	return hwclock_sweep_threads(
		recording,
		&(struct thread_visitor){ show_interval, NULL, &visitor });
}
