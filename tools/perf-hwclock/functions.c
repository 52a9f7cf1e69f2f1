// SPDX-License-Identifier: GPL-2.0
/* perf hwclock functions: what ran, by an Intel PT trace or by samples. */
#include "functions/functions.h"
#include "message.h"
#include "progress.h"

#define DEFAULT_ROWS 30

enum {
	OPT_CSV = 256,
	OPT_FOLDED,
	OPT_JSON,
	OPT_NAME,
	OPT_SAMPLES,
	OPT_TOP
};

static void usage(void)
{
	printf("usage: perf hwclock functions [OPTION...]\n\n"
	       "List each function's calls, time, cycles and instructions, from an Intel PT\n"
	       "trace. A recording that has only samples gives the usual profile.\n\n"
	       "      --json, --csv        every function, for programs\n"
	       "      --folded             every stack, for flame-graph tools\n"
	       "      --top N              only so many functions [%d in the table]\n"
	       "      --name NAME          only inside the spans of this name\n"
	       "      --samples            use the samples, even if there is a trace\n"
	       "      --inline             with samples, count inlined functions too\n"
	       "%s",
	       DEFAULT_ROWS, reader_help);
}

static int take_option(void *context, int option)
{
	struct functions *functions = context;

	switch (option) {
	case OPT_TOP:
		return reader_number("--top", 1, UINT32_MAX, &functions->top);
	case OPT_NAME:
		functions->reader.selection.span_name = optarg;
		return 0;
	case OPT_SAMPLES:
		functions->flags |= HWCLOCK_PROFILE_SAMPLES;
		return 0;
	default:
		if (functions->format && functions->format != option)
			return usage_error(
				"give only one of --json, --csv and --folded");
		functions->format = option;
		return 0;
	}
}

static int print(struct functions *functions)
{
	functions->nr_shown = min_u64(functions->profile->nr_functions,
				      functions->top		?:
					      functions->format ? SIZE_MAX :
								  DEFAULT_ROWS);
	if (functions->format == OPT_FOLDED)
		return functions_print_folded(functions);
	if (functions->format == OPT_JSON)
		functions_write_json(functions);
	else if (functions->format == OPT_CSV)
		functions_write_csv(functions);
	else
		functions_print_table(functions);
	return 0;
}

static int run(struct functions *functions)
{
	struct reader *reader = &functions->reader;
	int status = reader_open(reader)	       ?:
			     reader_check_name(reader) ?:
			     reader_open_symbols(reader);

	if (status)
		return status;
	functions->flags |=
		(functions->format == OPT_FOLDED ? HWCLOCK_PROFILE_STACKS : 0) |
		(reader->inlined ? HWCLOCK_PROFILE_INLINE : 0);
	if (hwclock_profile_open(&functions->profile, reader->recording,
				 &reader->selection, functions->flags))
		return library_failure();
	progress_clear();
	if (!functions->profile->nr_functions && !functions->profile->errors)
		pr_warning(
			"no samples and no traced code are selected; 'perf hwclock report' shows what there is");
	status = print(functions);
	hwclock_profile_close(functions->profile);
	return status;
}

int cmd_functions(int argc, char **argv)
{
	static const struct option options[] = {
		{ "csv", no_argument, NULL, OPT_CSV },
		{ "folded", no_argument, NULL, OPT_FOLDED },
		{ "json", no_argument, NULL, OPT_JSON },
		{ "name", required_argument, NULL, OPT_NAME },
		{ "samples", no_argument, NULL, OPT_SAMPLES },
		{ "top", required_argument, NULL, OPT_TOP },
		READER_OPTIONS,
		{},
	};
	struct functions functions = { .reader = READER_INIT };
	int status = reader_parse(&functions.reader, argc, argv, options,
				  take_option, &functions);

	if (!status && functions.reader.help)
		usage();
	else if (!status)
		status = run(&functions);
	reader_close(&functions.reader);
	return status;
}
