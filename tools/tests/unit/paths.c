// SPDX-License-Identifier: GPL-2.0
/* Critical paths in generated schedules, against what the generator knows. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "../support/scheduler.h"
#include "marks/internal.h"
#include "perf-hwclock/explain.h"

#include <cmocka.h>

#define SEEDS 40

/* Their addresses stand for the places where simulated tasks wait and compute. */
#define SITE(n)                                              \
	static __attribute__((noinline)) void site_##n(void) \
	{                                                    \
		printf("%d", n);                             \
	}
SITE(0)
SITE(1)
SITE(2)
SITE(3)
SITE(4)

static int fd;
static struct simulation sim;

struct explained {
	struct hwclock_recording *recording;
	struct hwclock_symbols *symbols;
	struct hwclock_marks *marks;
	struct hwclock_explanation *found;
};

static void add_span(struct explained *to, uint64_t start, uint64_t end,
		     int tid, uint64_t id)
{
	const struct hwclock_mark mark = { .tsc = start,
					   .end = end,
					   .name = "span",
					   .tid = tid,
					   .is_span = true,
					   .id = id };

	if (!to->marks)
		assert_int_equal(hwclock_marks_create(&to->marks, ""), 0);
	assert_int_equal(hwclock_marks_add(to->marks, &mark), 0);
}

static void explain(struct explained *it, size_t top)
{
	struct hwclock_selection selection = { .sz = sizeof(selection) };
	const uint64_t base = (uintptr_t)getauxval(AT_PHDR) & -4096;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	assert_int_equal(hwclock_marks_finish(it->marks), 0);
	assert_int_equal(hwclock_recording_open(&it->recording, path, NULL), 0);
	assert_int_equal(
		hwclock_symbols_open(&it->symbols, it->recording, NULL), 0);
	assert_int_equal(hwclock_symbols_add_image(it->symbols,
						   "/proc/self/exe", &base),
			 0);
	selection.mark_table = it->marks;
	selection.symbols = it->symbols;
	assert_int_equal(
		hwclock_explain(&it->found, it->recording, &selection, top), 0);
}

static void release(struct explained *it)
{
	hwclock_explanation_free(it->found);
	hwclock_symbols_close(it->symbols);
	hwclock_recording_close(it->recording);
	hwclock_marks_free(it->marks);
}

static int site_of(const struct hwclock_function *function)
{
	assert_memory_equal(function->name, "site_", 5);
	return function->name[5] - '0';
}

static bool is_task(const struct hwclock_thread *thread, int task)
{
	return task >= 0 && thread->tid == sim.tids[task];
}

static bool culprit_is_true(const struct hwclock_cause *step, int moment,
			    const struct sim_task *task)
{
	int by = task->state == SIM_RUNNABLE ? sim.cpus[moment][task->cpu] :
					       task->ended_by;

	if (step->by_thread)
		return is_task(step->by_thread, by) &&
		       (!step->by_stack || task->state == SIM_BLOCKED ||
			site_of(step->by_stack->functions[0]) ==
				sim.tids[by] % SIM_SITES);
	/* Until a new task runs or moves, its CPU is not known. */
	if (!step->by_name)
		return sim.flaws || task->site < 0 ||
		       (task->state == SIM_BLOCKED && by == SIM_NOBODY);
	if (task->state == SIM_RUNNABLE)
		return by == SIM_IDLE && !strcmp(step->by_name, "idle");
	/* Without the record of its raising, a softirq is nobody's. */
	if (!strcmp(step->by_name, "interrupt"))
		return by == SIM_DEVICE || sim.flaws;
	return by == SIM_TIMER && !strcmp(step->by_name, "timer");
}

/* Whether all that @step says holds for task @number at @moment. A whole file leaves nothing open. */
static bool is_true(const struct hwclock_cause *step, int moment, int number,
		    bool has_span)
{
	static const int states[] = { SIM_RUNNING, SIM_RUNNABLE, SIM_BLOCKED };
	const struct sim_task *task = &sim.tasks[moment][number];

	if (step->state == HWCLOCK_CAUSE_UNKNOWN)
		return sim.flaws || moment < SIM_CPUS;
	if (!is_task(step->thread, number) ||
	    task->state != states[step->state] ||
	    (has_span && !sim.flaws && step->id != task->span + 1ULL))
		return false;
	if (task->state == SIM_RUNNING)
		return !step->function ||
		       site_of(step->function) == sim.tids[number] % SIM_SITES;
	if (step->function ? site_of(step->function) != task->site :
			     !sim.flaws && task->site >= 0)
		return false;
	return culprit_is_true(step, moment, task);
}

/* With records missing, a path may stop at any wait on the true way. */
static bool is_on_path(const struct hwclock_cause *step, int moment, int task)
{
	for (int next; (next = sim.tasks[moment][task].awaits) >= 0;
	     task = next) {
		if (sim.flaws && is_true(step, moment, task, true))
			return true;
	}
	return is_true(step, moment, task, true);
}

static const struct sim_span *span_of(const struct hwclock_explained *span)
{
	return &sim.spans[span->mark->id - 1];
}

