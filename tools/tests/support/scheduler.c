// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "pt-core.h"
#include "scheduler.h"

#define MAX_ALIVE (SIM_TASKS / 3)
#define MAX_NESTED 2
#define LONGEST_ACTION 8 /* in moments */
#define NAMESPACE_OFFSET 1000
#define POLL_SITE 0

enum {
	TIMER_VECTOR = 1,
	NET_RX_VECTOR = 3
};

enum {
	STATE_RUNNABLE = 0,
	STATE_SLEEPING = 1,
	STATE_DEAD = 0x10
};

struct task {
	struct sim_task now;
	int number; /* the kernel's ID for it */
	int blocked_since,
		polls_since; /* moments; the latter is 0 unless it polls */
	int last_site; /* where it blocked */
	bool has_moved; /* in this wait */
	int spans[MAX_NESTED], nr_spans;
};

struct scheduler {
	struct simulation *out;
	struct hwclock_writer *file;
	uint64_t random, time;
	struct task tasks[SIM_TASKS];
	int16_t cpus[SIM_CPUS];
	int moved_from; /* in the last migration */
	int to_lose[SIM_CPUS];
	bool has_lost[SIM_CPUS];
};

static int below(struct scheduler *s, int limit)
{
	return random_below(&s->random, limit);
}

static struct sched_sample sample_on(const struct scheduler *s, int cpu)
{
	int task = s->cpus[cpu];

	return (struct sched_sample){ .cpu = cpu,
				      .tid = task < 0 ? 0 : s->out->tids[task],
				      .time = s->time };
}

static bool is_recorded(struct scheduler *s, const struct sched_sample *sample)
{
	const struct simulation *out = s->out;
	int *to_lose = &s->to_lose[sample->cpu];

	if (out->flaws & SIM_LATE_START && out->nr_moments < SIM_MOMENTS / 4)
		return false;
	if (out->flaws & SIM_LOSSES && !*to_lose && !below(s, 150))
		*to_lose = 1 + below(s, 8);
	if (*to_lose) {
		--*to_lose;
		s->has_lost[sample->cpu] = true;
		return false;
	}
	if (s->has_lost[sample->cpu])
		sched_file_record(s->file, PERF_RECORD_LOST, 0, sample);
	s->has_lost[sample->cpu] = false;
	return true;
}

/* The present state holds from the last record until the next. */
static void end_moment(struct scheduler *s)
{
	struct simulation *out = s->out;
	int moment = out->nr_moments++;

	out->times[moment] = s->time;
	for (int i = 0; i < SIM_TASKS; i++)
		out->tasks[moment][i] = s->tasks[i].now;
	memcpy(out->cpus[moment], s->cpus, sizeof(s->cpus));
	s->time += 1 + below(s, 3000);
}

static void emit(struct scheduler *s, int cpu, enum sched_event event,
		 enum sched_context context, int first, int second)
{
	struct sched_sample sample;

	end_moment(s);
	sample = sample_on(s, cpu);
	sample.event = event;
	sample.context = context;
	sample.fields[0] = first;
	sample.fields[1] = second;
	if (event == EVENT_MIGRATE)
		sample.fields[2] = s->moved_from;
	if (event == EVENT_CLOCK)
		sample.ip = s->out->sites[sample.tid % SIM_SITES];
	if ((event < EVENT_WAKEUP_NEW || !(s->out->flaws & SIM_OLD_EVENTS)) &&
	    is_recorded(s, &sample))
		sched_file_sample(s->file, &sample);
}

static void emit_record(struct scheduler *s, int cpu, uint32_t type, int task)
{
	struct sched_sample at;

	end_moment(s);
	at = sample_on(s, cpu);
	if (is_recorded(s, &at))
		sched_file_record(s->file, type, s->out->tids[task], &at);
}

