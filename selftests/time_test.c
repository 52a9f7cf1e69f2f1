// SPDX-License-Identifier: GPL-2.0
/* Times on the hardware clocks, judged by reading the counter around them. */
#define _GNU_SOURCE
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

#include "ring.h"

#define ROUNDS 200
#define NOBODY 65534
#define EXIT_AT_ONCE "PERF_HW_CLOCK_TEST_CHILD"

static struct perf_event_mmap_page *open_ring(struct perf_event_attr attr,
					      int cpu)
{
	return map_ring(open_event(attr, cpu, -1));
}

static struct perf_event_mmap_page *open_faults(int clockid)
{
	return open_ring(software_event(PERF_COUNT_SW_PAGE_FAULTS, clockid),
			 -1);
}

static void fault(void)
{
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	__atomic_store_n(page, 1, __ATOMIC_SEQ_CST);
	munmap(page, 1);
}

static void set_name(void)
{
	prctl(PR_SET_NAME, "time_test");
}

static void map_code(void)
{
	munmap(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
}

static void nap(void)
{
	struct rusage before, after;

	/* A short sleep can be over before the task has left the CPU. */
	getrusage(RUSAGE_THREAD, &before);
	do {
		usleep(1000);
		getrusage(RUSAGE_THREAD, &after);
	} while (after.ru_nvcsw == before.ru_nvcsw);
}

static void fork_and_exec(void)
{
	if (!fork()) {
		setenv(EXIT_AT_ONCE, "1", 1);
		execl("/proc/self/exe", "time_test", NULL);
		_exit(1);
	}
	wait(NULL);
}

static void __attribute__((constructor)) exit_after_exec(void)
{
	if (getenv(EXIT_AT_ONCE))
		_exit(0);
}

static int move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(0, sizeof(set), &set);
}

/* @action has to cause a record of @type with a time between two reads. */
static void expect_bracketed(struct __test_metadata *_metadata,
			     struct perf_event_mmap_page *ring, __u32 type,
			     void (*action)(void))
{
	__u64 before, after, time;

	ASSERT_NE(NULL, ring);
	before = now(ring);
	action();
	time = last_time(ring, type);
	after = now(ring);

	ASSERT_LE(before, time);
	ASSERT_LE(time, after);
}

/* clang-format off */
FIXTURE(clock) {
	const char *missing;
	struct perf_event_attr sideband;
};

FIXTURE_VARIANT(clock) {
	int clockid;
};

FIXTURE_VARIANT_ADD(clock, ticks) {
	.clockid = CLOCK_PERF_HW_CLOCK,
};

FIXTURE_VARIANT_ADD(clock, ns) {
	.clockid = CLOCK_PERF_HW_CLOCK_NS,
};

/* clang-format on */

FIXTURE_SETUP(clock)
{
	self->missing = timing_missing(variant->clockid);

	self->sideband = dummy_event(variant->clockid);
	self->sideband.comm = 1;
	self->sideband.mmap = 1;
	self->sideband.task = 1;
	self->sideband.context_switch = 1;
}

FIXTURE_TEARDOWN(clock)
{
}

TEST_F(clock, samples)
{
	struct perf_event_mmap_page *ring;

	if (self->missing)
		SKIP(return, "%s", self->missing);

	ring = open_faults(variant->clockid);
	for (int i = 0; i < ROUNDS; i++)
		expect_bracketed(_metadata, ring, PERF_RECORD_SAMPLE, fault);
}

TEST_F(clock, sideband)
{
	struct perf_event_mmap_page *ring;

	if (self->missing)
		SKIP(return, "%s", self->missing);

	ring = open_ring(self->sideband, -1);
	expect_bracketed(_metadata, ring, PERF_RECORD_COMM, set_name);
	expect_bracketed(_metadata, ring, PERF_RECORD_MMAP, map_code);
	expect_bracketed(_metadata, ring, PERF_RECORD_FORK, fork_and_exec);
	expect_bracketed(_metadata, ring, PERF_RECORD_SWITCH, nap);
}

TEST_F(clock, user_page)
{
	struct perf_event_mmap_page *ring, *plain;

	if (self->missing)
		SKIP(return, "%s", self->missing);

	ring = open_ring(self->sideband, -1);
	plain = open_ring(dummy_event(DEFAULT_CLOCK), -1);
	ASSERT_TRUE(ring && plain);

	EXPECT_TRUE(!!ring->cap_user_time_zero);
	if (variant->clockid == CLOCK_PERF_HW_CLOCK) {
		EXPECT_EQ(1, ring->time_mult);
		EXPECT_EQ(0, ring->time_shift);
		EXPECT_EQ(0, ring->time_zero);
		EXPECT_FALSE(!!ring->cap_user_time);
	} else {
		EXPECT_EQ(!!plain->cap_user_time, !!ring->cap_user_time);
	}
}

/*
 * Three events stamp each fault, one straight after the other, which is far
 * tighter than anything that can be measured from user space.
 */
static void expect_between_ticks(struct __test_metadata *_metadata, int clockid,
				 int converter_clockid)
{
	struct perf_event_mmap_page *first = open_faults(CLOCK_PERF_HW_CLOCK);
	struct perf_event_mmap_page *middle = open_faults(clockid);
	struct perf_event_mmap_page *last = open_faults(CLOCK_PERF_HW_CLOCK);
	struct perf_event_mmap_page *converter;

	converter = open_ring(dummy_event(converter_clockid), -1);
	ASSERT_TRUE(first && middle && last && converter);

	for (int i = -1; i < ROUNDS; i++) {
		__u64 a, b, time;

		fault();
		a = to_time(converter, last_time(first, PERF_RECORD_SAMPLE));
		time = last_time(middle, PERF_RECORD_SAMPLE);
		b = to_time(converter, last_time(last, PERF_RECORD_SAMPLE));

		/* Reading the rings for the first time causes faults too. */
		if (i < 0)
			continue;
		ASSERT_NE(0, time);
		ASSERT_LE(a < b ? a : b, time);
		ASSERT_GE(a < b ? b : a, time);
	}
}