/* No step has more time than it was true for. Since they add up, a whole file's are exact. */
static uint64_t judge_list(const struct sim_span *span,
			   struct hwclock_cause **list, size_t count,
			   bool is_path)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t true_ns = 0;

		for (int at = span->first; at < span->end; at++) {
			if (is_path ? is_on_path(list[i], at, span->task) :
				      is_true(list[i], at, span->task, false))
				true_ns += sim.times[at + 1] - sim.times[at];
		}
		if (list[i]->ns > true_ns)
			fail_msg(
				"seed %d, moments %d to %d: %d ns for thread %d in state %d by %s, and %d are true",
				(int)sim.seed, span->first, span->end,
				(int)list[i]->ns, list[i]->thread->tid,
				list[i]->state,
				list[i]->by_name ? list[i]->by_name : "nobody",
				(int)true_ns);
		assert_true(!i || list[i]->ns <= list[i - 1]->ns);
		sum += list[i]->ns;
	}
	return sum;
}

struct piece_judge {
	const struct sim_span *span;
	uint64_t reached;
	int moment;
};

static int judge_piece(void *context, const struct hwclock_path_piece *piece)
{
	static const int states[] = { SIM_RUNNING, SIM_RUNNABLE, SIM_BLOCKED };
	struct piece_judge *judge = context;

	assert_int_equal(piece->end, judge->reached);
	judge->reached = piece->start;
	for (; piece->state != HWCLOCK_CAUSE_UNKNOWN && judge->moment >= 0 &&
	       sim.times[judge->moment + 1] > piece->start;
	     judge->moment--) {
		const struct sim_task *tasks = sim.tasks[judge->moment];
		int task = judge->span->task;

		if (sim.times[judge->moment] >= piece->end)
			continue;
		while (tasks[task].awaits >= 0 &&
		       !(sim.flaws && is_task(piece->thread, task) &&
			 tasks[task].state == states[piece->state]))
			task = tasks[task].awaits;
		if (!is_task(piece->thread, task) ||
		    tasks[task].state != states[piece->state])
			fail_msg(
				"seed %d, moment %d: thread %d in state %d, and not %d in %d",
				(int)sim.seed, judge->moment,
				piece->thread->tid, piece->state,
				sim.tids[task], tasks[task].state);
		if (sim.times[judge->moment] < piece->start)
			break;
	}
	return 0;
}

/* By state, and for waits by site. Running time is shared out by other samples in the totals. */
typedef int64_t sums_t[HWCLOCK_CAUSE_UNKNOWN + 1][SIM_SITES + 1];

static void add_up(sums_t sums, struct hwclock_cause **list, size_t count,
		   int sign)
{
	for (size_t i = 0; i < count; i++) {
		bool has_site = list[i]->function &&
				list[i]->state != HWCLOCK_CAUSE_RUNNING;

		sums[list[i]->state]
		    [has_site ? site_of(list[i]->function) : SIM_SITES] +=
			sign * (int64_t)list[i]->ns;
	}
}

struct coverage {
	uint64_t all, unknown, elsewhere, deep;
};

static void judge(struct hwclock_explanation *found, struct coverage *coverage)
{
	sums_t sums = {}, zeros = {};

	for (size_t i = 0; i < found->nr_spans; i++) {
		const struct hwclock_explained *span = found->spans[i];
		struct piece_judge pieces = { span_of(span), span->end,
					      span_of(span)->end - 1 };

		assert_int_equal(hwclock_path_each(found, span, judge_piece,
						   &pieces),
				 0);
		assert_int_equal(judge_list(span_of(span), span->path,
					    span->nr_steps, true),
				 span->ns);
		assert_int_equal(judge_list(span_of(span), span->causes,
					    span->nr_causes, false),
				 span->ns -
					 span->state_ns[HWCLOCK_CAUSE_UNKNOWN]);
		add_up(sums, span->path, span->nr_steps, 1);
		for (size_t j = 0; j < span->nr_steps; j++) {
			const struct hwclock_cause *step = span->path[j];

			coverage->all += step->ns;
			coverage->unknown +=
				step->state == HWCLOCK_CAUSE_UNKNOWN ?
					step->ns :
					0;
			coverage->elsewhere += step->via ? step->ns : 0;
			coverage->deep += step->via && step->via->via &&
					  step->via->via->via;
		}
	}
	assert_int_equal(found->nr_spans, found->nr_selected);
	add_up(sums, found->totals, found->nr_totals, -1);
	assert_memory_equal(sums, zeros, sizeof(sums));
}