/* A random task in @state, on @cpu unless that is -1; or -1. */
static int pick(struct scheduler *s, enum sim_state state, int cpu)
{
	int count = s->out->nr_tasks, first = below(s, count);

	for (int i = 0; i < count; i++) {
		const struct sim_task *task =
			&s->tasks[(first + i) % count].now;

		if (task->state == (int)state && (cpu < 0 || task->cpu == cpu))
			return (first + i) % count;
	}
	return -1;
}

/* Give @cpu to a task of its queue. The present one is left in @state. */
static void switch_task(struct scheduler *s, int cpu, enum sim_state state,
			int prev_state, int site)
{
	int prev = s->cpus[cpu], next = pick(s, SIM_RUNNABLE, cpu);
	struct sched_sample sample;

	if (prev < 0 && next < 0)
		return;
	end_moment(s);
	sample = sample_on(s, cpu);
	sample.event = EVENT_SWITCH;
	sample.ip = sample.tid && state != SIM_DEAD ? s->out->sites[site] : 0;
	sample.fields[0] = prev < 0 ? 0 : s->tasks[prev].number;
	sample.fields[1] = prev_state;
	sample.fields[2] = next < 0 ? 0 : s->tasks[next].number;
	if (is_recorded(s, &sample))
		sched_file_sample(s->file, &sample);
	if (prev >= 0) {
		s->tasks[prev].now.state = state;
		s->tasks[prev].now.site = site;
		s->tasks[prev].blocked_since = s->out->nr_moments;
		s->tasks[prev].has_moved = false;
	}
	if (next >= 0)
		s->tasks[next].now.state = SIM_RUNNING;
	s->cpus[cpu] = next;
}

static void block(struct scheduler *s, int cpu)
{
	struct task *task = &s->tasks[s->cpus[cpu]];
	int site = POLL_SITE;

	/* Only a task that polls blocks twice in a row at one site. */
	if (!task->polls_since || !below(s, 8)) {
		site = below(s, 3) ? 1 + below(s, SIM_SITES - 1) : POLL_SITE;
		if (site == task->last_site)
			site = site % (SIM_SITES - 1) + 1;
		task->polls_since = site == POLL_SITE ? s->out->nr_moments + 1 :
							0;
	}
	task->last_site = site;
	switch_task(s, cpu, SIM_BLOCKED, STATE_SLEEPING, site);
}

static void migrate(struct scheduler *s, int cpu, int task,
		    enum sched_context context)
{
	int to = below(s, SIM_CPUS);

	/* Nothing in an older recording can show that a task left a CPU and came back. */
	if (task < 0 || to == s->tasks[task].now.cpu ||
	    (s->tasks[task].has_moved && s->out->flaws & SIM_OLD_EVENTS))
		return;
	s->moved_from = s->tasks[task].now.cpu;
	emit(s, cpu, EVENT_MIGRATE, context, s->tasks[task].number, to);
	s->tasks[task].now.cpu = to;
	s->tasks[task].has_moved = true;
}

/* Now that it is known what ended @task's wait, put that into the past. */
static void end_wait(struct scheduler *s, int number, int by)
{
	struct task *task = &s->tasks[number];
	int first = task->polls_since ? task->polls_since : task->blocked_since;
	bool waits = true;

	for (int i = first; i < s->out->nr_moments; i++) {
		struct sim_task *past = &s->out->tasks[i][number];

		if (i >= task->blocked_since)
			past->ended_by = by;
		if (past->state != SIM_RUNNABLE)
			waits = past->state != SIM_RUNNING;
		if (by >= 0 && waits)
			past->awaits = by;
	}
	if (by != SIM_TIMER)
		task->polls_since = 0;
	task->now.state = SIM_RUNNABLE;
}

static void wake(struct scheduler *s, int cpu, enum sched_context context,
		 int by)
{
	int task = pick(s, SIM_BLOCKED, -1);

	if (task < 0)
		return;
	emit(s, cpu, EVENT_WAKING, context, s->tasks[task].number, 0);
	end_wait(s, task, by);
	if (!below(s, 3))
		migrate(s, cpu, task, context);
}

