// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "message.h"
#include "text.h"

#define MESSAGE_MAX 4096

static char program[32] = "perf hwclock";

void message_set_subcommand(const char *name)
{
	snprintf(program, sizeof(program), "perf hwclock %s", name);
}

/* In one write, since a workload may share our standard error. */
static void print_line(const char *level, const char *line)
{
	char safe[TEXT_ESCAPED_SIZE(MESSAGE_MAX)];

	text_escape(safe, sizeof(safe), line);
	if (level)
		fprintf(stderr, "%s: %s%s\n", program, level, safe);
	else
		fprintf(stderr, "%s\n", safe);
}

/*
 * A newline in the format breaks the line, and one in an argument must not.
 * So format the message again with the format's newlines replaced: they are
 * where the two results differ.
 */
static void print(const char *level, const char *fmt, va_list ap)
{
	char flat_fmt[MESSAGE_MAX], flat[MESSAGE_MAX], text[MESSAGE_MAX];
	char *line = text;
	va_list again;

	snprintf(flat_fmt, sizeof(flat_fmt), "%s", fmt);
	for (char *at = flat_fmt; (at = strchr(at, '\n'));)
		*at = ' ';
	va_copy(again, ap);
	vsnprintf(text, sizeof(text), fmt, ap);
	vsnprintf(flat, sizeof(flat), flat_fmt, again);
	va_end(again);

	for (size_t i = 0; text[i] && flat[i]; i++) {
		if (text[i] == flat[i])
			continue;
		text[i] = '\0';
		print_line(line == text ? level : NULL, line);
		line = text + i + 1;
	}
	print_line(line == text ? level : NULL, line);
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

const char *remedy(enum hwclock_problem problem)
{
	static const char *const remedies[] = {
		[HWCLOCK_PROBLEM_NOT_PERF_DATA] =
			" (a bare Intel PT stream needs --raw)",
		[HWCLOCK_PROBLEM_BARE_STREAM] = "; read it with --raw",
		[HWCLOCK_PROBLEM_NOT_BARE_STREAM] = "; leave out --raw",
		[HWCLOCK_PROBLEM_RATE_IGNORED] = "; leave out --tsc-khz",
		[HWCLOCK_PROBLEM_NO_CONVERSION] =
			"; record with 'perf hwclock record'",
		[HWCLOCK_PROBLEM_NO_SWITCHES] = "; record with --switch-events",
		[HWCLOCK_PROBLEM_NO_TSC_ART_RATIO] =
			"; give --tsc-art-ratio N:D",
		[HWCLOCK_PROBLEM_NO_MTC_PERIOD] = "; give --mtc-period N",
		[HWCLOCK_PROBLEM_NO_NONTURBO_RATIO] =
			"; give --max-nonturbo-ratio N",
		[HWCLOCK_PROBLEM_SKZ84] = "; record with intel_pt/cyc,mtc=0/",
		[HWCLOCK_PROBLEM_LOST_RECORDS] = "; a larger buffer (-m) helps",
		[HWCLOCK_PROBLEM_LOST_TRACE] =
			"; a larger AUX buffer (-m,SIZE) helps",
		[HWCLOCK_PROBLEM_MORE_TRACE_ERRORS] = "; script lists them all",
		[HWCLOCK_PROBLEM_NO_CODE] =
			"; give a copy of the recorded files with --symfs DIR, or unpack 'perf archive' of the recording into ~/.debug",
		[HWCLOCK_PROBLEM_DAMAGED_CODE] =
			"; give a copy of the recorded files with --symfs DIR",
		[HWCLOCK_PROBLEM_OTHER_BUILD] =
			"; give a copy of the recorded files with --symfs DIR, or add that build with 'perf buildid-cache -a'",
		[HWCLOCK_PROBLEM_NO_KERNEL_SYMBOLS] =
			"; run as root on the machine that recorded, or give --kallsyms FILE or --vmlinux FILE",
		[HWCLOCK_PROBLEM_NO_JIT_SYMBOLS] =
			"; have its JIT write one, as 'node --perf-prof' does",
		[HWCLOCK_PROBLEM_NO_KERNEL_CODE] =
			"; record with --kcore, or only user code with intel_pt//u",
		[HWCLOCK_PROBLEM_UNMAPPED_CODE] =
			"; give it with --image FILE@ADDRESS",
		[HWCLOCK_PROBLEM_CODE_MISMATCH] =
			"; give the file that ran, with --symfs DIR or --image FILE@ADDRESS",
	};

	return (problem < ARRAY_SIZE(remedies) ? remedies[problem] : NULL) ?:
									     "";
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
