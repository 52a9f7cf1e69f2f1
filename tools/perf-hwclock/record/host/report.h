/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the recorder has to tell the user. Its folders print nothing: whoever
 * runs them sets a callback. Errors go through hwclock_fail() instead.
 */
#ifndef HWCLOCK_RECORD_REPORT_H
#define HWCLOCK_RECORD_REPORT_H

#include "base/util.h"

enum report_level {
	REPORT_INFO,
	REPORT_WARNING,
};

typedef void report_fn(enum report_level level, const char *message);

void report_set_callback(report_fn *callback);
__printf(2, 3) void report(enum report_level level, const char *fmt, ...);

#define report_info(...) report(REPORT_INFO, __VA_ARGS__)
#define report_warning(...) report(REPORT_WARNING, __VA_ARGS__)

#endif /* HWCLOCK_RECORD_REPORT_H */
