// SPDX-License-Identifier: GPL-2.0
/*
 * What one sample costs on each clock. Many events sample the same page faults,
 * so that the samples outweigh the faults.
 */
#include <err.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "clock/clock.h"
#include "base/util.h"

#define EVENTS 32
#define PAGES 64
#define ROUNDS 40

static const struct {
	const char *name;
	int32_t id;
} clocks[] = {
	{ "default", HWCLOCK_ID_DEFAULT },
	{ "perf_hw_clock", CLOCK_PERF_HW_CLOCK },
	{ "perf_hw_clock_ns", CLOCK_PERF_HW_CLOCK_NS },
	{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
};

static double fault_ns(void)
{
	size_t size = PAGES * getpagesize();
	char *pages =
		mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct timespec start, end;

	if (pages == MAP_FAILED)
		err(1, "mmap");
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (size_t at = 0; at < size; at += getpagesize())
		(void)*(volatile char *)(pages + at);
	clock_gettime(CLOCK_MONOTONIC, &end);
	munmap(pages, size);
	return ((end.tv_sec - start.tv_sec) * 1e9 + end.tv_nsec -
		start.tv_nsec) /
	       PAGES;
}

static double sampled_fault_ns(int32_t id)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME,
		.exclude_kernel = 1,
	};
	void *rings[EVENTS];
	double ns;

	hwclock_attr_set_clock(&attr, id);
	for (int i = 0; i < EVENTS; i++) {
		int fd = hwclock_event_open(&attr, 0, -1, -1);

		/* A read-only ring is overwritten, and never fills. */
		rings[i] = mmap(NULL, 2 * getpagesize(), PROT_READ, MAP_SHARED,
				fd, 0);
		if (rings[i] == MAP_FAILED)
			errx(1, "cannot sample on clock %#x", id);
		close(fd);
	}
	ns = fault_ns();
	for (int i = 0; i < EVENTS; i++)
		munmap(rings[i], 2 * getpagesize());
	return ns;
}

static void keep_least(double *least, double value)
{
	if (!*least || value < *least)
		*least = value;
}

int main(void)
{
	double bare = 0, sampled[ARRAY_SIZE(clocks)] = { 0 };

	for (int round = 0; round < ROUNDS; round++) {
		keep_least(&bare, fault_ns());
		for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
			keep_least(&sampled[i], sampled_fault_ns(clocks[i].id));
	}
	printf("%-18s %12s %10s\n", "clock", "ns a sample", "/ default");
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
		printf("%-18s %12.0f %10.2f\n", clocks[i].name,
		       (sampled[i] - bare) / EVENTS,
		       (sampled[i] - bare) / (sampled[0] - bare));
	return 0;
}
