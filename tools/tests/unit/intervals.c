// SPDX-License-Identifier: GPL-2.0
/* The analysis of generated recordings, against what the generator knows. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../support/pt-core.h"
#include "../support/pt-file.h"
#include "marks/internal.h"
#include "perf-hwclock/analysis.h"
#include "timeline/checkpoints.h"

#include <cmocka.h>

#define SEEDS 100
#define CPUS 3
#define THREADS 5
#define STEPS 300
#define STEP_TICKS 1000

/* Step N is at time N + 1, in units of STEP_TICKS. Thread N has the ID N + 1. */
struct schedule {
	enum hwclock_state truth[THREADS][STEPS]; /* from that step to the next */
	uint64_t reached[THREADS]; /* by the intervals so far */
	uint64_t cpu_reached[CPUS];
	uint64_t first[THREADS]; /* the time of its first record */
	uint64_t unknown; /* after that */
	uint64_t samples;
};

enum harm {
	HARM_NONE,
	HARM_LOSS, /* runs of one CPU's records give way to a LOST record */
	HARM_SILENT, /* one record is missing, with nothing to say so */
};

struct scheduler {
	struct pt_file file;
	struct schedule *schedule;
	uint64_t random, harm_random;
	enum harm harm;
	int running[CPUS]; /* or -1 */
	unsigned int to_lose[CPUS];
	bool has_lost[CPUS];
	enum hwclock_state states[THREADS];
};

static int fd;
static char path[32];

static struct hwclock_recording *open_recording(void)
{
	const struct hwclock_timeline_opts opts = { .sz = sizeof(opts) };
	struct hwclock_recording *recording;

	assert_int_equal(hwclock_recording_open(&recording, path, &opts), 0);
	return recording;
}

static bool is_dropped(struct scheduler *s, struct pt_place place, int step)
{
	unsigned int *to_lose = &s->to_lose[place.cpu];

	if (s->harm == HARM_SILENT)
		return step == (int)(s->harm_random % (STEPS / 2));
	if (s->harm == HARM_LOSS && !*to_lose && step < STEPS / 2 &&
	    !random_below(&s->harm_random, 20))
		*to_lose = 1 + random_below(&s->harm_random, 6);
	if (*to_lose) {
		--*to_lose;
		s->has_lost[place.cpu] = true;
		return true;
	}
	if (s->has_lost[place.cpu])
		pt_file_record(&s->file, place, PERF_RECORD_LOST, 0,
			       (uint64_t[]){ 0, 1 }, 16);
	s->has_lost[place.cpu] = false;
	return false;
}

/* One CPU takes a sample, lets its thread go, or picks one that waits. */
static void take_step(struct scheduler *s, int step)
{
	int cpu = random_below(&s->random, CPUS), thread = s->running[cpu];
	bool sample = thread >= 0 && random_below(&s->random, 2);
	uint16_t misc = 0;
	struct pt_place place;

	if (thread < 0) {
		do
			thread = random_below(&s->random, THREADS);
		while (s->states[thread] == HWCLOCK_STATE_RUNNING);
		s->running[cpu] = thread;
		s->states[thread] = HWCLOCK_STATE_RUNNING;
	} else if (!sample) {
		bool preempted = random_below(&s->random, 2);

		s->running[cpu] = -1;
		s->states[thread] = preempted ? HWCLOCK_STATE_PREEMPTED :
						HWCLOCK_STATE_BLOCKED;
		misc = PERF_RECORD_MISC_SWITCH_OUT |
		       (preempted ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0);
	}
	place = (struct pt_place){ cpu, thread + 1, (step + 1) * STEP_TICKS };
	if (is_dropped(s, place, step))
		return;
	if (!s->schedule->first[thread])
		s->schedule->first[thread] = place.tsc;
	s->schedule->samples += sample;
	if (sample)
		pt_file_sample(&s->file, place, NULL, 0);
	else
		pt_file_record(&s->file, place, PERF_RECORD_SWITCH, misc, NULL,
			       0);
}

static void write_schedule(struct schedule *schedule, uint64_t seed,
			   enum harm harm)
{
	struct scheduler s = {
		.file = PT_FILE_DEFAULTS,
		.schedule = schedule,
		.random = seed,
		.harm_random = seed * 7919,
		.harm = harm,
		.running = { -1, -1, -1 },
	};

	*schedule = (struct schedule){ 0 };
	s.file.info.conv = (struct hwclock_conv){ .mult = 1 };
	pt_file_begin(&s.file, path);
	for (int step = 0; step < STEPS; step++) {
		take_step(&s, step);
		for (int i = 0; i < THREADS; i++)
			schedule->truth[i][step] = s.states[i];
	}
	pt_file_end(&s.file);
}

