/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Notes of the CPU quotas that followed threads are under: which threads share
 * each, how long they were throttled, and when the kernel refilled quotas.
 */
#ifndef HWCLOCK_RECORD_QUOTAS_H
#define HWCLOCK_RECORD_QUOTAS_H

#include "../host/tracefs.h"
#include "followed.h"
#include "notes.h"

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
	uint64_t first_move,
		last_move; /* ticks; the last is 0 if none since the scan */
	struct hwclock_bytes
		refills; /* this pass's notes, until it is known whether they matter */
	bool throttling; /* has been seen, so the counters are wanted often */
	struct tracepoint_field timer, function;
	uint64_t salt;
};

/* Some task went to another cgroup. */
void quotas_take_move(struct quotas *quotas, uint64_t ticks);

/* Prepare for the samples of @tracepoint, which is that of the refill timers. */
int quotas_expect_refills(struct quotas *quotas, const char *tracepoint);
/* Take such a sample. */
void quotas_take_refill(struct quotas *quotas, struct notes *notes,
			uint64_t time, const void *raw);

/* Look for quotas and read their counters, if that is due or this is the @last chance. */
int quotas_read(struct quotas *quotas, struct notes *notes, bool last);
void quotas_free(struct quotas *quotas);

#endif /* HWCLOCK_RECORD_QUOTAS_H */
