// SPDX-License-Identifier: GPL-2.0
/* perf hwclock report: a recording at a glance. */
#include <stdio.h>

#include "message.h"
#include "progress.h"
#include "report/report.h"
#include "spans.h"

enum {
	OPT_ALL = 256,
	OPT_JSON,
	OPT_MARKS
};

struct request {
	struct reader reader;
	const char *marks;
	bool all, json, help;
};

static void usage(void)
{
	printf("usage: perf hwclock report [OPTION...]\n\n"
	       "Summarise a recording: its clock, and for each CPU and thread the traced\n"
	       "time, cycles, frequency, overflows and gaps.\n\n"
	       "      --all                every CPU and thread, not just a screenful\n"
	       "      --json               everything, as JSON\n" MARKERS_HELP
	       "%s",
	       reader_help);
}

static int parse_options(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, OPT_ALL },
		{ "help", no_argument, NULL, 'h' },
		{ "json", no_argument, NULL, OPT_JSON },
		{ "marks", required_argument, NULL, OPT_MARKS },
		READER_OPTIONS,
		{},
	};
	int option, status = 0;

	while (!status && (option = getopt_long(argc, argv, ":h" READER_SHORT,
						options, NULL)) >= 0) {
		if (option == 'h')
			request->help = true;
		else if (option == OPT_ALL)
			request->all = true;
		else if (option == OPT_JSON)
			request->json = true;
		else if (option == OPT_MARKS)
			status = markers_option(&request->marks, optarg);
		else
			status = reader_option(&request->reader, option, argv);
	}
	return status ?: reader_no_arguments(argc, argv);
}

static int print(struct request *request, const struct report *report,
		 const struct markers *markers)
{
	struct json json = { .out = stdout };
	int status = 0;

	if (request->json) {
		json_begin_object(&json, NULL);
		report_write_json(report, &json);
	} else {
		report_print_totals(report);
	}
	if (request->marks)
		status = spans_report(&request->reader, markers,
				      &report->summary,
				      request->json ? &json : NULL);
	if (request->json)
		json_end_object(&json);
	else
		report_print_gaps(report);
	return status;
}

static int summarise(struct request *request, const struct markers *markers)
{
	struct hwclock_timeline *timeline = request->reader.timeline;
	const struct hwclock_recording *recording = request->reader.recording;
	struct report report = {
		.timeline = timeline,
		.info = &recording->info,
		.file = recording->file,
		.setup = &recording->setup,
		.all = request->all,
	};
	int status = hwclock_summarize(recording, &request->reader.selection,
				       &timeline->warnings, &report.summary);

	progress_clear();
	if (!status && !report.summary.nr_threads &&
	    !thread_summary_is_used(&report.summary.no_thread))
		reader_found_nothing(&request->reader);
	status = status ? library_failure() : print(request, &report, markers);
	hwclock_summary_free(&report.summary);
	return status;
}

static int run(struct request *request)
{
	struct markers markers = {};
	int status = reader_open(&request->reader);

	if (!status)
		status = markers_open(&markers, request->marks,
				      &request->reader);
	if (!status)
		status = summarise(request, &markers);
	markers_close(&markers);
	return status;
}

int cmd_report(int argc, char **argv)
{
	struct request request = { .reader = READER_INIT };
	int status = parse_options(&request, argc, argv);

	if (!status && request.help)
		usage();
	else if (!status)
		status = run(&request);
	reader_close(&request.reader);
	return status;
}