static int judge_interval(void *context,
			  const struct hwclock_interval *interval)
{
	struct schedule *schedule = context;
	int thread = interval->thread->tid - 1;

	assert_true(interval->start < interval->end);
	if (schedule->reached[thread])
		assert_int_equal(interval->start, schedule->reached[thread]);
	schedule->reached[thread] = interval->end;
	if (interval->state == HWCLOCK_STATE_UNKNOWN) {
		schedule->unknown += interval->end > schedule->first[thread];
		return 0;
	}
	for (uint64_t at = interval->start; at < interval->end;
	     at += STEP_TICKS)
		assert_int_equal(interval->state,
				 schedule->truth[thread][at / STEP_TICKS - 1]);
	if (interval->state == HWCLOCK_STATE_RUNNING) {
		assert_true(interval->start >=
			    schedule->cpu_reached[interval->cpu]);
		schedule->cpu_reached[interval->cpu] = interval->end;
	}
	return 0;
}

/* Gives how many intervals were unknown that a whole recording would tell. */
static uint64_t judge_schedules(enum harm harm)
{
	uint64_t unknown = 0;

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct hwclock_recording *recording;
		struct schedule schedule;

		write_schedule(&schedule, seed, harm);
		recording = open_recording();
		assert_int_equal(hwclock_thread_intervals(
					 recording, judge_interval, &schedule),
				 0);
		for (int i = 0; i < THREADS; i++)
			assert_int_equal(schedule.reached[i],
					 STEPS * STEP_TICKS);
		unknown += schedule.unknown;
		hwclock_recording_close(recording);
	}
	return unknown;
}

static void intervals_tile_a_life_and_are_true(void **state __maybe_unused)
{
	assert_int_equal(judge_schedules(HARM_NONE), 0);
}

static void missing_records_make_them_unknown(void **state __maybe_unused)
{
	assert_true(judge_schedules(HARM_LOSS) > SEEDS);
	assert_true(judge_schedules(HARM_SILENT) > 0);
}

static uint64_t count_samples(const struct hwclock_recording *recording,
			      const struct hwclock_selection *selection)
{
	const struct hwclock_event *event;
	struct hwclock_iterator *it;
	uint64_t count = 0;

	assert_int_equal(hwclock_iterator_open(&it, recording, selection), 0);
	while (!hwclock_iterator_next(it, &event))
		count += event->kind == HWCLOCK_KIND_SAMPLE;
	hwclock_iterator_close(it);
	return count;
}

static void records_split_at_any_time(void **state __maybe_unused)
{
	struct hwclock_recording *recording;
	struct schedule schedule;

	write_schedule(&schedule, 1, HARM_NONE);
	recording = open_recording();
	for (uint64_t time = 1; time <= STEPS * STEP_TICKS; time += 333) {
		struct hwclock_selection before = { .sz = sizeof(before),
						    .end = time };
		struct hwclock_selection after = { .sz = sizeof(after),
						   .start = time + 1 };

		assert_int_equal(count_samples(recording, &before) +
					 count_samples(recording, &after),
				 schedule.samples);
	}
	hwclock_recording_close(recording);
}

static void flip(off_t at, uint16_t bits)
{
	uint16_t size;

	assert_int_equal(pread(fd, &size, sizeof(size), at), sizeof(size));
	size ^= bits;
	assert_int_equal(pwrite(fd, &size, sizeof(size), at), sizeof(size));
}

/* A wrong size that leads from @at to a later record cannot be detected. */
static bool ends_at_a_record(off_t at, uint16_t size)
{
	struct perf_event_header header;
	off_t end = at + size;

	for (; at < end; at += header.size) {
		if (pread(fd, &header, sizeof(header), at) != sizeof(header) ||
		    !header.size)
			return false;
	}
	return size && at == end;
}

static void a_wrong_size_costs_one_record(void **state __maybe_unused)
{
	struct perf_event_header header;
	struct perfdata_header start;
	struct schedule schedule;
	off_t at;

	write_schedule(&schedule, 1, HARM_NONE);
	assert_int_equal(pread(fd, &start, sizeof(start), 0), sizeof(start));
	at = start.data.offset;
	for (int i = 0; i < 40; i++, at += header.size) {
		assert_int_equal(pread(fd, &header, sizeof(header), at),
				 sizeof(header));
		for (int bit = 0; i >= 2 && bit < 16; bit++) {
			struct schedule judged = schedule;
			struct hwclock_recording *recording;

			if (ends_at_a_record(at, header.size ^ 1 << bit))
				continue;
			flip(at + offsetof(typeof(header), size), 1 << bit);
			recording = open_recording();
			assert_true(recording->file->damaged);
			assert_in_range(count_samples(recording, NULL),
					schedule.samples - 1, schedule.samples);
			hwclock_thread_intervals(recording, judge_interval,
						 &judged);
			hwclock_recording_close(recording);
			flip(at + offsetof(typeof(header), size), 1 << bit);
		}
	}
}

