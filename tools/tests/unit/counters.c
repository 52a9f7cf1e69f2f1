// SPDX-License-Identifier: GPL-2.0
/* Throttling and steal in generated recordings, against a model that knows the truth. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../support/sched-file.h"
#include "analysis/steal.h"
#include "analysis/throttling.h"

#include <cmocka.h>

#define SEEDS 30
/* Time goes in steps, each of which is a period of the sampling timer. */
#define STEP ((uint64_t)SCHED_FILE_PERIOD)
#define STEPS 6000
#define CPUS 3
#define TASKS 3 /* on each CPU; the last is under no quota */
#define PERIOD 200
#define SLICE 10 /* of the quota, which a CPU takes at once */
#define TURN 8
#define CGROUP 7
#define OWN_TIMER 1
#define STEAL_UNIT 40

enum flaw {
	OTHER_TIMERS = 1 << 0,
	NO_TIMERS = 1 << 1,
	RARE_READINGS = 1 << 2,
	NO_COUNTERS = 1 << 3,
	NO_SAMPLES = 1 << 4,
	SHARED_CPU = 1 << 5,
	NOT_STEAL = 1 << 6, /* the gaps have another cause, and steal is rare */
	DELAYED_SAMPLES = 1 << 7, /* none in the first half */
};

struct model {
	unsigned int seed;
	enum flaw flaws;
	int fd;
	struct hwclock_writer *file;
	int step, last_reading;
	struct model_cpu {
		int tid; /* that runs */
		int members; /* so many of its tasks exist */
		bool has_rival, throttled;
		int runtime, throttled_at, turn_end;
	} cpus[CPUS];
	int quota, pool, periods, counted;
	bool lost[STEPS][CPUS]; /* to the quota or the hypervisor */
	int8_t running[STEPS][CPUS];

	struct hwclock_recording *recording;
	struct schedule schedule;
	struct throttling throttling;
	struct steal steal;
};

static uint64_t time_of(int step)
{
	return (step + 100) * STEP;
}

static int below(struct model *model, int limit)
{
	return rand_r(&model->seed) % limit;
}

static int tid_of(int cpu, int task)
{
	return 10 + cpu * TASKS + task;
}

static struct model *begin(unsigned int seed, enum flaw flaws)
{
	struct model *model = calloc(1, sizeof(*model));

	assert_non_null(model);
	model->seed = seed;
	model->flaws = flaws;
	model->fd = memfd_create("recording", 0);
	model->file = sched_file_begin(model->fd, NR_SCHED_EVENTS,
				       flaws & DELAYED_SAMPLES);
	return model;
}

static void read_back(struct model *model)
{
	char path[64];

	sched_file_end(model->file);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", model->fd);
	assert_int_equal(hwclock_recording_open(&model->recording, path, NULL),
			 0);
	assert_int_equal(hwclock_schedule_build(&model->schedule,
						model->recording, NULL, true),
			 0);
	assert_int_equal(hwclock_throttling_find(&model->throttling,
						 &model->schedule),
			 0);
	assert_int_equal(hwclock_steal_find(&model->steal, &model->schedule),
			 0);
}

static void end(struct model *model)
{
	hwclock_throttling_free(&model->throttling);
	hwclock_steal_free(&model->steal);
	hwclock_schedule_free(&model->schedule);
	hwclock_recording_close(model->recording);
	close(model->fd);
	free(model);
}

/* A reading comes just after what happened in its step. */
static void add_reading(struct model *model, struct sched_note note)
{
	note.age_ns = (model->step - model->last_reading) * STEP;
	if (!(model->flaws & NO_COUNTERS))
		sched_file_note(model->file, -1, time_of(model->step) + 1,
				note);
}

static void switch_to(struct model *model, int cpu, int tid)
{
	int last = model->cpus[cpu].tid;

	if (tid != last)
		sched_file_sample(
			model->file,
			&(struct sched_sample){ .event = EVENT_SWITCH,
						.cpu = cpu,
						.tid = last,
						.time = time_of(model->step),
						.fields = { last, 0, tid } });
	model->cpus[cpu].tid = tid;
}

