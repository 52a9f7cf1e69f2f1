// SPDX-License-Identifier: GPL-2.0
/* Tables and lanes, in memory and in temporary files, with and without a second thread; and histograms. */
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "../support/pt-events.h"
#include "analysis/histogram.h"
#include "base/lanes.h"
#include "base/table.h"

#include <cmocka.h>

#define BATCH_ITEMS 256
#define NR_LANES 9

/* An item comes up to @disorder places from where it belongs, and with @max_late a few come anywhere. */
static void check_table(size_t count, size_t run_items, uint64_t disorder,
			size_t max_late, bool in_thread)
{
	struct table table = { .item_size = 8,
			       .compare = compare_leading_u64,
			       .run_items = run_items,
			       .max_late = max_late,
			       .in_thread = in_thread };
	struct table_cursor cursor = { .table = &table,
				       .end = count,
				       .buffer_items = 7 };
	uint64_t values[1000], state = count;
	const void *item;

	for (size_t i = 0; i < count; i++) {
		values[i] = i + random_below(&state, disorder);
		if (max_late && !random_below(&state, 40))
			values[i] = random_below(&state, i + 1);
		assert_int_equal(hwclock_table_add(&table, &values[i]), 0);
	}
	assert_int_equal(hwclock_table_sort(&table), 0);
	assert_int_equal(table.spilled, count > run_items);
	qsort(values, count, sizeof(*values), compare_leading_u64);
	for (; !hwclock_table_peek(&cursor, &item) && item; cursor.next++)
		assert_int_equal(*(const uint64_t *)item, values[cursor.next]);
	assert_int_equal(cursor.next, count);
	hwclock_table_cursor_free(&cursor);
	hwclock_table_free(&table);
}

static void a_table_sorts_in_memory_and_beyond(void **state __maybe_unused)
{
	static const size_t counts[] = { 0, 1, 50, 51, 100, 999, 1000 };

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		for (uint64_t disorder = 1; disorder < 10000; disorder *= 3) {
			check_table(counts[i], 50, disorder, 0, false);
			check_table(counts[i], 50, disorder, 0, true);
			check_table(counts[i], 50, disorder, 5, false);
			check_table(counts[i], 50, disorder, 100, true);
		}
	}
}

/* Item number N has the time 2 * N + 2, and goes to a random lane. */
static void check_lanes(size_t count, bool in_thread)
{
	struct lanes lanes = { .item_size = 8,
			       .memory = sizeof(uint64_t) * BATCH_ITEMS,
			       .in_thread = in_thread };
	uint32_t *lane_of = calloc(count + 1, sizeof(*lane_of));
	uint64_t last[NR_LANES + 1] = {}, state = count;

	for (size_t i = 0; i < count; i++) {
		uint64_t time = 2 * i + 2;

		lane_of[i] = random_below(&state, NR_LANES);
		assert_int_equal(hwclock_lanes_add(&lanes, lane_of[i], &time),
				 0);
	}
	assert_int_equal(hwclock_lanes_finish(&lanes), 0);
	assert_int_equal(lanes.spilled, count >= BATCH_ITEMS);
	for (size_t i = 0; i <= count; i++) {
		for (uint32_t lane = 0; lane <= NR_LANES; lane++) {
			const uint64_t *found =
				hwclock_lanes_before(&lanes, lane, 2 * i + 2);

			assert_int_equal(found ? *found : 0, last[lane]);
		}
		last[lane_of[i]] = 2 * i + 2;
	}
	hwclock_lanes_free(&lanes);
	free(lane_of);
}

static void lanes_find_the_item_before(void **state __maybe_unused)
{
	static const size_t counts[] = { 0, 1, 255, 256, 257, 512, 5000 };

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		check_lanes(counts[i], false);
		check_lanes(counts[i], true);
	}
}

static void a_writer_that_fails_is_heard(void **state __maybe_unused)
{
	struct table table = { .item_size = 8,
			       .compare = compare_leading_u64,
			       .run_items = 50,
			       .in_thread = true };
	struct lanes lanes = { .item_size = 8, .memory = 8, .in_thread = true };
	struct rlimit old, small;

	getrlimit(RLIMIT_FSIZE, &old);
	small = (struct rlimit){ 1000, old.rlim_max };
	signal(SIGXFSZ, SIG_IGN);
	for (int to_table = 0; to_table < 2; to_table++) {
		int err = 0;

		hwclock_set_error("none");
		setrlimit(RLIMIT_FSIZE, &small);
		for (uint64_t value = 0; !err && value < 1000; value++)
			err = to_table ? hwclock_table_add(&table, &value) :
					 hwclock_lanes_add(&lanes, 0, &value);
		setrlimit(RLIMIT_FSIZE, &old);
		assert_int_equal(err, HWCLOCK_ESYS);
		assert_non_null(strstr(hwclock_error(),
				       "cannot write a temporary file"));
	}
	hwclock_table_free(&table);
	hwclock_lanes_free(&lanes);
}

static void percentiles_are_within_a_hundredth(void **state __maybe_unused)
{
	unsigned int seed = 1;
	uint64_t values[100];

	for (size_t count = 1; count <= ARRAY_SIZE(values); count++) {
		struct histogram histogram = { 0 };

		for (size_t i = 0; i < count; i++) {
			values[i] = rand_r(&seed);
			values[i] >>= rand_r(&seed) % 32;
			assert_int_equal(hwclock_histogram_add(&histogram,
							       values[i]),
					 0);
		}
		qsort(values, count, sizeof(*values), compare_leading_u64);
		for (unsigned int percent = 1; percent <= 100; percent++) {
			uint64_t truth =
				values[(count * percent + 99) / 100 - 1];

			assert_in_range(hwclock_histogram_percentile(&histogram,
								     percent),
					truth - truth / 100,
					truth + truth / 100);
		}
		hwclock_histogram_free(&histogram);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_table_sorts_in_memory_and_beyond),
		cmocka_unit_test(lanes_find_the_item_before),
		cmocka_unit_test(a_writer_that_fails_is_heard),
		cmocka_unit_test(percentiles_are_within_a_hundredth),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
