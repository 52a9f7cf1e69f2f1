// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <linux/perf_event.h>
#include <perf/core.h>
#include <perf/cpumap.h>
#include <perf/event.h>
#include <perf/evlist.h>
#include <perf/evsel.h>
#include <perf/mmap.h>
#include <perf/threadmap.h>
#include <internal/mmap.h>
#include <internal/tests.h>
#include "tests.h"

#ifdef __x86_64__

/* The time that a record written now would have. */
static __u64 read_clock(const struct perf_event_mmap_page *page)
{
	unsigned __int128 ticks;
	__u32 low, high;

	asm volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high));
	ticks = (__u64)high << 32 | low;
	return page->time_zero + (ticks * page->time_mult >> page->time_shift);
}

static int check_comm_time(struct perf_evlist *evlist)
{
	const struct perf_event_mmap_page *page;
	__u64 before, after, *end;
	union perf_event *event;
	struct perf_mmap *map;

	__T("failed to mmap evlist", !perf_evlist__mmap(evlist, 1));
	map = perf_evlist__next_mmap(evlist, NULL, false);
	page = map->base;
	__T("no conversion", page->cap_user_time_zero);

	before = read_clock(page);
	prctl(PR_SET_NAME, "test-clock");
	after = read_clock(page);

	__T("nothing to read", !perf_mmap__read_init(map));
	event = perf_mmap__read_event(map);
	__T("no COMM record", event && event->header.type == PERF_RECORD_COMM);

	/* The time is the only sample_id field, so it comes last. */
	end = (void *)event + event->header.size;
	__T("time is too early", end[-1] >= before);
	__T("time is too late", end[-1] <= after);
	return 0;
}

static int test_hw_clock(int clockid)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.exclude_kernel = 1,
		.comm = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.ns_clockid = 1,
		.clockid = clockid,
	};
	struct perf_thread_map *threads = perf_thread_map__new_dummy();
	struct perf_cpu_map *cpus = perf_cpu_map__new("");
	struct perf_evlist *evlist = perf_evlist__new();
	struct perf_evsel *evsel = perf_evsel__new(&attr);
	int err;

	__T("failed to allocate", threads && cpus && evlist && evsel);
	perf_thread_map__set_pid(threads, 0, 0);
	perf_evlist__add(evlist, evsel);
	perf_evlist__set_maps(evlist, cpus, threads);

	err = perf_evlist__open(evlist);
	if (!err)
		check_comm_time(evlist);
	else if (err == -EINVAL)
		printf(" (skipped: no clock %#x)", clockid);

	perf_evlist__delete(evlist);
	perf_cpu_map__put(cpus);
	perf_thread_map__put(threads);
	__T("failed to open evlist", !err || err == -EINVAL);
	return 0;
}

#else

static int test_hw_clock(int clockid)
{
	printf(" (skipped: cannot read clock %#x)", clockid);
	return 0;
}

#endif

int test_clock(int argc, char **argv)
{
	__T_START;

	libperf_init(NULL);

	test_hw_clock(CLOCK_PERF_HW_CLOCK);
	test_hw_clock(CLOCK_PERF_HW_CLOCK_NS);

	__T_END;
	return tests_failed == 0 ? 0 : -1;
}