/* So that the recording shows that it has all switches, and where each task starts. */
static void start_cpu(struct model *model, int number, int members,
		      bool has_rival)
{
	struct sched_note note = { .kind = NOTE_MEMBER, .quotas = { CGROUP } };

	model->cpus[number].members = members;
	model->cpus[number].has_rival = has_rival;
	for (int task = 0; task < members; task++) {
		model->step = -10 + task;
		switch_to(model, number, tid_of(number, task));
		sched_file_note(model->file, tid_of(number, task), time_of(-20),
				note);
	}
}

static bool runs_member(const struct model_cpu *cpu)
{
	return cpu->tid && (cpu->tid - 10) % TASKS < cpu->members;
}

static void pick(struct model *model, int number)
{
	struct model_cpu *cpu = &model->cpus[number];
	int choices = cpu->throttled ? 0 : cpu->members;
	int task = below(model, choices + cpu->has_rival +
					!(choices + cpu->has_rival));

	if (task < choices)
		switch_to(model, number, tid_of(number, task));
	else
		switch_to(model, number,
			  cpu->has_rival ? tid_of(number, TASKS - 1) : 0);
	cpu->turn_end = model->step + 1 + below(model, TURN);
}

static void run_cpu(struct model *model, int number)
{
	struct model_cpu *cpu = &model->cpus[number];

	if (runs_member(cpu) && cpu->runtime <= 0) {
		cpu->runtime = min_u64(model->pool, SLICE);
		model->pool -= cpu->runtime;
		cpu->throttled = !cpu->runtime;
		cpu->throttled_at = model->step;
	}
	if (!cpu->tid || model->step >= cpu->turn_end ||
	    (cpu->throttled && runs_member(cpu)))
		pick(model, number);
	cpu->runtime -= runs_member(cpu);
	model->lost[model->step][number] = cpu->throttled;
	model->running[model->step][number] = cpu->tid;
}

static void fire(struct model *model, int timer)
{
	struct sched_note note = { .kind = NOTE_REFILL, .refill.timer = timer };

	if (!(model->flaws & NO_TIMERS))
		sched_file_note(model->file, -1, time_of(model->step), note);
}

static void refill(struct model *model)
{
	fire(model, OWN_TIMER);
	model->pool = model->quota;
	model->periods++;
	for (struct model_cpu *cpu = model->cpus; cpu < model->cpus + CPUS;
	     cpu++) {
		if (cpu->throttled)
			model->counted += model->step - cpu->throttled_at;
		cpu->throttled = false;
	}
}

static void read_quota(struct model *model)
{
	struct sched_note note = { .kind = NOTE_QUOTA };

	note.quota.cgroup = CGROUP;
	note.quota.periods = model->periods;
	note.quota.throttled_ns = model->counted * STEP;
	if (model->periods)
		add_reading(model, note);
	model->periods = model->counted = 0;
	model->last_reading = model->step;
}

static void run_under_quota(struct model *model)
{
	int phase = below(model, PERIOD);

	model->pool = model->quota = 30 + below(model, 200);
	for (int cpu = 0; cpu < CPUS; cpu++)
		start_cpu(model, cpu, 1 + below(model, 2), below(model, 2));
	for (model->step = 0; model->step < STEPS; model->step++) {
		if (model->step % PERIOD == phase)
			refill(model);
		if (model->flaws & OTHER_TIMERS && model->step % 20 == 3)
			fire(model, OWN_TIMER + 1 + model->step % PERIOD);
		for (int cpu = 0; cpu < CPUS; cpu++)
			run_cpu(model, cpu);
		if (!below(model, model->flaws & RARE_READINGS ? 300 : 15) ||
		    model->step == STEPS - 1)
			read_quota(model);
	}
	model->step = STEPS - 1;
	for (int cpu = 0; cpu < CPUS; cpu++)
		sched_file_record(
			model->file, PERF_RECORD_EXIT, 1,
			&(struct sched_sample){
				.cpu = cpu, .tid = 1, .time = time_of(STEPS) });
}

