/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Messages on standard error. Control characters in them are escaped, except
 * for the newlines of the format itself.
 */
#ifndef HWCLOCK_MESSAGE_H
#define HWCLOCK_MESSAGE_H

#include "command.h"
#include "base/util.h"

/* Name the running subcommand in the messages that follow. */
void message_set_subcommand(const char *name);

__printf(1, 2) void pr_info(const char *fmt, ...);
__printf(1, 2) void pr_warning(const char *fmt, ...);
__printf(1, 2) void pr_error(const char *fmt, ...);
/* An error followed by where to find the usage. */
__printf(1, 2) void pr_usage_error(const char *fmt, ...);

/* What to add to the library's message, which names no option. It may be "". */
const char *remedy(enum hwclock_problem problem);

/* A hwclock_warn_fn. */
void print_library_warning(void *context, const char *message);

/* These print an error and give the exit status that goes with it. */
#define failure(...) (pr_error(__VA_ARGS__), EXIT_FAILURE)
#define library_failure() \
	failure("%s%s", hwclock_error(), remedy(hwclock_error_problem()))
#define usage_error(...) (pr_usage_error(__VA_ARGS__), EXIT_USAGE)

/* For getopt_long()'s '?' and ':', when its option string starts with ':'. */
int option_error(int result, char **argv);

#endif /* HWCLOCK_MESSAGE_H */
