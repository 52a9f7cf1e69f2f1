/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The kernel's one-line files. As in perf, $SYSFS_PATH replaces /sys. */
#ifndef HWCLOCK_BASE_SYSFS_H
#define HWCLOCK_BASE_SYSFS_H

#include "base/util.h"

#define HWCLOCK_CLOCKSOURCES "devices/system/clocksource/clocksource0/"
#define HWCLOCK_CLOCKSOURCE HWCLOCK_CLOCKSOURCES "current_clocksource"

const char *hwclock_sysfs_root(void);

/* The start of a file, less trailing white space. False with errno set. */
bool hwclock_read_text(char *text, size_t size, const char *path);

/* The same for a path under /sys. */
__printf(3, 4) bool hwclock_sysfs_read(char *text, size_t size, const char *fmt,
				       ...);

/* The value of kernel.@name, or @fallback when it cannot be read. */
long hwclock_sysctl(const char *name, long fallback);

#endif /* HWCLOCK_BASE_SYSFS_H */
