/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the memory in which programs make marks, and the threads that they belong to.
 * A program sends it to our socket at its first mark. One that did so before we listened,
 * or in another network namespace, is found through /proc.
 */
#ifndef HWCLOCK_RECORD_MARK_SOURCES_H
#define HWCLOCK_RECORD_MARK_SOURCES_H

#include "../plan/options.h"
#include "base/map.h"
#include "../capture/followed.h"
#include "mark-memory.h"

struct mark_sources {
	int listener; /* or -1 */
	struct ids callers; /* connections that have sent nothing yet */
	struct map memories; /* struct mark_memory, by inode */
	struct map threads; /* that have introduced themselves lately */
	uint64_t pass;
	uint64_t missed; /* processes whose memory could not be had */
};

void mark_sources_open(struct mark_sources *sources);
void mark_sources_close(struct mark_sources *sources);

/* Look at the processes that were there before the recording. */
void mark_sources_search(struct mark_sources *sources,
			 const struct record_options *options);

/* In each pass: before the kernel's records, for each of its maps, and after them. */
void mark_sources_begin(struct mark_sources *sources);
/* True if it is only a thread's introduction. */
bool mark_sources_note_map(struct mark_sources *sources,
			   const struct perfdata_mmap2 *map);
/* True if some memory has been found since the pass began. */
bool mark_sources_read(struct mark_sources *sources,
		       const struct followed *followed, mark_visitor *visit,
		       void *context);

/* The thread whose marks @ring has at its tail, as the kernel numbers it for us; or -1. */
int32_t mark_sources_tid(const struct mark_sources *sources,
			 const struct mark_memory *memory,
			 struct mark_ring *ring);

#endif /* HWCLOCK_RECORD_MARK_SOURCES_H */
