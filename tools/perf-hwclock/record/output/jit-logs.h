/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The jitdumps and perf maps of the recorded processes. They grow for as long as their
 * process runs, so they are copied when that or the recording ends.
 */
#ifndef HWCLOCK_RECORD_JIT_LOGS_H
#define HWCLOCK_RECORD_JIT_LOGS_H

#include "base/map.h"
#include "copier.h"
#include "perfdata/writer.h"

struct jit_logs {
	struct copier *copier;
	struct hwclock_bytes *table; /* of build IDs */
	int exits; /* an epoll descriptor, with a pidfd for each process */
	struct map processes; /* by their IDs */
	struct map
		old_dumps; /* the identities of those from before the recording */
};

int jit_logs_open(struct jit_logs *logs, struct copier *copier,
		  struct hwclock_bytes *table);
/* Copy the files of the processes that still run. */
void jit_logs_close(struct jit_logs *logs);

/*
 * Process @pid has had code in anonymous memory since @wall_time, in nanoseconds, or
 * for 0 since before the recording.
 */
void jit_logs_add_process(struct jit_logs *logs, int32_t pid,
			  uint64_t wall_time);
/* The same for the process that has mapped a jitdump. */
void jit_logs_add_dump(struct jit_logs *logs, const struct perfdata_mmap2 *map,
		       uint64_t wall_time);
/* Copy the files of the processes that have ended. */
void jit_logs_check(struct jit_logs *logs);

#endif /* HWCLOCK_RECORD_JIT_LOGS_H */