/* In steps for which a thread was throttled: all, and those found so. */
struct score {
	uint64_t truth, found;
};

static void judge_thread(struct model *model, int cpu, int tid,
			 struct score *score)
{
	const struct hwclock_thread *thread =
		hwclock_recording_find_thread(model->recording, tid, 0);

	for (int step = 0; step < STEPS; step++) {
		bool truth = model->lost[step][cpu];
		uint64_t start = 0;
		enum throttle_verdict verdict =
			hwclock_throttling_at(&model->throttling, thread, cpu,
					      &start, time_of(step) + STEP / 2);

		if (model->running[step][cpu] == tid)
			continue;
		if ((verdict == THROTTLED && !truth) ||
		    (verdict == NOT_THROTTLED && truth &&
		     !(model->flaws & NO_COUNTERS)))
			fail_msg("thread %d has verdict %d in step %d", tid,
				 verdict, step);
		score->truth += truth;
		score->found += verdict == THROTTLED;
	}
}

/* No moment has a wrong verdict. Gives the percentage of the throttled time that is found. */
static int throttling_found(enum flaw flaws)
{
	struct score score = { 0 };

	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		struct model *model = begin(seed, flaws);

		run_under_quota(model);
		read_back(model);
		for (int cpu = 0; cpu < CPUS; cpu++) {
			for (int task = 0; task < model->cpus[cpu].members;
			     task++)
				judge_thread(model, cpu, tid_of(cpu, task),
					     &score);
		}
		end(model);
	}
	assert_true(score.truth > (uint64_t)SEEDS * STEPS);
	return score.truth ? score.found * 100 / score.truth : 0;
}

static void test_throttling(void **state __maybe_unused)
{
	assert_in_range(throttling_found(0), 90, 100);
}

static void test_timers_of_other_cgroups(void **state __maybe_unused)
{
	assert_in_range(throttling_found(OTHER_TIMERS), 90, 100);
}

static void test_poor_evidence_of_throttling(void **state __maybe_unused)
{
	assert_in_range(throttling_found(NO_TIMERS), 40, 100);
	assert_in_range(throttling_found(RARE_READINGS), 60, 100);
	assert_in_range(throttling_found(RARE_READINGS | OTHER_TIMERS), 20,
			100);
	assert_int_equal(throttling_found(NO_COUNTERS), 0);
}

/* The thread waits from step 10 to 30, through a refill in step 25. The scan is in step 50. */
static enum throttle_verdict verdict_after_move(int move, int exit, int step)
{
	struct model *model = begin(1, 0);
	struct sched_note moves = { .kind = NOTE_MOVES,
				    .age_ns = (50 - move) * STEP };
	enum throttle_verdict verdict;
	int tid = tid_of(0, 0);
	uint64_t start = 0;

	switch_to(model, 0, tid);
	model->step = 10;
	switch_to(model, 0, tid_of(0, 1));
	model->step = 25;
	fire(model, OWN_TIMER);
	model->step = 30;
	switch_to(model, 0, tid);
	sched_file_note(model->file, -1, time_of(50), moves);
	sched_file_record(model->file, PERF_RECORD_EXIT, tid,
			  &(struct sched_sample){ .tid = tid,
						  .time = time_of(exit) });
	read_back(model);
	verdict = hwclock_throttling_at(
		&model->throttling,
		hwclock_recording_find_thread(model->recording, tid,
					      time_of(step)),
		0, &start, time_of(step));
	end(model);
	return verdict;
}

static void test_thread_that_no_scan_found(void **state __maybe_unused)
{
	assert_int_equal(verdict_after_move(5, 40, 20), MAYBE_THROTTLED);
	assert_int_equal(verdict_after_move(5, 40, 28), NOT_THROTTLED);
	assert_int_equal(verdict_after_move(22, 40, 20), NOT_THROTTLED);
	assert_int_equal(verdict_after_move(5, 60, 20), NOT_THROTTLED);
}

