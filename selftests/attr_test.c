// SPDX-License-Identifier: GPL-2.0
/* Which events may use the hardware clocks, and with which others. */
#define _GNU_SOURCE
#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <time.h>

#include "common.h"

/* clang-format off */
FIXTURE(attr) {
	const char *missing;
	int others[3];
};

FIXTURE_VARIANT(attr) {
	int clockid;
};

FIXTURE_VARIANT_ADD(attr, ticks) {
	.clockid = CLOCK_PERF_HW_CLOCK,
};

FIXTURE_VARIANT_ADD(attr, ns) {
	.clockid = CLOCK_PERF_HW_CLOCK_NS,
};

/* clang-format on */

FIXTURE_SETUP(attr)
{
	int twin = CLOCK_PERF_HW_CLOCK ^ CLOCK_PERF_HW_CLOCK_NS ^
		   variant->clockid;

	self->missing = clock_missing(variant->clockid);
	self->others[0] = DEFAULT_CLOCK;
	self->others[1] = CLOCK_MONOTONIC_RAW;
	self->others[2] = clock_missing(twin) ? CLOCK_MONOTONIC : twin;
}

FIXTURE_TEARDOWN(attr)
{
}

TEST_F(attr, needs_both_flags)
{
	struct perf_event_attr attr = dummy_event(variant->clockid);

	if (self->missing)
		SKIP(return, "%s", self->missing);

	EXPECT_EQ(0, try_event(attr, -1));
	attr.use_clockid = 0;
	EXPECT_EQ(-EINVAL, try_event(attr, -1));
	attr.use_clockid = 1;
	attr.ns_clockid = 0;
	EXPECT_EQ(-EINVAL, try_event(attr, -1));
}

TEST_F(attr, flag_refuses_other_ids)
{
	static const int ids[] = {
		CLOCK_REALTIME,
		CLOCK_MONOTONIC,
		CLOCK_MONOTONIC_RAW,
		CLOCK_BOOTTIME,
		CLOCK_TAI,
		-1,
		CLOCK_PERF_HW_CLOCK - 1,
		CLOCK_PERF_HW_CLOCK_NS + 1,
	};
	struct perf_event_attr attr = dummy_event(variant->clockid);

	if (self->missing)
		SKIP(return, "%s", self->missing);

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		attr.clockid = ids[i];
		attr.use_clockid = 1;
		EXPECT_EQ(-EINVAL, try_event(attr, -1));
		attr.use_clockid = 0;
		EXPECT_EQ(-EINVAL, try_event(attr, -1));
	}
}

TEST_F(attr, flag_is_the_last_bit)
{
	struct perf_event_attr attr = dummy_event(variant->clockid);
	unsigned char *flags = (unsigned char *)(&attr.read_format + 1);
	bool little = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;

	if (self->missing)
		SKIP(return, "%s", self->missing);

	EXPECT_EQ(little ? 0x80 : 0x01, flags[7]);
	/* Its neighbour is still reserved. */
	flags[7] |= little ? 0x40 : 0x02;
	EXPECT_EQ(-EINVAL, try_event(attr, -1));
}

TEST_F(attr, not_a_posix_clock)
{
	struct timespec now;

	if (self->missing)
		SKIP(return, "%s", self->missing);

	EXPECT_EQ(-1, clock_gettime(variant->clockid, &now));
	EXPECT_EQ(EINVAL, errno);
}

TEST_F(attr, group_has_one_clock)
{
	struct perf_event_attr attr = dummy_event(variant->clockid);
	int leader;

	if (self->missing)
		SKIP(return, "%s", self->missing);

	leader = open_event(attr, -1, -1);
	ASSERT_GE(leader, 0);
	EXPECT_EQ(0, try_event(attr, leader));

	for (size_t i = 0; i < ARRAY_SIZE(self->others); i++) {
		struct perf_event_attr other = dummy_event(self->others[i]);
		int other_leader = open_event(other, -1, -1);

		ASSERT_GE(other_leader, 0);
		EXPECT_EQ(-EINVAL, try_event(other, leader));
		EXPECT_EQ(-EINVAL, try_event(attr, other_leader));
	}
}

/* Send the records of an event on one clock to the buffer of another. */
static int share_buffer(int from_clockid, int to_clockid)
{
	int from = open_event(dummy_event(from_clockid), -1, -1);
	int to = open_event(dummy_event(to_clockid), -1, -1);

	if (from < 0 || to < 0 || !map_ring(to))
		return -EBADF;
	return ioctl(from, PERF_EVENT_IOC_SET_OUTPUT, to) ? -errno : 0;
}

TEST_F(attr, buffer_has_one_clock)
{
	int clockid = variant->clockid;

	if (self->missing)
		SKIP(return, "%s", self->missing);

	EXPECT_EQ(0, share_buffer(clockid, clockid));
	for (size_t i = 0; i < ARRAY_SIZE(self->others); i++) {
		EXPECT_EQ(-EINVAL, share_buffer(clockid, self->others[i]));
		EXPECT_EQ(-EINVAL, share_buffer(self->others[i], clockid));
	}
}

static struct perf_event_attr breakpoint_event(int clockid)
{
	struct perf_event_attr attr = dummy_event(clockid);
	static int watched;

	attr.type = PERF_TYPE_BREAKPOINT;
	attr.config = 0;
	attr.bp_type = HW_BREAKPOINT_W;
	attr.bp_addr = (unsigned long)&watched;
	attr.bp_len = sizeof(watched);
	return attr;
}

/* Breakpoints can fire in an NMI, and even a virtual machine has them. */
TEST_F(attr, nmi_safe)
{
	if (self->missing)
		SKIP(return, "%s", self->missing);
	if (try_event(breakpoint_event(DEFAULT_CLOCK), -1))
		SKIP(return, "no hardware breakpoints");

	EXPECT_EQ(-EINVAL, try_event(breakpoint_event(CLOCK_REALTIME), -1));
	EXPECT_EQ(0, try_event(breakpoint_event(variant->clockid), -1));
}

TEST_HARNESS_MAIN