/* Long enough for a few checkpoints. Two threads take turns in it. */
static void write_trace(bool cyc)
{
	struct pt_file file = PT_FILE_DEFAULTS;
	const struct core_setup setup = {
		.seed = 1,
		.size = 3500000,
		.start = 1000000,
		.n = file.info.tsc_ctc_n,
		.d = file.info.tsc_ctc_d,
		.nonturbo = file.info.max_nonturbo_ratio,
		.mtc_period = file.mtc_period,
		.psb_period = 2048,
		.cyc = cyc,
		.upsets = true,
	};
	struct core_trace trace;
	uint64_t last;

	core_run(&setup, &trace);
	last = trace.truths[trace.nr_truths - 1].tsc;
	file.cyc = cyc;
	pt_file_begin(&file, path);
	for (int i = 0; i < 1000; i++)
		pt_file_record(&file,
			       (struct pt_place){ 0, 1 + i % 2,
						  2 + last / 1000 * i },
			       PERF_RECORD_SWITCH, 0, NULL, 0);
	pt_file_auxtrace(&file, (struct pt_place){ 0, -1, last }, 0,
			 trace.bytes.data, trace.bytes.size);
	pt_file_end(&file);
	core_trace_free(&trace);
}

static uint64_t span_cycles(const struct hwclock_recording *recording,
			    const struct hwclock_index *index,
			    const struct hwclock_mark *mark)
{
	struct hwclock_selection selection = { .sz = sizeof(selection),
					       .index = index };
	struct hwclock_marks *marks;
	struct hwclock_spans *spans;
	uint64_t cycles;

	assert_int_equal(hwclock_marks_create(&marks, "")	?:
				 hwclock_marks_add(marks, mark) ?:
				 hwclock_marks_finish(marks),
			 0);
	selection.mark_table = marks;
	assert_int_equal(hwclock_spans_open(&spans, recording, &selection, 1),
			 0);
	cycles = spans->slowest[0]->cycles;
	hwclock_spans_close(spans);
	hwclock_marks_free(marks);
	return cycles;
}

/* The first events from @tsc on, by an iterator with @index and by one without. */
static void seeks_alike(const struct hwclock_recording *recording,
			const struct hwclock_index *index, uint64_t tsc)
{
	struct hwclock_selection selection = { .sz = sizeof(selection),
					       .index = index };
	struct hwclock_iterator *near, *far;
	const struct hwclock_event *a, *b;

	assert_int_equal(hwclock_iterator_open(&near, recording, &selection),
			 0);
	assert_int_equal(hwclock_iterator_next(near, &a), 0);
	assert_int_equal(hwclock_iterator_seek(near, tsc), 0);
	selection = (struct hwclock_selection){ .sz = sizeof(selection),
						.start_tsc = tsc };
	assert_int_equal(hwclock_iterator_open(&far, recording, &selection), 0);
	for (int i = 0; i < 2000; i++) {
		assert_int_equal(hwclock_iterator_next(near, &a), 0);
		assert_int_equal(hwclock_iterator_next(far, &b), 0);
		assert_true(a->tsc >= tsc && a->tsc == b->tsc &&
			    a->kind == b->kind);
		assert_true(a->cycles == b->cycles && a->tid == b->tid &&
			    a->ip == b->ip);
	}
	hwclock_iterator_close(near);
	hwclock_iterator_close(far);
}

static void a_seek_gives_what_a_full_pass_gives(void **state __maybe_unused)
{
	uint64_t random = 1;

	for (int cyc = 0; cyc < 2; cyc++) {
		struct hwclock_recording *recording;
		struct hwclock_summary *summary;
		uint64_t part;

		write_trace(cyc);
		recording = open_recording();
		assert_int_equal(hwclock_summarize(&summary, recording, NULL),
				 0);
		assert_true(summary->index->queues->count >= 2);
		part = recording->last_ticks / 10;
		for (int i = 1; i < 9; i++) {
			struct hwclock_mark mark = { .name = "span",
						     .tid = 1 + i % 2,
						     .is_span = true };
			uint64_t cycles;

			mark.tsc = i * part + random_below(&random, part);
			mark.end = mark.tsc + part / 3;
			cycles = span_cycles(recording, NULL, &mark);
			assert_true(cycles > 0);
			assert_int_equal(span_cycles(recording, summary->index,
						     &mark),
					 cycles);
			seeks_alike(recording, summary->index, mark.tsc);
		}
		hwclock_summary_free(summary);
		hwclock_recording_close(recording);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(intervals_tile_a_life_and_are_true),
		cmocka_unit_test(missing_records_make_them_unknown),
		cmocka_unit_test(records_split_at_any_time),
		cmocka_unit_test(a_wrong_size_costs_one_record),
		cmocka_unit_test(a_seek_gives_what_a_full_pass_gives),
	};

	fd = memfd_create("recording", 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
