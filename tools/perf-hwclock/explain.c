// SPDX-License-Identifier: GPL-2.0
/* perf hwclock explain: why the slowest spans were slow. */
#include "explain/explain.h"
#include "message.h"
#include "progress.h"

enum {
	OPT_JSON = 256,
	OPT_ID,
	OPT_NAME,
	OPT_TOP
};

static void usage(void)
{
	printf("usage: perf hwclock explain [OPTION...]\n\n"
	       "Say where the slowest spans ran, waited for a CPU or were blocked, and who\n"
	       "made them wait. Without marks, do that for each thread.\n\n"
	       "      --name NAME          only the spans of this name\n"
	       "      --id N               only those with this ID, in any thread\n"
	       "      --top N              how many spans [10], or threads\n"
	       "      --all                every cause, and its whole stacks\n"
	       "      --json               everything, as JSON\n"
	       "%s",
	       reader_help);
}

static int take_option(void *context, int option)
{
	struct explain *explain = context;

	if (option == OPT_TOP)
		return reader_number("--top", 1, READER_MAX_TOP, &explain->top);
	if (option == OPT_ID)
		return reader_number("--id", 1, UINT64_MAX,
				     &explain->reader.selection.span_id);
	if (option == OPT_NAME)
		explain->reader.selection.span_name = optarg;
	explain->json |= option == OPT_JSON;
	explain->all |= option == 'a';
	return 0;
}

static int run(struct explain *explain)
{
	struct reader *reader = &explain->reader;
	int status;

	if (reader->selection.nr_cpus)
		return usage_error(
			"a span's time is explained on every CPU; leave out -C");
	status = reader_open(reader)		   ?:
			 reader_check_name(reader) ?:
						     reader_open_symbols(reader);
	if (status)
		return status;
	if (hwclock_explain(&explain->found, reader->recording,
			    &reader->selection,
			    explain->top ?: READER_DEFAULT_TOP))
		return library_failure();
	progress_clear();
	if (!explain->found->nr_spans)
		pr_warning(
			"no %s inside the recording is selected; 'perf hwclock report' lists them",
			reader->selection.mark_table ? "span" : "thread");
	explain->nr_shown = min_u64(explain->found->nr_spans,
				    explain->top	  ?:
					    explain->json ? SIZE_MAX :
							    READER_DEFAULT_TOP);
	if (explain->json)
		explain_write_json(explain);
	else
		explain_print(explain);
	hwclock_explanation_free(explain->found);
	return 0;
}

int cmd_explain(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		{ "id", required_argument, NULL, OPT_ID },
		{ "json", no_argument, NULL, OPT_JSON },
		{ "name", required_argument, NULL, OPT_NAME },
		{ "top", required_argument, NULL, OPT_TOP },
		READER_OPTIONS,
		{},
	};
	struct explain explain = { .reader = READER_INIT };
	int status = reader_parse(&explain.reader, argc, argv, options,
				  take_option, &explain);

	if (!status && explain.reader.help)
		usage();
	else if (!status)
		status = run(&explain);
	reader_close(&explain.reader);
	return status;
}
