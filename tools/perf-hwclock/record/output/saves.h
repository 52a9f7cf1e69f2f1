/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes the flight recorder's wanted passes, in order of time and with the
 * gaps between them marked.
 *
 * A long span may want passes from before a shorter one that is in the file
 * already. The file is then cut back to that gap and written again from there,
 * since the backlog still has all that follows. A pipe cannot be cut back, so
 * it gets a pass only when that leaves the backlog.
 */
#ifndef HWCLOCK_RECORD_SAVES_H
#define HWCLOCK_RECORD_SAVES_H

#include "../flight/backlog.h"
#include "output.h"

/* The state of the output where a gap begins. */
struct gap {
	uint64_t start, end; /* ticks */
	uint64_t position;
	struct output_totals totals;
	struct written_time time;
};

struct saves {
	struct output *output;
	uint64_t first, written_until; /* ticks */
	struct gap *gaps;
	size_t nr_gaps, gaps_capacity;
	bool *needs_psb; /* for each ring: its trace has yet to resume */
};

/* The recording begins at @ticks. */
int saves_start(struct saves *saves, struct output *output, uint64_t ticks);
/* Write all passes that are wanted and not yet written. */
int saves_write(struct saves *saves, struct backlog *backlog);
/* The same for the oldest alone, which is about to be dropped. */
int saves_write_oldest(struct saves *saves, struct backlog *backlog);
/* Mark the time from the last save until @ticks as not recorded. */
int saves_finish(struct saves *saves, uint64_t ticks);
void saves_free(struct saves *saves);

#endif /* HWCLOCK_RECORD_SAVES_H */
