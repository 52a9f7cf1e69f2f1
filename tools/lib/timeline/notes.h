/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * What a recording's notes say of steal and of CPU quotas. Times and
 * lengths are on the file's clock.
 */
#ifndef HWCLOCK_TIMELINE_NOTES_H
#define HWCLOCK_TIMELINE_NOTES_H

#include "machine/threads.h"
#include "timeline/sched-note.h"

/* By how much a counter rose between two readings. */
struct rise {
	uint64_t time, from; /* of the later reading, and of the earlier */
	uint64_t amount;
	uint32_t owner; /* a CPU, or a cgroup's number */
	union {
		uint32_t unit; /* of a steal counter */
		uint32_t periods; /* that a quota has begun */
	};
	uint8_t flags;
};

struct refill {
	uint64_t time;
	uint32_t timer;
	bool is_slack;
};

struct membership {
	uint64_t since, noted;
	const struct hwclock_thread *thread; /* NULL if no record names it */
	int32_t tid;
	uint32_t quotas[NOTE_MAX_QUOTAS];
};

struct rises {
	struct rise *list; /* by owner, and then by time */
	size_t count, capacity;
};

/* All zeros is none. */
struct noted {
	struct rises steal, throttling;
	struct rises
		moves; /* only their times: from a first move to the next scan */
	struct refill *refills; /* by time */
	size_t nr_refills, refills_capacity;
	struct membership *members; /* by thread, and then by time */
	size_t nr_members, members_capacity;
	bool has_waiters;
};

void hwclock_noted_sort(struct noted *noted);
void hwclock_noted_free(struct noted *noted);

/* NOTE_MAX_QUOTAS numbers of the cgroups whose quotas @thread is under, or NULL. */
const uint32_t *hwclock_quotas_of(const struct noted *noted,
				  const struct hwclock_thread *thread,
				  uint64_t time);

/*
 * If @thread may have moved just before @time to where no scan found it, the
 * time since which that is so. Otherwise @time.
 */
uint64_t hwclock_unplaced_since(const struct noted *noted,
				const struct hwclock_thread *thread,
				uint64_t time);

#endif /* HWCLOCK_TIMELINE_NOTES_H */
