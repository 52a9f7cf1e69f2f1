// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Sample one page fault and put its time on the TSC, on any route.
 *
 *	cc fault-time.c $(pkg-config --cflags --libs perf-hwclock)
 */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <perf-hwclock.h>

struct sample {
	struct perf_event_header header;
	uint64_t time;
	uint64_t addr;
};

static void *map(int fd, size_t pages)
{
	void *start = mmap(NULL, pages * getpagesize(), PROT_READ | PROT_WRITE,
			   fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED,
			   fd, 0);

	if (start == MAP_FAILED) {
		perror("mmap");
		exit(EXIT_FAILURE);
	}
	return start;
}

/* So few records never wrap around the buffer. */
static uint64_t time_of_fault(struct perf_event_mmap_page *ring, void *addr)
{
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);

	for (uint64_t at = 0; at < head;) {
		struct sample *sample =
			(void *)((char *)ring + ring->data_offset + at);

		if (sample->header.type == PERF_RECORD_SAMPLE &&
		    sample->addr == (uintptr_t)addr)
			return sample->time;
		at += sample->header.size;
	}
	return 0;
}

int main(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
		.exclude_kernel = 1,
	};
	uint64_t before, after, time, ticks;
	struct perf_event_mmap_page *ring;
	struct hwclock_clock *clock;
	char *page = map(-1, 1);
	int fd;

	if (hwclock_clock_open(&clock, NULL)) {
		fprintf(stderr, "%s\n", hwclock_error());
		return EXIT_FAILURE;
	}
	hwclock_clock_apply(clock, &attr);
	fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (fd < 0) {
		perror("perf_event_open");
		return EXIT_FAILURE;
	}
	ring = map(fd, 2);

	before = hwclock_read_ticks();
	*page = 1;
	after = hwclock_read_ticks();
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);

	hwclock_clock_update(clock);
	time = time_of_fault(ring, page);
	ticks = hwclock_clock_to_ticks(clock, time);
	printf("route  %s\n", hwclock_route_name(hwclock_clock_route(clock)));
	printf("before %" PRIu64 "\nfault  %" PRIu64 "\nafter  %" PRIu64 "\n",
	       before, ticks, after);
	printf("time   %" PRIu64 "\nback   %" PRIu64 "\n", time,
	       hwclock_clock_to_time(clock, ticks));
	hwclock_clock_close(clock);
	return before <= ticks && ticks <= after ? EXIT_SUCCESS : EXIT_FAILURE;
}