static void read_steal(struct model *model)
{
	struct sched_note note = { .kind = NOTE_STEAL };

	note.steal.unit_ns = STEAL_UNIT * STEP;
	note.steal.ns =
		(uint64_t)(model->counted / STEAL_UNIT) * note.steal.unit_ns;
	if (note.steal.ns)
		add_reading(model, note);
	model->counted %= STEAL_UNIT;
	model->last_reading = model->step;
}

/* The hypervisor takes the CPU in bursts. On a shared one, it hits only the first thread. */
static void run_in_guest(struct model *model)
{
	struct model_cpu *cpu = model->cpus;
	int away = 0;

	start_cpu(model, 0, model->flaws & SHARED_CPU ? 2 : 1, false);
	model->counted = below(model, STEAL_UNIT);
	for (model->step = 0; model->step < STEPS; model->step++) {
		model->lost[model->step][0] = away > 0;
		model->running[model->step][0] = cpu->tid;
		if (away) {
			away--;
			model->counted += !(model->flaws & NOT_STEAL) ||
					  !below(model, 20);
			continue;
		}
		if (!(model->flaws & NO_SAMPLES) &&
		    (!(model->flaws & DELAYED_SAMPLES) ||
		     model->step >= STEPS / 2))
			sched_file_sample(model->file,
					  &(struct sched_sample){
						  .tid = cpu->tid,
						  .time = time_of(model->step),
						  .ip = 0x1000 });
		if (model->step - model->last_reading > STEAL_UNIT)
			read_steal(model);
		if (model->step >= cpu->turn_end)
			pick(model, 0);
		if (cpu->tid == tid_of(0, 0) && !below(model, 12))
			away = 8 + below(model, 12);
	}
	switch_to(model, 0, 0);
}

static uint64_t stolen_from(struct model *model, int tid)
{
	const struct hwclock_thread *thread =
		hwclock_recording_find_thread(model->recording, tid, 0);
	struct steal_tally tally = { 0 };
	uint64_t stolen = 0;

	for (uint64_t time = time_of(STEPS); thread && time > time_of(0);) {
		struct stored_interval interval = hwclock_schedule_interval(
			&model->schedule, thread, time);

		if (interval.state == HWCLOCK_STATE_RUNNING)
			stolen += hwclock_stolen_time(
				&model->steal, &tally, thread, 0,
				max_u64(interval.start, time_of(0)), time);
		time = interval.start;
	}
	return stolen;
}

/* In each recording, so many percent of the time that the CPU was away are called stolen. */
static void expect_steal(enum flaw flaws, int least, int most)
{
	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		struct model *model = begin(seed, flaws);
		uint64_t away = 0;

		run_in_guest(model);
		read_back(model);
		for (int step = 0; step < STEPS; step++)
			away += model->lost[step][0] * STEP;
		assert_in_range(stolen_from(model, tid_of(0, 0)),
				away * least / 100, away * most / 100);
		assert_int_equal(stolen_from(model, tid_of(0, 1)), 0);
		end(model);
	}
}

static void test_steal(void **state __maybe_unused)
{
	expect_steal(0, 90, 101);
	expect_steal(NO_SAMPLES, 90, 101);
}

static void test_steal_goes_to_its_thread(void **state __maybe_unused)
{
	expect_steal(SHARED_CPU, 85, 101);
	expect_steal(SHARED_CPU | NO_SAMPLES, 0, 101);
	expect_steal(SHARED_CPU | DELAYED_SAMPLES, 20, 101);
}

static void test_late_samples_alone_are_no_steal(void **state __maybe_unused)
{
	expect_steal(NO_COUNTERS, 0, 0);
	expect_steal(NOT_STEAL, 0, 6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_throttling),
		cmocka_unit_test(test_timers_of_other_cgroups),
		cmocka_unit_test(test_poor_evidence_of_throttling),
		cmocka_unit_test(test_thread_that_no_scan_found),
		cmocka_unit_test(test_steal),
		cmocka_unit_test(test_steal_goes_to_its_thread),
		cmocka_unit_test(test_late_samples_alone_are_no_steal),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
