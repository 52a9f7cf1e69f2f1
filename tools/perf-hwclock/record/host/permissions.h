/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel lets this process record. */
#ifndef HWCLOCK_RECORD_PERMISSIONS_H
#define HWCLOCK_RECORD_PERMISSIONS_H

#include <linux/perf_event.h>

#include "base/util.h"

/* Whether the kernel opens @attr, on a CPU or on us. */
bool kernel_opens(struct perf_event_attr attr, bool cpu_wide);
/* The same for a dummy event like it. */
bool kernel_accepts(struct perf_event_attr attr, bool cpu_wide);

/* How large each CPU's buffers may be together; SIZE_MAX for no limit. */
size_t lockable_bytes(void);

#endif /* HWCLOCK_RECORD_PERMISSIONS_H */
