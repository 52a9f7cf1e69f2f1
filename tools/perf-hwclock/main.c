// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "message.h"

static const struct subcommand {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} subcommands[] = {
	{ "check", cmd_check, "measure what this machine can do" },
	{ "record", cmd_record, "record events on the hardware clock" },
	{ "report", cmd_report, "summarise a recording" },
	{ "script", cmd_script, "list a recording's events in time order" },
	{ "export", cmd_export, "write a Perfetto trace" },
	{ "convert", cmd_convert, "rewrite a recording in ns or in ticks" },
};

static void usage(FILE *out)
{
	fputs("usage: perf hwclock SUBCOMMAND [OPTION...]\n\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
		fprintf(out, "  %-9s%s\n", subcommands[i].name,
			subcommands[i].summary);
	fputs("\nEach takes -h for its options.\n", out);
}

static int run(int argc, char **argv)
{
	if (!strcmp(argv[0], "-h") || !strcmp(argv[0], "--help")) {
		usage(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[0], "--version")) {
		puts("perf-hwclock " HWCLOCK_VERSION);
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++) {
		if (!strcmp(argv[0], subcommands[i].name)) {
			message_set_subcommand(argv[0]);
			return subcommands[i].run(argc, argv);
		}
	}
	return usage_error("unknown subcommand '%s'", argv[0]);
}

int main(int argc, char **argv)
{
	int status;

	if (argc < 2) {
		usage(stderr);
		return EXIT_USAGE;
	}
	status = run(argc - 1, argv + 1);
	if ((fflush(stdout) || ferror(stdout)) && !status)
		return failure("cannot write the output: %s", strerror(errno));
	return status;
}
