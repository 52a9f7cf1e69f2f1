/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
#ifndef HWCLOCK_MARKS_INTERNAL_H
#define HWCLOCK_MARKS_INTERNAL_H

#include "base/map.h"
#include "base/table.h"
#include "marks/text.h"
#include "perf-hwclock/marks.h"

struct hwclock_marks {
	struct table table; /* of struct hwclock_mark */
	const struct hwclock_mark *items; /* a view of it, once it is sorted */
	struct map names; /* to their IDs */
	char *path;
};

/* An empty set, which messages call @path. Add marks, and then finish it. */
int hwclock_marks_create(struct hwclock_marks **marks, const char *path);
/* Append @mark, with a shared copy of its name. */
int hwclock_marks_add(struct hwclock_marks *marks,
		      const struct hwclock_mark *mark);
int hwclock_marks_finish(struct hwclock_marks *marks);

#endif /* HWCLOCK_MARKS_INTERNAL_H */
