// SPDX-License-Identifier: GPL-2.0
/* Any bytes as a marks file: it is refused with a cause, or it makes sense. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "perf-hwclock/marks.h"
#include "base/util.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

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
	int fd = memfd_create("input", 0);
	struct hwclock_marks *marks;
	char path[32];

	if (fd < 0 || write(fd, data, size) != (ssize_t)size)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (!hwclock_marks_load(&marks, path, warn, NULL))
		use_marks(marks);
	else if (!strstr(hwclock_error(), path))
		abort();
	hwclock_marks_free(marks);
	close(fd);
	return 0;
}
