// SPDX-License-Identifier: GPL-2.0
/* perf hwclock explain: why the slowest spans were slow. */
#include "explain/explain.h"
#include "message.h"
#include "progress.h"

/* Each thread's path is as long as the recording, so JSON has all only up to so many. */
#define JSON_ALL_THREADS 100

enum {
	OPT_BASELINE = 256,
	OPT_FOLDED,
	OPT_ID,
	OPT_JSON,
	OPT_NAME,
	OPT_REQUESTS,
	OPT_THREADS,
	OPT_TOP
};

static void usage(void)
{
	printf("usage: perf hwclock explain [OPTION...]\n\n"
	       "Say what the slowest spans were waiting for, in whichever thread or process.\n"
	       "Without marks, do that for each recorded thread.\n\n"
	       "      --name NAME          only the spans of this name\n"
	       "      --id N               only those with this ID, and their request\n"
	       "      --requests           rank requests, which are all spans of one ID\n"
	       "      --threads            explain threads, although there are marks\n"
	       "      --baseline FILE      compare typical spans with those of that recording\n"
	       "      --top N              how many spans, requests or threads [10]\n"
	       "      --all                every step and cause, with its whole stacks\n"
	       "      --json               everything, as JSON\n"
	       "      --folded             all paths as folded stacks, for a flame graph\n"
	       "%s%s",
	       reader_host_help, reader_help);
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
	if (option == OPT_BASELINE)
		explain->baseline.input = optarg;
	explain->requests |= option == OPT_REQUESTS;
	explain->threads |= option == OPT_THREADS;
	explain->folded |= option == OPT_FOLDED;
	explain->json |= option == OPT_JSON;
	explain->all |= option == 'a';
	return 0;
}

static int check_options(const struct explain *explain)
{
	const struct hwclock_selection *selection = &explain->reader.selection;

	if (selection->nr_cpus)
		return usage_error(
			"a span's time is explained on every CPU; leave out -C");
	if (explain->folded && (explain->json || explain->baseline.input))
		return usage_error(
			"--folded does not go with --json or --baseline");
	if (explain->threads && (selection->span_name || selection->span_id ||
				 explain->requests || explain->baseline.input))
		return usage_error(
			"--name, --id, --requests and --baseline are about spans; leave out --threads");
	return 0;
}

/* Threads and times differ between recordings, so only the name of the spans carries over. */
static int open_baseline(struct explain *explain)
{
	struct reader *baseline = &explain->baseline;
	int status;

	baseline->opts.threads = explain->reader.opts.threads;
	baseline->symbols.symfs = explain->reader.symbols.symfs;
	baseline->selection.span_name = explain->reader.selection.span_name;
	status = reader_open(baseline);
	if (status)
		return status;
	return reader_open_symbols(baseline);
}

static int open_inputs(struct explain *explain)
{
	struct reader *reader = &explain->reader;
	int status = reader_open(reader);

	if (!status)
		status = reader_check_name(reader);
	if (status)
		return status;
	explain->threads |= !reader->selection.mark_table;
	if (explain->threads && (explain->requests || explain->baseline.input))
		return failure(
			"--requests and --baseline are about spans, but %s has no marks",
			reader->info->name);
	status = reader_open_symbols(reader);
	if (status || !explain->baseline.input)
		return status;
	return open_baseline(explain);
}

static void warn_of_nothing(const struct explain *explain)
{
	const struct hwclock_explanation *found = explain->found;

	if (!found->nr_selected && explain->requests)
		pr_warning(
			"no selected span has an ID, so there are no requests");
	else if (!found->nr_selected)
		pr_warning(
			"no %s inside the recording is selected; 'perf hwclock report' lists them",
			explain->threads ? "thread" : "span");
	else if (explain->baseline.input && !found->nr_comparisons)
		pr_warning("%s has no spans of the same names to compare with",
			   explain->baseline.info->name);
}

static int run(struct explain *explain)
{
	struct hwclock_explain_opts opts = { .sz = sizeof(opts) };
	struct reader *reader = &explain->reader;
	int status = check_options(explain);

	if (!status)
		status = open_inputs(explain);
	if (status)
		return status;
	opts.top = explain->top ? explain->top : READER_DEFAULT_TOP;
	if (explain->folded)
		opts.top = 1;
	if (explain->json && !explain->top)
		opts.few_threads = JSON_ALL_THREADS;
	opts.threads = explain->threads;
	opts.requests = explain->requests;
	opts.only_paths = !explain->json && !explain->all;
	opts.baseline = explain->baseline.recording;
	opts.baseline_selection = &explain->baseline.selection;
	if (hwclock_explain_with(&explain->found, reader->recording,
				 &reader->selection, &opts))
		return library_failure();
	progress_clear();
	warn_of_nothing(explain);
	if (explain->folded)
		status = explain_print_folded(explain);
	else if (explain->json)
		explain_write_json(explain);
	else
		explain_print(explain);
	hwclock_explanation_free(explain->found);
	return status;
}

int cmd_explain(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		{ "baseline", required_argument, NULL, OPT_BASELINE },
		{ "folded", no_argument, NULL, OPT_FOLDED },
		{ "id", required_argument, NULL, OPT_ID },
		{ "json", no_argument, NULL, OPT_JSON },
		{ "name", required_argument, NULL, OPT_NAME },
		{ "requests", no_argument, NULL, OPT_REQUESTS },
		{ "threads", no_argument, NULL, OPT_THREADS },
		{ "top", required_argument, NULL, OPT_TOP },
		READER_HOST_OPTIONS,
		READER_OPTIONS,
		{},
	};
	struct explain explain = { .reader = READER_INIT,
				   .baseline = READER_INIT };
	int status;

	explain.baseline.input = NULL;
	status = reader_parse(&explain.reader, argc, argv, options, take_option,
			      &explain);
	if (!status && explain.reader.help)
		usage();
	else if (!status)
		status = run(&explain);
	reader_close(&explain.reader);
	reader_close(&explain.baseline);
	return status;
}
