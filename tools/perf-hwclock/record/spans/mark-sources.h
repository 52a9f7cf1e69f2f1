/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The programs that make marks with perf-hwclock-marks.h. A program sends its memory to
 * our socket at its first mark. One that did so before we listened, or in another network
 * namespace, is found through /proc.
 */
#ifndef HWCLOCK_RECORD_MARK_SOURCES_H
#define HWCLOCK_RECORD_MARK_SOURCES_H

#include "../capture/followed.h"
#include "../plan/options.h"
#include "mark-memory.h"
#include "mark-offers.h"

/* What a program tells us by mapping an executable page for a moment. */
struct mark_notice {
	enum {
		NOTICE_NONE,
		NOTICE_THREAD, /* value: its ID in its own PID namespace */
		NOTICE_UNSHARED, /* value: a number of marks that it had no ring for */
	} kind;
	uint32_t value;
};

struct mark_notice mark_notice_of(const struct perfdata_mmap2 *map);

struct mark_losses {
	uint64_t overwritten; /* marks, before they were read */
	uint64_t unshared; /* marks of threads that had no ring */
	uint64_t missed; /* programs whose memory could not be had */
};

/* Warn of these, and of the starts that @spans had no room for. */
void mark_losses_report(const struct mark_losses *losses,
			const struct open_spans *spans);

struct mark_sources {
	struct open_spans *spans; /* takes the marks */
	uint64_t first; /* when the recording began, in ticks */
	uint64_t began; /* the same of this pass; all earlier marks are in it */

	struct mark_offers offers;
	struct map memories; /* struct mark_memory, by inode */
	struct map threads; /* that have introduced themselves lately */
	struct map unshared; /* this pass's counts, by process and thread */
	uint64_t pass;
	uint32_t nr_streams;

	struct mark_losses losses;
};

void mark_sources_open(struct mark_sources *sources, struct open_spans *spans);
void mark_sources_close(struct mark_sources *sources);

/* Look at the processes that were there before the recording. */
void mark_sources_search(struct mark_sources *sources,
			 const struct record_options *options);

/* In each pass: before the kernel's records, for each of its maps, and after them. */
void mark_sources_begin(struct mark_sources *sources);
/* True if it is only a notice. */
bool mark_sources_note_map(struct mark_sources *sources,
			   const struct perfdata_mmap2 *map);
/* This ends the open spans' pass. True if some memory has been found since it began. */
bool mark_sources_read(struct mark_sources *sources,
		       const struct followed *followed);

#endif /* HWCLOCK_RECORD_MARK_SOURCES_H */
