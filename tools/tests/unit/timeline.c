// SPDX-License-Identifier: GPL-2.0
/* The timeline's interface, and the parts that need no recording. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../../perf-hwclock/script/number.h"
#include "../support/pt-events.h"
#include "marks/internal.h"

#include <cmocka.h>

static void numbers_print_as_with_printf(void **state __maybe_unused)
{
	char ours[2 * NUMBER_MAX], theirs[NUMBER_MAX];
	uint64_t random = 1, power = 1, value = 0;
	struct column column = {};
	static struct tails tails;

	make_tails(&tails);
	for (int i = 0; i < 100000; i++) {
		/* Most are near the one before, and some wrap around. */
		if (i % 4)
			value += random_below(&random, 6000);
		else
			value = random_below(&random, 0) >> i / 4 % 64;
		if (i % 1000 == 500)
			value = UINT64_MAX - random_below(&random, 12000);
		if (i < 40)
			value = i % 2 ? (power *= 10) / 10 : power - 1;
		snprintf(theirs, sizeof(theirs), "%llu",
			 (unsigned long long)value);
		*put_column(ours, &column, &tails, value) = '\0';
		assert_string_equal(ours, theirs);
		*put_decimal(ours, value) = '\0';
		assert_string_equal(ours, theirs);
		snprintf(theirs, sizeof(theirs), "0x%llx",
			 (unsigned long long)value);
		*put_hex(ours, value) = '\0';
		assert_string_equal(ours, theirs);
	}
}

static void options_may_be_older_or_newer(void **state __maybe_unused)
{
	struct {
		struct hwclock_timeline_opts opts;
		uint64_t later;
	} newer = { .opts = { .sz = sizeof(newer), .raw = true } };
	struct hwclock_timeline *timeline;

	assert_int_equal(
		hwclock_timeline_open(&timeline, "/dev/null",
				      &(struct hwclock_timeline_opts){}),
		HWCLOCK_EARG);
	newer.later = 1;
	assert_int_equal(hwclock_timeline_open(&timeline, "/dev/null",
					       &newer.opts),
			 HWCLOCK_EARG);
	assert_null(timeline);

	newer.later = 0;
	newer.opts.reserved = &newer;
	assert_int_equal(hwclock_timeline_open(&timeline, "/no/such/file",
					       &newer.opts),
			 HWCLOCK_EARG);

	/* What lies past sz is not read. */
	newer.opts.sz = offsetof(struct hwclock_timeline_opts, tsc_art_n);
	newer.opts.tsc_art_n = 1;
	assert_int_equal(hwclock_timeline_open(&timeline, "/no/such/file",
					       &newer.opts),
			 HWCLOCK_ESYS);
}

static void marks_merge_and_passes_repeat(void **state __maybe_unused)
{
	struct core_setup setup = core_random_setup(2);
	struct hwclock_timeline_opts opts = core_opts(&setup);
	const struct hwclock_mark marks[] = {
		{ .tsc = 1, .name = "early", .tid = -1 },
		{ .tsc = setup.start + 5000, .name = "inside", .tid = 7 },
	};
	struct hwclock_selection selection = { .sz = sizeof(selection) };
	struct hwclock_marks *table;
	const struct hwclock_event *event;
	struct hwclock_recording *recording;
	struct core_trace trace;
	struct hwclock_iterator *other;
	struct events with;
	size_t found = 0;

	assert_int_equal(hwclock_marks_create(&table, "marks"), 0);
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		assert_int_equal(hwclock_marks_add(table, &marks[i]), 0);
	assert_int_equal(hwclock_marks_finish(table), 0);
	selection.mark_table = table;
	core_run(&setup, &trace);
	opts.threads = 2;
	recording = open_bytes(&trace.bytes, &opts);
	assert_int_equal(hwclock_iterator_open(&other, recording, NULL), 0);
	assert_int_equal(hwclock_iterator_next(other, &event), 0);
	with = read_events(recording, &selection);
	/* That pass has not moved the other. */
	assert_int_equal(hwclock_iterator_next(other, &event), 0);
	assert_int_equal(event->tsc, trace.truths[1].tsc);
	hwclock_iterator_close(other);
	assert_int_equal(with.count, trace.nr_truths + 2);
	for (size_t i = 0; i < with.count; i++) {
		event = &with.items[i];
		assert_true(!i || event->tsc >= event[-1].tsc);
		if (event->kind == HWCLOCK_KIND_MARK &&
		    found < ARRAY_SIZE(marks)) {
			assert_string_equal(event->name, marks[found].name);
			assert_int_equal(event->tid, marks[found].tid);
			assert_int_equal(event->value, found++);
		}
	}
	assert_int_equal(found, 2);
	selection.reserved[0] = table;
	assert_int_equal(hwclock_iterator_open(&other, recording, &selection),
			 HWCLOCK_EARG);
	hwclock_marks_free(table);
	hwclock_recording_close(recording);
	core_trace_free(&trace);
	free(with.items);
}

/* This was recorded in a PID namespace, so next_pid is not a sample's tid. */
static void inferred_switches_pair_up(void **state __maybe_unused)
{
	struct hwclock_selection selection = {
		.sz = sizeof(selection),
		.kinds = HWCLOCK_KIND_BIT(HWCLOCK_KIND_SWITCH_IN) |
			 HWCLOCK_KIND_BIT(HWCLOCK_KIND_SWITCH_OUT),
		.infer_switches = true,
	};
	const struct hwclock_event *last[64] = {};
	struct hwclock_recording *recording;
	struct events events;
	size_t pairs = 0;
	char path[4096];

	snprintf(path, sizeof(path), "%s/linuxtracepoints/perf.data",
		 getenv("CORPUS") ?: "../shared/traces");
	if (access(path, F_OK))
		skip();
	assert_int_equal(hwclock_recording_open(&recording, path, NULL), 0);
	events = read_events(recording, &selection);
	for (size_t i = 0; i < events.count; i++) {
		const struct hwclock_event *event = &events.items[i], *before;

		assert_in_range(event->cpu, 0, ARRAY_SIZE(last) - 1);
		before = last[event->cpu];
		last[event->cpu] = event;
		/* A thread that has exited has no tid. */
		if (!before || before->kind != HWCLOCK_KIND_SWITCH_IN ||
		    event->tid <= 0)
			continue;
		assert_int_equal(event->kind, HWCLOCK_KIND_SWITCH_OUT);
		assert_int_equal(before->tid, event->tid);
		pairs++;
	}
	assert_true(pairs > 20);
	hwclock_recording_close(recording);
	free(events.items);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_print_as_with_printf),
		cmocka_unit_test(options_may_be_older_or_newer),
		cmocka_unit_test(marks_merge_and_passes_repeat),
		cmocka_unit_test(inferred_switches_pair_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
