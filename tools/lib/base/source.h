/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Files that are read at any offset, and temporary ones that are appended to. */
#ifndef HWCLOCK_BASE_SOURCE_H
#define HWCLOCK_BASE_SOURCE_H

#include "base/util.h"

#define SOURCE_MAX_TEMPORARY (256ULL << 30)

/* Bytes @offset to @offset + @size of a descriptor that can seek. */
struct hwclock_source {
	char *name;
	int fd;
	uint64_t offset, size;
};

/* An empty temporary file. @name is for messages. */
int hwclock_source_create(const char *name, struct hwclock_source *source);
int hwclock_source_append(struct hwclock_source *source, const void *buf,
			  size_t size);
/* Exactly @size bytes. Any number of threads may read at once. */
int hwclock_source_read(const struct hwclock_source *source, uint64_t offset,
			void *buf, size_t size);
void hwclock_source_close(struct hwclock_source *source);

#endif /* HWCLOCK_BASE_SOURCE_H */
