/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A random scheduler that writes a recording and remembers the truth. Time goes in
 * moments, each of which starts with one record. It shares no code with the analysis.
 */
#ifndef HWCLOCK_TESTS_SCHEDULER_H
#define HWCLOCK_TESTS_SCHEDULER_H

#include "sched-file.h"

#define SIM_CPUS 3
#define SIM_TASKS 24 /* in all; at most a third of them live at once */
#define SIM_MOMENTS 1200
#define SIM_SPANS 200
#define SIM_SITES 5
#define SIM_IDLE (-1)

enum sim_flaw {
	SIM_LOSSES = 1 << 0,
	SIM_LATE_START = 1 << 1,
	SIM_OLD_EVENTS = 1 << 2,
	SIM_NAMESPACE = 1 << 3, /* some tasks are outside it */
};

enum sim_state {
	SIM_UNBORN,
	SIM_RUNNING,
	SIM_RUNNABLE,
	SIM_BLOCKED,
	SIM_DEAD
};

/* What ended a wait, if no task did. */
enum {
	SIM_NOBODY = -1,
	SIM_TIMER = -2,
	SIM_DEVICE = -3
};

/* A task in one moment. */
struct sim_task {
	int16_t state, cpu, site;
	int16_t ended_by; /* if it is blocked */
	int16_t awaits; /* the task in which its path goes on, or SIM_NOBODY */
	int16_t span; /* its innermost, or -1 */
};

struct sim_span {
	int task, first, end; /* moments; the end is 0 until it ends */
};

/* Set the first three, and zero the rest. */
struct simulation {
	uint64_t seed;
	enum sim_flaw flaws;
	uint64_t sites
		[SIM_SITES]; /* addresses; thread ID N computes at site N % SIM_SITES */

	int nr_moments, nr_tasks, nr_spans;
	uint64_t times[SIM_MOMENTS];
	struct sim_task tasks[SIM_MOMENTS][SIM_TASKS];
	int16_t cpus[SIM_MOMENTS][SIM_CPUS]; /* the task, or SIM_IDLE */
	int tids[SIM_TASKS]; /* 0 outside the namespace */
	struct sim_span spans[SIM_SPANS];
};

void simulate(struct simulation *simulation, int fd);

#endif /* HWCLOCK_TESTS_SCHEDULER_H */
