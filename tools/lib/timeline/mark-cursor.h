/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Steps through a selection's marks in order of ticks. */
#ifndef HWCLOCK_TIMELINE_MARK_CURSOR_H
#define HWCLOCK_TIMELINE_MARK_CURSOR_H

#include "timeline/recording.h"

struct mark_place {
	uint64_t ticks;
	size_t index;
};

struct mark_cursor {
	bool ended;
	struct hwclock_mark mark; /* the next */
	struct mark_place place; /* its ticks are UINT64_MAX at the end */

	/* Private. */
	size_t taken, count;
	struct table_cursor table;
	struct mark_place *order; /* NULL if it is the table's */
};

/* @cursor is zeros. Free it after a failure too. */
int hwclock_mark_cursor_start(struct mark_cursor *cursor,
			      const struct hwclock_recording *recording,
			      const struct hwclock_selection *selection);
int hwclock_mark_cursor_step(struct mark_cursor *cursor);
void hwclock_mark_cursor_free(struct mark_cursor *cursor);

#endif /* HWCLOCK_TIMELINE_MARK_CURSOR_H */
