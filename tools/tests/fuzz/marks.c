// SPDX-License-Identifier: GPL-2.0
/* Any bytes as a marks file: it is refused with a cause, or it makes sense. */
#include <string.h>

#include "input.h"
#include "perf-hwclock/marks.h"
#include "base/util.h"

static void warn(void *context __maybe_unused, const char *message)
{
	if (!*message)
		abort();
}

static void use_marks(const struct hwclock_marks *marks)
{
	const struct hwclock_conv conv = { .mult = 1, .shift = 1 };
	const struct hwclock_mark *mark;
	uint64_t previous = 0;

	for (size_t i = 0; (mark = hwclock_marks_get(marks, i)); i++) {
		if (mark->tsc < previous || mark->end < mark->tsc ||
		    mark->tid < -1 || !strlen(mark->name))
			abort();
		previous = mark->tsc;
	}
	hwclock_marks_check(marks, 1ULL << 39, 1ULL << 40, &conv, warn, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = input_file(0, data, size);
	struct hwclock_marks *marks;

	if (!hwclock_marks_load(&marks, path, warn, NULL))
		use_marks(marks);
	else if (!strstr(hwclock_error(), path))
		abort();
	hwclock_marks_free(marks);
	return 0;
}