static void wake_in_softirq(struct scheduler *s, int cpu, int by)
{
	int vector = by == SIM_TIMER ? TIMER_VECTOR : NET_RX_VECTOR;

	/* A device can raise a softirq that a thread has raised too. */
	if (by == SIM_DEVICE && s->cpus[cpu] >= 0 && !below(s, 3))
		emit(s, cpu, EVENT_SOFTIRQ_RAISE, IN_TASK, vector, 0);
	emit(s, cpu, EVENT_SOFTIRQ_RAISE, by >= 0 ? IN_TASK : IN_HARDIRQ,
	     vector, 0);
	emit(s, cpu, EVENT_SOFTIRQ_ENTRY, IN_SOFTIRQ, vector, 0);
	wake(s, cpu, IN_SOFTIRQ, by);
	emit(s, cpu, EVENT_SOFTIRQ_EXIT, IN_SOFTIRQ, vector, 0);
}

/* Wake a task that is about to sleep. It may switch out all the same. */
static void wake_early(struct scheduler *s, int cpu)
{
	int other = (cpu + 1 + below(s, SIM_CPUS - 1)) % SIM_CPUS,
	    task = s->cpus[other];

	if (task < 0 || s->tasks[task].last_site == POLL_SITE)
		return;
	emit(s, cpu, EVENT_WAKING, IN_TASK, s->tasks[task].number, 0);
	if (!below(s, 3))
		return;
	switch_task(s, other, SIM_RUNNABLE, STATE_SLEEPING, 1);
	/* It is back at once: only then does a recording show that it did not sleep. */
	s->tasks[task].has_moved = true;
	while (s->cpus[other] != task && s->out->nr_moments < SIM_MOMENTS - 4)
		switch_task(s, other, SIM_RUNNABLE, STATE_RUNNABLE, 2);
}

static int add_task(struct scheduler *s, int number, bool inside)
{
	int task = s->out->nr_tasks++;

	s->tasks[task].number = number;
	s->tasks[task].last_site = -1;
	s->out->tids[task] = inside ? number % NAMESPACE_OFFSET : 0;
	return task;
}

/* A new task gets the lowest ID that is free. */
static void fork_task(struct scheduler *s, int cpu)
{
	int number = s->tasks[0].number, alive = 0, task;

	for (int i = 0; i < s->out->nr_tasks; i++) {
		if (s->tasks[i].now.state != SIM_DEAD &&
		    s->tasks[i].number == number) {
			number++;
			alive++;
			i = -1;
		}
	}
	if (alive >= MAX_ALIVE || s->out->nr_tasks == SIM_TASKS)
		return;
	task = add_task(s, number, true);
	emit_record(s, cpu, PERF_RECORD_FORK, task);
	s->tasks[task].now.state = SIM_BLOCKED;
	s->tasks[task].now.cpu = below(s, SIM_CPUS);
	emit(s, cpu, EVENT_WAKEUP_NEW, IN_TASK, number, 0);
	end_wait(s, task, s->cpus[cpu]);
}

static void exit_task(struct scheduler *s, int cpu)
{
	emit_record(s, cpu, PERF_RECORD_EXIT, s->cpus[cpu]);
	wake(s, cpu, IN_TASK, s->cpus[cpu]);
	switch_task(s, cpu, SIM_DEAD, STATE_DEAD, 0);
}

static void begin_or_end_span(struct scheduler *s, int cpu)
{
	struct task *task = &s->tasks[s->cpus[cpu]];
	struct simulation *out = s->out;

	emit(s, cpu, EVENT_CLOCK, IN_TASK, 0, 0);
	if (task->nr_spans && below(s, 3)) {
		out->spans[task->spans[--task->nr_spans]].end = out->nr_moments;
	} else if (task->nr_spans < MAX_NESTED && out->nr_spans < SIM_SPANS) {
		out->spans[out->nr_spans] =
			(struct sim_span){ s->cpus[cpu], out->nr_moments, 0 };
		task->spans[task->nr_spans++] = out->nr_spans++;
	} else {
		return;
	}
	task->now.span = task->nr_spans ? task->spans[task->nr_spans - 1] : -1;
	task->polls_since = 0;
}

