// SPDX-License-Identifier: GPL-2.0
/* perf hwclock script: one row for each event, in time order. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "message.h"
#include "progress.h"
#include "script/fields.h"
#include "script/rows.h"

enum {
	OPT_CSV = 256,
	OPT_FIELDS,
	OPT_KIND,
};

struct script {
	struct reader reader;
	struct fields fields;
	bool csv;
};

static void usage(void)
{
	printf("usage: perf hwclock script [OPTION...]\n\n"
	       "List a recording's samples, switches and Intel PT events in time order.\n\n"
	       "      --csv                comma-separated values, with a header\n"
	       "      --kind KINDS         only these kinds, as in sample,pge,pgd; or all\n"
	       "                           but some, as in ^mtc,cyc; call,return is control flow\n"
	       "      --fields FIELDS      these columns, or with + more of them, as in\n"
	       "                           +symbol,+dso,+srcline,+stack,+period\n"
	       "      --inline             with inlined functions\n"
	       "%s%s",
	       reader_host_help, reader_help);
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
		if (!name || kind == HWCLOCK_KIND_EXIT)
			return usage_error(
				"--kind has no '%.*s'; it takes sample, switch-in, switch-out, mark, lost, error, tsc, mtc, cyc, cbr, pge, pgd, ovf, ptw, power, call, return, interrupt, resume and wakeup",
				(int)size, text);
		kinds |= HWCLOCK_KIND_BIT(kind);
		text += size;
	} while (*text++);
	*result = invert ? all & ~kinds : kinds;
	return *result ? 0 : usage_error("--kind leaves nothing to list");
}

static int take_option(void *context, int option)
{
	struct script *script = context;

	script->csv |= option == OPT_CSV;
	if (option == OPT_FIELDS)
		return fields_parse(&script->fields, optarg);
	return option == OPT_KIND ?
		       parse_kinds(optarg, &script->reader.selection.kinds) :
		       0;
}

static int run(struct script *script)
{
	struct reader *reader = &script->reader;
	struct hwclock_iterator *events = NULL;
	struct stat out;
	bool any = false;
	int status = reader_open(reader);

	if (!status && reader->joined)
		fields_add_machine(&script->fields);
	if (!status &&
	    (fields_need_symbols(&script->fields) ||
	     reader->selection.kinds >= HWCLOCK_KIND_BIT(HWCLOCK_KIND_CALL)))
		status = reader_open_symbols(reader);
	/* A pipe may well end in a pager on the same terminal. */
	if (isatty(STDOUT_FILENO) ||
	    (!fstat(STDOUT_FILENO, &out) && S_ISFIFO(out.st_mode)))
		progress_stop();
	if (!status && hwclock_iterator_open(&events, reader->recording,
					     &reader->selection))
		status = library_failure();
	if (!status && script->fields.count)
		status = fields_print(&script->fields, reader, events,
				      script->csv, &any);
	else if (!status)
		status = print_rows(reader, events, script->csv, &any);
	if (!status && !any)
		reader_found_nothing(reader);
	hwclock_iterator_close(events);
	return status;
}

int cmd_script(int argc, char **argv)
{
	static const struct option options[] = {
		{ "csv", no_argument, NULL, OPT_CSV },
		{ "fields", required_argument, NULL, OPT_FIELDS },
		{ "kind", required_argument, NULL, OPT_KIND },
		READER_HOST_OPTIONS,
		READER_OPTIONS,
		{},
	};
	struct script script = { .reader = READER_INIT };
	int status = reader_parse(&script.reader, argc, argv, options,
				  take_option, &script);

	if (!status && script.reader.help)
		usage();
	else if (!status)
		status = run(&script);
	reader_close(&script.reader);
	return status;
}