TEST_F(clock, conversion)
{
	const char *missing = self->missing ?:
					      clock_missing(CLOCK_PERF_HW_CLOCK);

	if (missing)
		SKIP(return, "%s", missing);

	expect_between_ticks(_metadata, variant->clockid, variant->clockid);
}

TEST_F(clock, migration)
{
	struct perf_event_mmap_page *ring;
	__u64 previous = 0;
	cpu_set_t allowed;

	if (self->missing)
		SKIP(return, "%s", self->missing);
	ASSERT_EQ(0, sched_getaffinity(0, sizeof(allowed), &allowed));
	if (CPU_COUNT(&allowed) < 2)
		SKIP(return, "needs two CPUs");

	ring = open_ring(self->sideband, -1);
	ASSERT_NE(NULL, ring);
	for (int moves = 0, cpu = 0; moves < ROUNDS;
	     cpu = (cpu + 1) % CPU_SETSIZE) {
		__u64 time;

		if (!CPU_ISSET(cpu, &allowed))
			continue;
		ASSERT_EQ(0, move_to(cpu));
		set_name();
		time = last_time(ring, PERF_RECORD_COMM);
		ASSERT_LT(previous, time);
		previous = now(ring);
		ASSERT_LE(time, previous);
		moves++;
	}
}

TEST_F(clock, fork_and_exec)
{
	struct perf_event_mmap_page *ring;
	int cpu = sched_getcpu();

	if (self->missing)
		SKIP(return, "%s", self->missing);

	/* Only the child writes these two, the first at its exec. */
	ASSERT_EQ(0, move_to(cpu));
	self->sideband.inherit = 1;
	ring = open_ring(self->sideband, cpu);
	expect_bracketed(_metadata, ring, PERF_RECORD_COMM, fork_and_exec);
	expect_bracketed(_metadata, ring, PERF_RECORD_EXIT, fork_and_exec);
}

TEST_F(clock, shared_buffer)
{
	struct perf_event_mmap_page *ring;
	struct perf_event_attr faults;
	int leader, member;

	if (self->missing)
		SKIP(return, "%s", self->missing);

	faults = software_event(PERF_COUNT_SW_PAGE_FAULTS, variant->clockid);
	self->sideband.disabled = 1;
	leader = open_event(self->sideband, -1, -1);
	member = open_event(faults, -1, leader);
	ring = map_ring(leader);
	ASSERT_EQ(0, ioctl(member, PERF_EVENT_IOC_SET_OUTPUT, leader));
	ASSERT_EQ(0, ioctl(leader, PERF_EVENT_IOC_ENABLE, 0));

	expect_bracketed(_metadata, ring, PERF_RECORD_SAMPLE, fault);
	expect_bracketed(_metadata, ring, PERF_RECORD_COMM, set_name);
}

TEST_F(clock, unprivileged)
{
	struct perf_event_mmap_page *ring;

	if (self->missing)
		SKIP(return, "%s", self->missing);
	if (!geteuid() && setresuid(NOBODY, NOBODY, NOBODY))
		SKIP(return, "cannot give up root");
	if (try_event(dummy_event(DEFAULT_CLOCK), -1))
		SKIP(return, "perf_event_paranoid forbids all events");

	ring = open_faults(variant->clockid);
	expect_bracketed(_metadata, ring, PERF_RECORD_SAMPLE, fault);
}

static const char *either_missing(void)
{
	return clock_missing(CLOCK_PERF_HW_CLOCK) ?:
		       clock_missing(CLOCK_PERF_HW_CLOCK_NS);
}

TEST(ns_is_the_native_default_clock)
{
	struct perf_event_mmap_page *ring, *plain;
	const char *missing = either_missing();

	if (missing)
		SKIP(return, "%s", missing);

	ring = open_ring(dummy_event(CLOCK_PERF_HW_CLOCK_NS), -1);
	plain = open_ring(dummy_event(DEFAULT_CLOCK), -1);
	ASSERT_TRUE(ring && plain);
	if (!plain->cap_user_time_zero)
		SKIP(return, "sched_clock is not native and stable");

	EXPECT_EQ(plain->time_mult, ring->time_mult);
	EXPECT_EQ(plain->time_shift, ring->time_shift);
	EXPECT_EQ(plain->time_zero, ring->time_zero);
	expect_between_ticks(_metadata, DEFAULT_CLOCK, CLOCK_PERF_HW_CLOCK_NS);
}

static __u64 monotonic_raw(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC_RAW, &ts);
	return ts.tv_sec * 1000000000ULL + ts.tv_nsec;
}

TEST(ns_counts_nanoseconds)
{
	const char *missing = either_missing();
	struct perf_event_mmap_page *ring;
	__u64 outer, inner, elapsed;

	if (missing || !CAN_READ_COUNTER)
		SKIP(return, "%s", missing ?: "cannot read the counter");

	ring = open_ring(dummy_event(CLOCK_PERF_HW_CLOCK_NS), -1);
	ASSERT_NE(NULL, ring);

	outer = monotonic_raw();
	elapsed = now(ring);
	inner = monotonic_raw();
	usleep(100000);
	inner = monotonic_raw() - inner;
	elapsed = now(ring) - elapsed;
	outer = monotonic_raw() - outer;

	/* The clocksource may be another oscillator. */
	EXPECT_GE(elapsed, inner - inner / 100);
	EXPECT_LE(elapsed, outer + outer / 100);
}

TEST_HARNESS_MAIN
