// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"

#define MESSAGE_MAX 1024

static __thread char last_error[MESSAGE_MAX];

const char *hwclock_error(void)
{
	return last_error;
}

static void set_error(bool with_errno, const char *fmt, va_list ap)
{
	/* An argument may be last_error itself, to put context before it. */
	char text[MESSAGE_MAX];
	int saved = errno;
	size_t len;

	vsnprintf(text, sizeof(text), fmt, ap);
	len = strlen(text);
	if (with_errno)
		snprintf(text + len, sizeof(text) - len, ": %s",
			 strerror(saved));
	memcpy(last_error, text, sizeof(text));
	errno = saved;
}

void hwclock_set_error(const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	set_error(false, fmt, ap);
	va_end(ap);
}

void hwclock_set_errno_error(const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	set_error(true, fmt, ap);
	va_end(ap);
}

void hwclock_warn(hwclock_warn_fn *fn, void *context, const char *fmt, ...)
{
	char text[MESSAGE_MAX];
	va_list ap;

	if (!fn)
		return;
	va_start(ap, fmt);
	vsnprintf(text, sizeof(text), fmt, ap);
	va_end(ap);
	fn(context, text);
}
