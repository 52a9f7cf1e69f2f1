/* SPDX-License-Identifier: GPL-2.0 */
/* The option --marks, which script, report and export share. */
#ifndef HWCLOCK_MARKERS_H
#define HWCLOCK_MARKERS_H

#include "perf-hwclock/marks.h"
#include "reader.h"

#define MARKERS_HELP \
	"      --marks FILE         merge a table of rdtsc stamps: tsc,name[,end][,tid]\n"

struct markers {
	struct hwclock_marks *table;
	/* The same marks in the same order, for a struct hwclock_selection. */
	struct hwclock_timeline_mark *items;
	size_t count;
};

/* Set *@path to the option's @value, but only once. Gives an exit status. */
int markers_option(const char **path, const char *value);

/*
 * Load @path, unless it is NULL, into the zeroed @markers, and warn of marks
 * outside the recording that @reader has open. Gives an exit status.
 */
int markers_open(struct markers *markers, const char *path,
		 const struct reader *reader);
void markers_close(struct markers *markers);

/* Whether --tid and --time let any part of @mark through. */
bool markers_selected(const struct reader *reader,
		      const struct hwclock_mark *mark);

#endif /* HWCLOCK_MARKERS_H */
