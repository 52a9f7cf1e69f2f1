/* SPDX-License-Identifier: GPL-2.0 */
/* A line on a terminal that shows how far long work has come. */
#ifndef HWCLOCK_PROGRESS_H
#define HWCLOCK_PROGRESS_H

#include <stdint.h>

/*
 * For hwclock_timeline_opts; @context points to the name of the activity. Shows
 * nothing in the first half second.
 */
void progress_show(void *context, uint64_t done, uint64_t total);

/* Call this before printing anything else. */
void progress_clear(void);

/* Show no more, because the output itself goes to the terminal. */
void progress_stop(void);

#endif /* HWCLOCK_PROGRESS_H */
