/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Notes of the CPU quotas that followed threads are under: which threads share
 * each, and how long they were throttled.
 */
#ifndef HWCLOCK_RECORD_QUOTAS_H
#define HWCLOCK_RECORD_QUOTAS_H

#include "followed.h"
#include "refills.h"

/* Set the first two, and zero the rest. */
struct quotas {
	const struct followed *followed;
	bool sees_all_tasks;

	struct map cgroups; /* that have a quota, by inode */
	struct map members; /* the threads under any of them, by ID */
	size_t nr_watched;
	uint32_t last_number;
	uint64_t scans;
	uint64_t scanned; /* ticks: when the last began */
	struct pacer scanning, after_moves, reading;
	bool sees_moves; /* of threads between cgroups, by a tracepoint */
	/* In ticks. The last is 0 if there has been none since the scan. */
	uint64_t first_move, last_move;
	bool throttling; /* has been seen, so the counters are wanted often */
	struct refills refills;
};

/* Some task went to another cgroup. */
void quotas_take_move(struct quotas *quotas, uint64_t ticks);

/* Look for quotas and read their counters, if that is due or this is the @last chance. */
int quotas_read(struct quotas *quotas, struct notes *notes, bool last);
void quotas_free(struct quotas *quotas);

#endif /* HWCLOCK_RECORD_QUOTAS_H */
