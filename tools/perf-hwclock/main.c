// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "lazy-libraries.h"
#include "message.h"

static const struct subcommand {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
	bool writes_file;
} subcommands[] = {
#ifndef ONLY_READERS
	{ "check", cmd_check, "measure what this machine can do", true },
	{ "record", cmd_record, "record events on the hardware clock", true },
	{ "convert", cmd_convert, "rewrite a recording in ns or in ticks",
	  true },
#endif
	{ "report", cmd_report, "summarise a recording", false },
	{ "explain", cmd_explain, "say why the slowest spans were slow",
	  false },
	{ "functions", cmd_functions, "list what ran, by a trace or by samples",
	  false },
	{ "script", cmd_script, "list a recording's events in time order",
	  false },
	{ "export", cmd_export, "write a Perfetto trace", true },
};

static void usage(FILE *out)
{
	fputs("usage: perf hwclock SUBCOMMAND [OPTION...]\n\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
		fprintf(out, "  %-11s%s\n", subcommands[i].name,
			subcommands[i].summary);
	fputs("\nEach takes -h for its options; 'man perf-hwclock' has more.\n",
	      out);
}

static int run_subcommand(int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++) {
		if (!strcmp(argv[0], subcommands[i].name)) {
			message_set_subcommand(argv[0]);
			if (subcommands[i].writes_file)
				load_lazy_libraries();
			return subcommands[i].run(argc, argv);
		}
	}
	if (argv[0][0] == '-')
		pr_error("the subcommand comes first, before '%s'", argv[0]);
	else
		pr_error("unknown subcommand '%s'", argv[0]);
	usage(stderr);
	return EXIT_USAGE;
}

/* Whether @word is @name, --@name, or - and its first letter. */
static bool asks_for(const char *word, const char *name)
{
	if (word[0] == '-' && word[1] == name[0])
		return !word[2];
	return !strcmp(word + (strncmp(word, "--", 2) ? 0 : 2), name);
}

static int run(int argc, char **argv)
{
	if (asks_for(argv[0], "version")) {
		puts("perf-hwclock " HWCLOCK_VERSION);
		return EXIT_SUCCESS;
	}
	if (!asks_for(argv[0], "help"))
		return run_subcommand(argc, argv);
	if (argc > 1)
		return run_subcommand(2, (char *[]){ argv[1], "-h", NULL });
	usage(stdout);
	return EXIT_SUCCESS;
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
