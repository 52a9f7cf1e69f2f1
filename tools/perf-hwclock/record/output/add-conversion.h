/* SPDX-License-Identifier: GPL-2.0 */
/* Gives a recording of stock perf's the conversion between its clock and the TSC. */
#ifndef HWCLOCK_RECORD_ADD_CONVERSION_H
#define HWCLOCK_RECORD_ADD_CONVERSION_H

#include "clock/clock.h"

/* In place, behind the records of a finished file. */
int add_conversion(const char *path, const struct hwclock_clock *clock);
/* At the end of a pipe. */
int append_conversion(int fd, const struct hwclock_clock *clock);

#endif /* HWCLOCK_RECORD_ADD_CONVERSION_H */
