// SPDX-License-Identifier: GPL-2.0
/* Samples that the CPU's own PMU takes: in an NMI, and by PEBS. */
#define _GNU_SOURCE
#include <sys/ioctl.h>

#include "ring.h"

#define ROUNDS 50
#define PERIOD 1000000ULL

/* Of the calling thread. Returns a descriptor or a negative errno. */
static int open_cycles(int clockid, int precise)
{
	struct perf_event_attr attr = dummy_event(clockid);

	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	attr.sample_period = PERIOD;
	attr.precise_ip = precise;
	attr.disabled = 1;
	return open_event(attr, -1, -1);
}

/* clang-format off */
FIXTURE(pmu) {
	const char *missing;
};

FIXTURE_VARIANT(pmu) {
	int clockid;
};

FIXTURE_VARIANT_ADD(pmu, ticks) {
	.clockid = CLOCK_PERF_HW_CLOCK,
};

FIXTURE_VARIANT_ADD(pmu, ns) {
	.clockid = CLOCK_PERF_HW_CLOCK_NS,
};

/* clang-format on */

FIXTURE_SETUP(pmu)
{
	self->missing = timing_missing(variant->clockid);
	if (!self->missing && open_cycles(DEFAULT_CLOCK, 0) < 0)
		self->missing = "there is no cycles counter";
}

FIXTURE_TEARDOWN(pmu)
{
}

TEST_F(pmu, nmi)
{
	struct perf_event_mmap_page *ring;
	int fd;

	if (self->missing)
		SKIP(return, "%s", self->missing);

	fd = open_cycles(variant->clockid, 0);
	ring = map_ring(fd);
	ASSERT_NE(NULL, ring);

	for (int i = 0; i < ROUNDS; i++) {
		__u64 next = now(ring), before = next, time;

		ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
		/* The NMI came after any read that no sample followed. */
		while (!(time = first_time(ring, PERF_RECORD_SAMPLE))) {
			before = next;
			next = now(ring);
		}
		ASSERT_LE(before, time);
		ASSERT_LE(time, now(ring));

		ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_DISABLE, 0));
		last_time(ring, PERF_RECORD_SAMPLE);
	}
}

/* Readings of the counter around some precise samples, and the first's time. */
struct batch {
	__u64 start, time, end;
};

/*
 * Spin for several periods. With large PEBS the samples stay in the CPU's buffer
 * until the event is disabled, which is after @batch->end. Returns false if that
 * never happens; a context switch delivers them too, hence the attempts.
 */
static bool take_batch(int fd, struct perf_event_mmap_page *ring,
		       struct batch *batch)
{
	for (int i = 0; ring && i < ROUNDS; i++) {
		bool early;

		batch->start = read_counter();
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		do {
			batch->end = read_counter();
		} while (batch->end - batch->start < 4 * PERIOD);
		early = first_time(ring, PERF_RECORD_SAMPLE);
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);

		batch->time = first_time(ring, PERF_RECORD_SAMPLE);
		if (!early && batch->time)
			return true;
	}
	return false;
}

TEST_F(pmu, large_pebs)
{
	struct perf_event_mmap_page *ring;
	struct batch batch = {};
	int fd, in_spin = 0;

	if (self->missing)
		SKIP(return, "%s", self->missing);
	fd = open_cycles(DEFAULT_CLOCK, 2);
	if (!take_batch(fd, map_ring(fd), &batch))
		SKIP(return, "there is no large PEBS with time stamps");

	fd = open_cycles(variant->clockid, 2);
	ring = map_ring(fd);
	for (int i = 0; i < ROUNDS; i++) {
		ASSERT_TRUE(take_batch(fd, ring, &batch));
		ASSERT_LE(to_time(ring, batch.start), batch.time);
		ASSERT_LE(batch.time, now(ring));
		in_spin += batch.time <= to_time(ring, batch.end);
	}
	/*
	 * A stamp from when the buffer was drained is never that early. A true
	 * one is, unless the first sample fell just before the disabling.
	 */
	EXPECT_GT(in_spin, ROUNDS / 2);
}

TEST_HARNESS_MAIN
