/* SPDX-License-Identifier: GPL-2.0 */
/* The CPU controller's cgroups, of version 1 or 2. No descriptor stays open. */
#ifndef HWCLOCK_RECORD_CGROUPS_H
#define HWCLOCK_RECORD_CGROUPS_H

#include <stdio.h>

#include "base/util.h"

struct cgroup_counters {
	uint64_t periods, throttled_ns;
};

/* Where the hierarchy is mounted, or NULL. */
const char *cgroups_root(void);

/* These take a cgroup's directory, and fail if it has been removed. */
bool cgroup_has_quota(const char *path);
bool cgroup_read_counters(const char *path, struct cgroup_counters *counters);
/* A thread's ID on each line, which is 0 for one of another PID namespace. */
FILE *cgroup_open_threads(const char *path);

#endif /* HWCLOCK_RECORD_CGROUPS_H */
