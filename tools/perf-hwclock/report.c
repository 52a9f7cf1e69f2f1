// SPDX-License-Identifier: GPL-2.0
/* perf hwclock report: a recording at a glance. */
#include <stdio.h>

#include "message.h"
#include "progress.h"
#include "report/host.h"
#include "report/report.h"

enum {
	OPT_ALL = 256,
	OPT_JSON,
	OPT_NAME,
	OPT_TOP,
};

struct request {
	struct reader reader;
	uint64_t top;
	bool all, json;
};

static void usage(void)
{
	printf("usage: perf hwclock report [OPTION...]\n\n"
	       "Summarise a recording: its clock, and for each CPU and thread the traced\n"
	       "time, cycles, frequency, overflows and gaps.\n\n"
	       "      --all                every CPU and thread, not just a screenful\n"
	       "      --json               everything, as JSON\n"
	       "      --name NAME          only the spans of this name\n"
	       "      --top N              how many of the slowest spans to list [10]\n"
	       "%s%s",
	       reader_host_help, reader_help);
}

static int take_option(void *context, int option)
{
	struct request *request = context;

	if (option == OPT_TOP)
		return reader_number("--top", 1, READER_MAX_TOP, &request->top);
	if (option == OPT_NAME)
		request->reader.selection.span_name = optarg;
	request->all |= option == OPT_ALL;
	request->json |= option == OPT_JSON;
	return 0;
}

static void print(const struct request *request, const struct report *report,
		  const struct host_report *host)
{
	struct json json = { .out = stdout };

	if (request->json) {
		json_begin_object(&json, NULL);
		report_write_json(report, &json);
		if (report->spans)
			report_write_spans(report, &json);
		if (request->reader.joined)
			host_report_write(host, &json);
		json_end_object(&json);
	} else {
		report_print_totals(report);
		if (report->spans)
			report_print_spans(report);
		if (request->reader.joined)
			host_report_print(host, request->all);
		report_print_gaps(report);
	}
}

static int summarise(struct request *request)
{
	struct reader *reader = &request->reader;
	struct report report = {
		.reader = reader,
		.recording = reader->recording,
		.info = reader->info,
		.setup = reader->info->pt_setup,
		.all = request->all,
	};
	struct host_report host = { .reader = reader };
	int err = hwclock_summarize(&report.summary, reader->recording,
				    &reader->selection);

	if (!err &&
	    (reader->selection.mark_table || reader->info->lost_marks)) {
		reader->selection.index = report.summary->index;
		err = hwclock_spans_open(&report.spans, reader->recording,
					 &reader->selection, request->top);
	}
	if (!err && reader->joined)
		err = host_report_add_up(&host);
	progress_clear();
	if (!err && !report.summary->nr_threads &&
	    !report_is_used(report.summary->no_thread))
		reader_found_nothing(reader);
	if (!err)
		print(request, &report, &host);
	host_report_free(&host);
	hwclock_spans_close(report.spans);
	hwclock_summary_free(report.summary);
	return err ? library_failure() : 0;
}

int cmd_report(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, OPT_ALL },
		{ "json", no_argument, NULL, OPT_JSON },
		{ "name", required_argument, NULL, OPT_NAME },
		{ "top", required_argument, NULL, OPT_TOP },
		READER_HOST_OPTIONS,
		READER_OPTIONS,
		{},
	};
	struct request request = { .reader = READER_INIT,
				   .top = READER_DEFAULT_TOP };
	int status = reader_parse(&request.reader, argc, argv, options,
				  take_option, &request);

	if (!status && request.reader.help)
		usage();
	else if (!status)
		status = reader_open(&request.reader)		    ?:
				 reader_check_name(&request.reader) ?:
				 summarise(&request);
	reader_close(&request.reader);
	return status;
}
