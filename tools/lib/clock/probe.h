/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* An event on the calling thread that shows what a clock really does. */
#ifndef HWCLOCK_CLOCK_PROBE_H
#define HWCLOCK_CLOCK_PROBE_H

#include <linux/perf_event.h>

#include "perf-hwclock/base.h"

/* As a clock ID: leave use_clockid off. */
#define HWCLOCK_ID_DEFAULT (-1)

struct hwclock_probe {
	int fd;
	struct perf_event_mmap_page *page; /* NULL while closed */
};

/* A sample's time, and the TSC just before and after it. */
struct hwclock_bracket {
	uint64_t before;
	uint64_t time;
	uint64_t after;
};

/* The system call, with close-on-exec. */
int hwclock_event_open(struct perf_event_attr *attr, int pid, int cpu,
		       int group_fd);

void hwclock_attr_set_clock(struct perf_event_attr *attr, int32_t id);

/* HWCLOCK_EUNSUPPORTED when the kernel does not have the clock. */
int hwclock_probe_open(struct hwclock_probe *probe, int32_t id);
void hwclock_probe_close(struct hwclock_probe *probe);

/* The kernel's present conversion; false when it publishes none. */
bool hwclock_probe_conv(const struct hwclock_probe *probe,
			struct hwclock_conv *conv);

/* Wait for a sample. Only the thread that opened the probe may call it. */
int hwclock_probe_sample(const struct hwclock_probe *probe,
			 struct hwclock_bracket *bracket);

#endif /* HWCLOCK_CLOCK_PROBE_H */
