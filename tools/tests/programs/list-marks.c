// SPDX-License-Identifier: GPL-2.0
/* Print a marks file as the library reads it: tsc, end, tid and name. */
#include <inttypes.h>
#include <stdio.h>

#include "perf-hwclock/marks.h"
#include "base/util.h"

static void warn(void *context __maybe_unused, const char *message)
{
	fprintf(stderr, "warning: %s\n", message);
}

int main(int argc, char **argv)
{
	const struct hwclock_mark *mark;
	struct hwclock_marks *marks;

	if (argc != 2)
		return 2;
	if (hwclock_marks_load(&marks, argv[1], warn, NULL)) {
		fprintf(stderr, "%s\n", hwclock_error());
		return 1;
	}
	for (size_t i = 0; (mark = hwclock_marks_get(marks, i)); i++) {
		printf("%" PRIu64 "|", mark->tsc);
		if (mark->is_span)
			printf("%" PRIu64, mark->end);
		printf("|%d|%s\n", mark->tid, mark->name);
	}
	hwclock_marks_free(marks);
	return 0;
}
