// SPDX-License-Identifier: GPL-2.0
/* The recorder's rings, against a model of the kernel and of intel_pt. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "../../perf-hwclock/record/capture/ring.h"

#define SIZE 16384

static struct perf_event_mmap_page page;
static _Alignas(8) char area[SIZE];
static char witness[RING_WITNESS];
static struct ring ring;
static uint64_t traced;

static int reset(void **state __maybe_unused)
{
	memset(&page, 0, sizeof(page));
	memset(area, 0, sizeof(area));
	memset(witness, 0, sizeof(witness));
	traced = 0;
	ring = (struct ring){ .page = &page,
			      .data = area,
			      .size = SIZE,
			      .aux = area,
			      .aux_size = SIZE,
			      .witness = witness };
	return 0;
}

/* Never zero, and different on each lap. */
static char byte_at(uint64_t offset)
{
	return 1 + offset % 251;
}

/* In overwrite mode the driver gives the head as an offset in the buffer. */
static void trace(size_t bytes, bool overwrite)
{
	for (; bytes--; traced++)
		area[traced % SIZE] = byte_at(traced);
	page.aux_head = overwrite ? traced % SIZE : traced;
}

static void assert_last_bytes(struct span span, size_t size)
{
	uint64_t offset = traced - size;

	assert_int_equal(span_size(&span), size);
	for (int part = 0; part < 2; part++) {
		for (size_t i = 0; i < span.size[part]; i++)
			assert_int_equal(span.part[part][i], byte_at(offset++));
	}
}

static void a_record_that_wraps_is_whole(void **state __maybe_unused)
{
	const struct sample_start sample = { .header = { PERF_RECORD_SAMPLE, 0,
							 sizeof(sample) },
					     .id = 7,
					     .time = 42 };
	uint64_t position = 3 * SIZE - 16, copy[8], time = 0;

	ring.tail = position;
	memcpy(area + SIZE - 16, &sample, 16);
	memcpy(area, &sample.ip, sizeof(sample) - 16);
	position += sizeof(sample);
	page.data_head = position;
	ring_begin(&ring);
	/* What comes after the pass began waits for the next. */
	page.data_head += 64;
	assert_true(ring_peek(&ring, &time));
	assert_int_equal(time, 42);
	assert_memory_equal(ring_next(&ring, copy), &sample, sizeof(sample));
	assert_false(ring_peek(&ring, &time));
	assert_int_equal(page.data_tail, 0);
	ring_release(&ring);
	assert_int_equal(page.data_tail, position);
}

static void a_full_trace_has_each_byte_once(void **state __maybe_unused)
{
	static const size_t steps[] = { 1, 0, SIZE - 1, SIZE, 4097, SIZE - 3 };

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		struct span span;

		trace(steps[i], false);
		span = ring_aux_begin(&ring);
		assert_last_bytes(span, steps[i]);
		assert_int_equal(span.offset, traced - steps[i]);
		ring_aux_end(&ring);
		assert_int_equal(page.aux_tail,
				 traced - traced % getpagesize());
	}
}

static void snapshots_hold_the_latest_bytes(void **state __maybe_unused)
{
	static const struct {
		size_t step, most, expected;
	} steps[] = {
		{ 0, SIZE, 0 },		  { 100, SIZE, 100 },
		{ 0, SIZE, 0 },		  { 5000, SIZE, 5100 },
		{ SIZE - 8, SIZE, SIZE }, { 16, 999, 999 },
		{ SIZE, SIZE, SIZE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		struct span span;

		trace(steps[i].step, true);
		span = ring_aux_snapshot(&ring, steps[i].most);
		assert_last_bytes(span, steps[i].expected);
		assert_int_equal(span.offset, traced - steps[i].expected);
	}
}

static void lapped_snapshots_do_not_overlap(void **state __maybe_unused)
{
	struct span first, second;

	trace(3 * SIZE + 10, true);
	first = ring_aux_snapshot(&ring, SIZE);
	assert_last_bytes(first, SIZE);
	trace(5 * SIZE + 20, true);
	second = ring_aux_snapshot(&ring, SIZE);
	assert_last_bytes(second, SIZE);
	assert_true(second.offset > first.offset + SIZE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(a_record_that_wraps_is_whole, reset),
		cmocka_unit_test_setup(a_full_trace_has_each_byte_once, reset),
		cmocka_unit_test_setup(snapshots_hold_the_latest_bytes, reset),
		cmocka_unit_test_setup(lapped_snapshots_do_not_overlap, reset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
