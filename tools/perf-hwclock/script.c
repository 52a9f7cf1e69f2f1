// SPDX-License-Identifier: GPL-2.0
/* perf hwclock script: one row for each event, in time order. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "message.h"
#include "progress.h"
#include "script/rows.h"

enum {
	OPT_CSV = 256,
	OPT_KIND,
};

struct script {
	struct reader reader;
	bool csv, help;
};

static void usage(void)
{
	printf("usage: perf hwclock script [OPTION...]\n\n"
	       "List a recording's samples, switches and Intel PT events in time order.\n\n"
	       "      --csv                comma-separated values, with a header\n"
	       "      --kind KINDS         only these kinds, as in sample,pge,pgd; or all\n"
	       "                           but some, as in ^mtc,cyc\n"
	       "%s",
	       reader_help);
}

static int parse_kinds(const char *text, uint32_t *result)
{
	uint32_t all = HWCLOCK_KIND_BIT(HWCLOCK_KIND_EXIT) - 1, kinds = 0;
	bool invert = *text == '^';

	text += invert;
	do {
		size_t size = strcspn(text, ",");
		const char *name;
		int kind = 0;

		while ((name = hwclock_kind_name(kind)) &&
		       (strlen(name) != size || strncmp(name, text, size) != 0))
			kind++;
		if (!(all & HWCLOCK_KIND_BIT(kind)))
			return usage_error(
				"--kind has no '%.*s'; it takes sample, switch-in, switch-out, mark, lost, error, tsc, mtc, cyc, cbr, pge, pgd, ovf, ptw and power",
				(int)size, text);
		kinds |= HWCLOCK_KIND_BIT(kind);
		text += size;
	} while (*text++);
	*result = invert ? all & ~kinds : kinds;
	return *result ? 0 : usage_error("--kind leaves nothing to list");
}

static int parse_options(struct script *script, int argc, char **argv)
{
	static const struct option options[] = {
		{ "csv", no_argument, NULL, OPT_CSV },
		{ "help", no_argument, NULL, 'h' },
		{ "kind", required_argument, NULL, OPT_KIND },
		READER_OPTIONS,
		{},
	};
	int option, status = 0;

	while (!status && (option = getopt_long(argc, argv, ":h" READER_SHORT,
						options, NULL)) >= 0) {
		if (option == 'h')
			script->help = true;
		else if (option == OPT_CSV)
			script->csv = true;
		else if (option == OPT_KIND)
			status = parse_kinds(optarg,
					     &script->reader.selection.kinds);
		else
			status = reader_option(&script->reader, option, argv);
	}
	return status ?: reader_no_arguments(argc, argv);
}

static int run(struct script *script)
{
	struct reader *reader = &script->reader;
	struct hwclock_iterator *events = NULL;
	struct stat out;
	bool any = false;
	int status = reader_open(reader);

	/* A pipe may well end in a pager on the same terminal. */
	if (isatty(STDOUT_FILENO) ||
	    (!fstat(STDOUT_FILENO, &out) && S_ISFIFO(out.st_mode)))
		progress_stop();
	if (!status && hwclock_iterator_open(&events, reader->recording,
					     &reader->selection))
		status = library_failure();
	if (!status)
		status = print_rows(reader, events, script->csv, &any);
	if (!status && !any)
		reader_found_nothing(reader);
	hwclock_iterator_close(events);
	return status;
}

int cmd_script(int argc, char **argv)
{
	struct script script = { .reader = READER_INIT };
	int status = parse_options(&script, argc, argv);

	if (!status && script.help)
		usage();
	else if (!status)
		status = run(&script);
	reader_close(&script.reader);
	return status;
}
