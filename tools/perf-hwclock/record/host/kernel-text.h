/* SPDX-License-Identifier: GPL-2.0 */
/* Where the running kernel's code is, from /proc/kallsyms. */
#ifndef HWCLOCK_RECORD_KERNEL_TEXT_H
#define HWCLOCK_RECORD_KERNEL_TEXT_H

#include "base/util.h"

/* All zeros when the kernel hides its addresses. */
struct kernel_text {
	uint64_t start, end;
	const char *start_symbol; /* "_text" or "_stext" */
	/* The code by which interrupts and system calls enter the kernel. */
	uint64_t entry_start, entry_end;
	/* The functions of the timers that refill a cgroup's CPU quota. */
	uint64_t period_timer, slack_timer;
	/* A throttled thread runs on until it returns to user space, from Linux 6.18. */
	bool defers_throttling;
};

const struct kernel_text *kernel_text(void);

#endif /* HWCLOCK_RECORD_KERNEL_TEXT_H */
