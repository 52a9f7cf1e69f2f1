/* SPDX-License-Identifier: GPL-2.0 */
/* Which tracepoints the kernel has. */
#ifndef HWCLOCK_RECORD_TRACEFS_H
#define HWCLOCK_RECORD_TRACEFS_H

#include <glob.h>

#include "base/util.h"

/* Where tracefs can be read; NULL after hwclock_fail(). */
const char *tracefs_root(void);

/* Each "system/name" that matches; @found needs globfree() on success. */
int tracefs_find(const char *system, const char *name, glob_t *found);

int tracefs_id(const char *tracepoint, uint64_t *id);

#endif /* HWCLOCK_RECORD_TRACEFS_H */
