// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * fault-time.c with libperf in place of the system call and the ring buffer.
 * libperf is built from tools/lib/perf in a kernel tree.
 *
 *	cc fault-time-libperf.c $(pkg-config --cflags --libs perf-hwclock) -lperf
 */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <perf-hwclock.h>
#include <perf/core.h>
#include <perf/cpumap.h>
#include <perf/event.h>
#include <perf/evlist.h>
#include <perf/evsel.h>
#include <perf/mmap.h>
#include <perf/threadmap.h>

static struct perf_evlist *open_on_self(struct perf_event_attr *attr)
{
	struct perf_cpu_map *any_cpu = perf_cpu_map__new("");
	struct perf_thread_map *self = perf_thread_map__new_dummy();
	struct perf_evlist *list = perf_evlist__new();
	struct perf_evsel *event = perf_evsel__new(attr);

	if (!any_cpu || !self || !list || !event)
		return NULL;
	perf_thread_map__set_pid(self, 0, 0);
	perf_evlist__add(list, event);
	perf_evlist__set_maps(list, any_cpu, self);
	perf_cpu_map__put(any_cpu);
	perf_thread_map__put(self);
	return perf_evlist__open(list) || perf_evlist__mmap(list, 4) ? NULL :
								       list;
}

static uint64_t time_of_fault(struct perf_evlist *list, void *addr)
{
	struct perf_mmap *ring = perf_evlist__next_mmap(list, NULL, false);
	union perf_event *record;
	uint64_t time = 0;

	if (perf_mmap__read_init(ring))
		return 0;
	while ((record = perf_mmap__read_event(ring))) {
		if (record->header.type == PERF_RECORD_SAMPLE &&
		    record->sample.array[1] == (uintptr_t)addr)
			time = record->sample.array[0];
		perf_mmap__consume(ring);
	}
	perf_mmap__read_done(ring);
	return time;
}

int main(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
		.disabled = 1,
		.exclude_kernel = 1,
	};
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t before, after, ticks;
	struct hwclock_clock *clock;
	struct perf_evlist *list;

	if (hwclock_clock_open(&clock, NULL)) {
		fprintf(stderr, "%s\n", hwclock_error());
		return EXIT_FAILURE;
	}
	hwclock_clock_apply(clock, &attr);
	libperf_init(NULL);
	list = open_on_self(&attr);
	if (!list || page == MAP_FAILED) {
		perror("cannot sample page faults");
		return EXIT_FAILURE;
	}

	perf_evlist__enable(list);
	before = hwclock_read_ticks();
	*page = 1;
	after = hwclock_read_ticks();
	perf_evlist__disable(list);

	hwclock_clock_update(clock);
	ticks = hwclock_clock_to_ticks(clock, time_of_fault(list, page));
	printf("route  %s\n", hwclock_route_name(hwclock_clock_route(clock)));
	printf("before %" PRIu64 "\nfault  %" PRIu64 "\nafter  %" PRIu64 "\n",
	       before, ticks, after);
	perf_evlist__delete(list);
	hwclock_clock_close(clock);
	return before <= ticks && ticks <= after ? EXIT_SUCCESS : EXIT_FAILURE;
}
