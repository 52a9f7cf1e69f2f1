/* SPDX-License-Identifier: GPL-2.0 */
/* The processes and threads that are running, from /proc. */
#ifndef HWCLOCK_RECORD_PROCFS_H
#define HWCLOCK_RECORD_PROCFS_H

#include <dirent.h>

#include "base/util.h"

/* A set of process IDs, thread IDs or descriptors. All zeros is empty. */
struct ids {
	int *list;
	size_t count, capacity;
};

bool ids_has(const struct ids *ids, int id);
/* Does nothing if @id is there already. */
int ids_add(struct ids *ids, int id);

/* For next_id(). NULL if the process has gone. */
DIR *open_processes(void);
DIR *open_threads(int pid);
/* The next process or thread, or 0 after closing @dir, which may be NULL. */
int next_id(DIR *dir);

/* These give 0 when the task has gone. */
int process_of(int tid);
int parent_of(int pid);

/* Add @tids and the threads of @pids, all of which must exist. */
int find_threads(const struct ids *pids, const struct ids *tids,
		 struct ids *threads);

#endif /* HWCLOCK_RECORD_PROCFS_H */
