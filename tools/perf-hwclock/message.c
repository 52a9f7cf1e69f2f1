// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "message.h"

static char program[32] = "perf hwclock";

void message_set_subcommand(const char *name)
{
	snprintf(program, sizeof(program), "perf hwclock %s", name);
}

static void print(const char *level, const char *fmt, va_list ap)
{
	char text[4096];

	vsnprintf(text, sizeof(text), fmt, ap);
	fprintf(stderr, "%s: %s%s\n", program, level, text);
}

#define PRINT(level, fmt)              \
	do {                           \
		va_list ap;            \
		va_start(ap, fmt);     \
		print(level, fmt, ap); \
		va_end(ap);            \
	} while (0)

void pr_info(const char *fmt, ...)
{
	PRINT("", fmt);
}

void pr_warning(const char *fmt, ...)
{
	PRINT("warning: ", fmt);
}

void pr_error(const char *fmt, ...)
{
	PRINT("error: ", fmt);
}

void pr_usage_error(const char *fmt, ...)
{
	PRINT("error: ", fmt);
	fprintf(stderr, "See '%s -h'.\n", program);
}

void print_library_warning(void *context __maybe_unused, const char *message)
{
	pr_warning("%s", message);
}

int option_error(int result, char **argv)
{
	const char *word = argv[optind - 1];

	if (result == ':')
		return usage_error("option '%s' needs a value", word);
	if (optopt && strncmp(word, "--", 2) != 0)
		return usage_error("unknown option '-%c'", optopt);
	return usage_error("unknown option '%s'", word);
}
