/* SPDX-License-Identifier: GPL-2.0 */
/* What the fuzz targets share. */
#ifndef HWCLOCK_FUZZ_INPUT_H
#define HWCLOCK_FUZZ_INPUT_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of file 0 or 1, which from now on holds these bytes. */
static inline const char *input_file(int which, const void *data, size_t size)
{
	static char paths[2][32];
	static int fds[2];

	if (!fds[which]) {
		fds[which] = memfd_create("input", 0);
		snprintf(paths[which], sizeof(paths[which]), "/proc/self/fd/%d",
			 fds[which]);
	}
	if (pwrite(fds[which], data, size, 0) != (ssize_t)size ||
	    ftruncate(fds[which], size))
		abort();
	return paths[which];
}

static inline uint64_t mix(uint64_t hash, uint64_t value)
{
	return (hash ^ value) * 0x100000001b3 + 1;
}

#endif /* HWCLOCK_FUZZ_INPUT_H */
