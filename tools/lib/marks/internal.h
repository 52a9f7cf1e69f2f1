/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
#ifndef HWCLOCK_MARKS_INTERNAL_H
#define HWCLOCK_MARKS_INTERNAL_H

#include "perf-hwclock/marks.h"
#include "base/map.h"

struct hwclock_marks {
	struct hwclock_mark *items;
	size_t count, capacity;
	struct map names; /* to their IDs */
	char *path;
};

/* Append @mark, with a shared copy of its name. */
int hwclock_marks_add(struct hwclock_marks *marks, struct hwclock_mark *mark);

/* Add the rows of the decoded table @text, which is overwritten. */
int hwclock_marks_parse(struct hwclock_marks *marks, char *text,
			hwclock_warn_fn *warn, void *context);

#endif /* HWCLOCK_MARKS_INTERNAL_H */
