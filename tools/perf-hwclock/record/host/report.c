// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>

#include "report.h"

static report_fn *reporter;

void report_set_callback(report_fn *callback)
{
	reporter = callback;
}

void report(enum report_level level, const char *fmt, ...)
{
	char message[HWCLOCK_MESSAGE_MAX];
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(message, sizeof(message), fmt, ap);
	va_end(ap);
	if (reporter)
		reporter(level, message);
}
