/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERF_HW_CLOCK_COMMON_H
#define PERF_HW_CLOCK_COMMON_H

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../kselftest_harness.h"

#define DEFAULT_CLOCK (-1)
#define RING_PAGES 16

static inline struct perf_event_attr software_event(int config, int clockid)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = config,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME,
		.exclude_kernel = 1,
		.sample_id_all = 1,
		.use_clockid = clockid != DEFAULT_CLOCK,
		.ns_clockid = clockid == CLOCK_PERF_HW_CLOCK ||
			      clockid == CLOCK_PERF_HW_CLOCK_NS,
		.clockid = clockid == DEFAULT_CLOCK ? 0 : clockid,
	};
}

static inline struct perf_event_attr dummy_event(int clockid)
{
	return software_event(PERF_COUNT_SW_DUMMY, clockid);
}

/* On the calling thread. Returns a descriptor or a negative errno. */
static inline int open_event(struct perf_event_attr attr, int cpu, int leader)
{
	int fd = syscall(__NR_perf_event_open, &attr, 0, cpu, leader, 0);

	return fd < 0 ? -errno : fd;
}

/* Whether the event opens, as 0 or a negative errno. */
static inline int try_event(struct perf_event_attr attr, int leader)
{
	int fd = open_event(attr, -1, leader);

	return fd < 0 ? fd : close(fd);
}

static inline struct perf_event_mmap_page *map_ring(int fd)
{
	void *ring = mmap(NULL, (1 + RING_PAGES) * getpagesize(),
			  PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	return ring == MAP_FAILED ? NULL : ring;
}

/* Why tests of this clock cannot run, or NULL. */
static inline const char *clock_missing(int clockid)
{
	if (try_event(dummy_event(DEFAULT_CLOCK), -1))
		return "perf events are not available to this user";
	if (try_event(dummy_event(clockid), -1) == -EINVAL)
		return "this kernel lacks the clock (CONFIG_PERF_HW_CLOCK)";
	return NULL;
}

#endif /* PERF_HW_CLOCK_COMMON_H */
