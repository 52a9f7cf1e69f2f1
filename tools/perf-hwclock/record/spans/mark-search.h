/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a running program's memory of marks, and its threads, through /proc. */
#ifndef HWCLOCK_RECORD_MARK_SEARCH_H
#define HWCLOCK_RECORD_MARK_SEARCH_H

#include <sys/types.h>

#include "mark-offers.h"

/*
 * Call @visit with the inode of each map in which the process makes marks. Several maps
 * may have the same.
 */
void mark_search_maps(int pid, void (*visit)(void *context, ino_t inode),
		      void *context);

/* Call @take with the memory that has this inode. False if it cannot be opened. */
bool mark_search_open(int pid, ino_t inode, mark_memory_fn *take,
		      void *context);

/* Our ID for the live thread that its own PID namespace calls @own_tid, or -1. */
int32_t mark_search_thread(int pid, uint32_t own_tid);

#endif /* HWCLOCK_RECORD_MARK_SEARCH_H */
