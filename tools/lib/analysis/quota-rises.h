/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The rises of one cgroup's throttled time, and the moments at which each can have been counted. */
#ifndef HWCLOCK_ANALYSIS_QUOTA_RISES_H
#define HWCLOCK_ANALYSIS_QUOTA_RISES_H

#include "timeline/recording.h"

struct quota_rise {
	uint64_t time; /* by which it had been read */
	uint64_t throttled; /* summed over the CPUs */
	bool unmatched, deferred; /* as the note's flags */
	/* For the caller: the waits up to its releases, and from there to @time. */
	uint64_t waited, waited_on;
};

/* When throttled threads may have been let run again. A timer gives one moment. */
struct release {
	uint64_t earliest, latest;
	uint32_t rise; /* its index */
};

/* All zeros is none. */
struct quota_rises {
	struct quota_rise *list;
	size_t count, capacity;
	struct release *releases; /* by time */
	size_t nr_releases, releases_capacity;
};

/* @noted are all of the cgroup's, in order. */
int hwclock_find_releases(struct quota_rises *rises,
			  const struct hwclock_recording *recording,
			  const struct rise *noted, size_t count);
void hwclock_quota_rises_free(struct quota_rises *rises);

#endif /* HWCLOCK_ANALYSIS_QUOTA_RISES_H */