/* Gives the percentage of unknown time. */
static uint64_t judge_schedules(enum sim_flaw flaws)
{
	void (*const sites[SIM_SITES])(void) = { site_0, site_1, site_2, site_3,
						 site_4 };
	const char *seeds = getenv("SEEDS");
	struct coverage coverage = {};

	for (long seed = 1; seed <= (seeds ? strtol(seeds, NULL, 0) : SEEDS);
	     seed++) {
		struct explained it = {};

		memset(&sim, 0, sizeof(sim));
		sim.seed = seed;
		sim.flaws = flaws;
		for (int i = 0; i < SIM_SITES; i++)
			sim.sites[i] = (uintptr_t)sites[i];
		simulate(&sim, fd);
		for (int i = 0; i < sim.nr_spans; i++) {
			struct sim_span *span = &sim.spans[i];

			/* One that is still open lasts until the last record. */
			if (!span->end)
				span->end = sim.nr_moments - 1;
			add_span(&it, sim.times[span->first],
				 sim.times[span->end], sim.tids[span->task],
				 i + 1);
		}
		explain(&it, SIM_SPANS);
		judge(it.found, &coverage);
		release(&it);
	}
	assert_true(coverage.elsewhere > coverage.all / 20 && coverage.deep);
	return coverage.unknown * 100 / max_u64(coverage.all, 1);
}

static void a_whole_recording_gives_the_true_path(void **state __maybe_unused)
{
	assert_int_equal(judge_schedules(0), 0);
}

static void with_losses_it_is_true_or_unknown(void **state __maybe_unused)
{
	assert_in_range(judge_schedules(SIM_LOSSES), 1, 60);
	assert_in_range(judge_schedules(SIM_LOSSES | SIM_LATE_START), 1, 70);
}

static void so_it_is_in_an_older_recording(void **state __maybe_unused)
{
	assert_in_range(judge_schedules(SIM_OLD_EVENTS), 0, 5);
}

static void and_in_a_pid_namespace(void **state __maybe_unused)
{
	assert_in_range(judge_schedules(SIM_NAMESPACE), 0, 5);
}

static void put_switch(struct hwclock_writer *file, uint64_t time, int prev,
		       int prev_state, int next)
{
	sched_file_sample(file, &(struct sched_sample){
					.event = EVENT_SWITCH,
					.tid = prev,
					.time = time,
					.fields = { prev, prev_state, next } });
}

/* Enough for the schedule to go to disk. Thread 2 has turns of 1 ns, and thread 3 of 2 ns. */
static void
a_wait_behind_many_turns_has_its_culprits(void **state __maybe_unused)
{
	struct hwclock_writer *file =
		sched_file_begin(fd, NR_SCHED_EVENTS, false);
	const uint64_t turns = 100000, start = 10, end = start + 3 * turns;
	struct hwclock_cause **path;
	struct explained it = {};

	put_switch(file, 1, 0, 0, 1);
	for (uint64_t time = start; time < end; time += 3) {
		put_switch(file, time, time == start ? 1 : 3, 0, 2);
		put_switch(file, time + 1, 2, 0, 3);
	}
	put_switch(file, end, 3, 0, 1);
	sched_file_end(file);
	add_span(&it, start, end, 1, 0);
	explain(&it, 1);
	path = it.found->spans[0]->path;
	assert_int_equal(it.found->spans[0]->nr_steps, 2);
	assert_true(path[0]->by_thread->tid == 3 && path[0]->ns == 2 * turns);
	assert_true(path[1]->by_thread->tid == 2 && path[1]->ns == turns);
	release(&it);
}

/* Each thread of a ring runs for 10 ns, wakes the next and sleeps. All are in a span throughout. */
static void a_path_goes_through_10000_threads(void **state __maybe_unused)
{
	struct hwclock_writer *file =
		sched_file_begin(fd, NR_SCHED_EVENTS, false);
	const uint64_t threads = 10000, lap = 10 * threads, laps = 8;
	struct explained it = {};
	uint64_t running = 0;

	put_switch(file, 1, 0, 0, 1);
	for (uint64_t turn = 0; turn < laps * threads; turn++) {
		int tid = 1 + turn % threads, next = 1 + (turn + 1) % threads;

		sched_file_sample(file,
				  &(struct sched_sample){ .event = EVENT_WAKING,
							  .tid = tid,
							  .time = 10 * turn + 9,
							  .fields = { next } });
		put_switch(file, 10 * turn + 10, tid, 1, next);
	}
	sched_file_end(file);
	for (uint64_t tid = 1; tid <= threads; tid++)
		add_span(&it, lap + 10 * tid - 5,
			 (laps - 1) * lap + 10 * tid - 5, tid, tid);
	explain(&it, 1);
	for (size_t i = 0; i < it.found->spans[0]->nr_steps; i++) {
		if (it.found->spans[0]->path[i]->state == HWCLOCK_CAUSE_RUNNING)
			running += it.found->spans[0]->path[i]->ns;
	}
	/* The nanosecond from a wake-up to the switch is the next thread's wait for the CPU. */
	assert_int_equal(running, (laps - 2) * (lap / 10 * 9 + 1));
	assert_int_equal(it.found->totals[0]->state, HWCLOCK_CAUSE_RUNNING);
	assert_int_equal(it.found->totals[0]->ns, threads * running);
	release(&it);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_whole_recording_gives_the_true_path),
		cmocka_unit_test(with_losses_it_is_true_or_unknown),
		cmocka_unit_test(so_it_is_in_an_older_recording),
		cmocka_unit_test(and_in_a_pid_namespace),
		cmocka_unit_test(a_wait_behind_many_turns_has_its_culprits),
		cmocka_unit_test(a_path_goes_through_10000_threads),
	};

	fd = memfd_create("recording", 0);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