/* One thing that the task on @cpu does for others, which also ends its polling. */
static void act(struct scheduler *s, int cpu)
{
	int task = s->cpus[cpu], choice = below(s, 12);
	bool inside = s->out->tids[task];

	if (pick(s, SIM_BLOCKED, -1) >= 0 && choice < 6) {
		s->tasks[task].polls_since = 0;
		if (choice < 4)
			wake(s, cpu, IN_TASK, task);
		else
			wake_in_softirq(s, cpu, task);
	} else if (choice < 9 && inside) {
		begin_or_end_span(s, cpu);
	} else if (s->tasks[task].polls_since) {
		return;
	} else if (choice == 9) {
		wake_early(s, cpu);
	} else if (choice == 10 && inside) {
		fork_task(s, cpu);
	} else if (inside && task && !s->tasks[task].nr_spans && !below(s, 3)) {
		exit_task(s, cpu);
	}
}

static void take_step(struct scheduler *s)
{
	int cpu = below(s, SIM_CPUS), task = s->cpus[cpu],
	    choice = below(s, 40);

	if (choice < 2) {
		wake_in_softirq(s, cpu, SIM_TIMER);
	} else if (choice == 2 &&
		   !(s->out->flaws & SIM_OLD_EVENTS && task >= 0)) {
		wake_in_softirq(s, cpu, SIM_DEVICE);
	} else if (choice == 3) {
		wake(s, cpu, IN_HARDIRQ, SIM_DEVICE);
	} else if (choice < 6) {
		migrate(s, cpu, pick(s, SIM_RUNNABLE, -1), IN_TASK);
	} else if (task < 0 || choice < 9) {
		switch_task(s, cpu, SIM_RUNNABLE, STATE_RUNNABLE,
			    1 + below(s, SIM_SITES - 1));
	} else if (choice < 21) {
		block(s, cpu);
	} else {
		act(s, cpu);
	}
}

void simulate(struct simulation *out, int fd)
{
	int offset = out->flaws & SIM_NAMESPACE ? NAMESPACE_OFFSET : 0;
	struct scheduler s = { .out = out,
			       .random = out->seed,
			       .time = 1000000 };

	s.file = sched_file_begin(fd,
				  out->flaws & SIM_OLD_EVENTS ?
					  EVENT_WAKEUP_NEW :
					  NR_SCHED_EVENTS,
				  false);
	memset(s.cpus, SIM_IDLE, sizeof(s.cpus));
	for (int i = 0; i < SIM_TASKS; i++)
		s.tasks[i].now = (struct sim_task){ SIM_UNBORN, i % SIM_CPUS,
						    -1,		SIM_NOBODY,
						    SIM_NOBODY, -1 };
	for (int i = 0; i < SIM_CPUS; i++) {
		add_task(&s, offset + 1 + i, !offset || !i);
		s.tasks[i].now.state = SIM_RUNNABLE;
		switch_task(&s, i, SIM_RUNNABLE, STATE_RUNNABLE, 0);
	}
	while (out->nr_moments < SIM_MOMENTS - 12 * LONGEST_ACTION)
		take_step(&s);
	end_moment(&s);
	/* The kernel tells of every loss in the end. */
	for (int cpu = 0; cpu < SIM_CPUS; cpu++) {
		struct sched_sample at = sample_on(&s, cpu);

		if (s.has_lost[cpu])
			sched_file_record(s.file, PERF_RECORD_LOST, 0, &at);
	}
	out->times[out->nr_moments] = s.time;
	sched_file_end(s.file);
}
