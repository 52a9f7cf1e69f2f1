// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"

static __thread char last_error[HWCLOCK_MESSAGE_MAX];
static __thread enum hwclock_problem last_problem;

const char *hwclock_error(void)
{
	return last_error;
}

enum hwclock_problem hwclock_error_problem(void)
{
	return last_problem;
}

void hwclock_set_problem(enum hwclock_problem problem)
{
	last_problem = problem;
}

void hwclock_set_error(const char *fmt, ...)
{
	/* An argument may be last_error itself, to put context before it. */
	char text[HWCLOCK_MESSAGE_MAX];
	int saved = errno;
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(text, sizeof(text), fmt, ap);
	va_end(ap);
	memcpy(last_error, text, sizeof(text));
	last_problem = HWCLOCK_PROBLEM_OTHER;
	errno = saved;
}

void hwclock_warn(hwclock_warn_fn *fn, void *context, const char *fmt, ...)
{
	char text[HWCLOCK_MESSAGE_MAX];
	va_list ap;

	if (!fn)
		return;
	va_start(ap, fmt);
	vsnprintf(text, sizeof(text), fmt, ap);
	va_end(ap);
	fn(context, text);
}
