/* SPDX-License-Identifier: GPL-2.0 */
/* Which tracepoints the kernel has. */
#ifndef HWCLOCK_RECORD_TRACEFS_H
#define HWCLOCK_RECORD_TRACEFS_H

#include <glob.h>
#include <string.h>

#include "base/util.h"

/* A descriptor of a mount that only this process sees, or -1 with errno set. */
int mount_privately(const char *type);

/* Where tracefs can be read; NULL after hwclock_fail(). */
const char *tracefs_root(void);

/* Each "system/name" that matches; @found needs globfree() on success. */
int tracefs_find(const char *system, const char *name, glob_t *found);

int tracefs_id(const char *tracepoint, uint64_t *id);

/* The number that a tracepoint prints as @name, or -1 if there is none. */
int tracefs_symbol(const char *tracepoint, const char *name);

/* Where a number lies in a tracepoint's raw data. */
struct tracepoint_field {
	uint16_t offset, size;
};

/* Of an array it gives the first element. */
int tracefs_field(const char *tracepoint, const char *name,
		  struct tracepoint_field *field);

/* Its value, without its sign. @raw is the data behind a sample's 32-bit size. */
static inline uint64_t tracepoint_value(const void *raw,
					struct tracepoint_field field)
{
	uint64_t value = 0;

	memcpy(&value, (const char *)raw + field.offset, field.size);
	return value;
}

#endif /* HWCLOCK_RECORD_TRACEFS_H */
