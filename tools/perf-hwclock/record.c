// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "clock/tsc.h"
#include "message.h"
#include "record/command-line.h"
#include "record/dry-run.h"
#include "record/host/report.h"
#include "record/run.h"
#include "record/via-perf.h"

static void print_warnings(enum report_level level, const char *message)
{
	if (level == REPORT_WARNING)
		pr_warning("%s", message);
}

static void print_all(enum report_level level, const char *message)
{
	if (level == REPORT_INFO)
		pr_info("%s", message);
	print_warnings(level, message);
}

static int record(struct plan *plan, struct record_options *options)
{
	int err;

	if (!HWCLOCK_HAVE_TSC)
		return failure(
			"recording needs the TSC of x86-64; this machine can only read recordings");
	report_set_callback(options->quiet ? print_warnings : print_all);
	err = plan_make(plan, options);
	if (err == HWCLOCK_EARG)
		return usage_error("%s", hwclock_error());
	if (err)
		return library_failure();
	if (options->dry_run) {
		dry_run(plan, options);
		return EXIT_SUCCESS;
	}
	if (options_to_stdout(options) && isatty(STDOUT_FILENO))
		return usage_error(
			"-o - writes binary data; send it to a pipe or a file");
	return record_run(plan, options);
}

int cmd_record(int argc, char **argv)
{
	struct record_options options;
	struct plan plan = { 0 };
	int status;

	if (via_perf_wanted(argc, argv) && HWCLOCK_HAVE_TSC) {
		report_set_callback(print_warnings);
		return via_perf_record(argc, argv);
	}
	status = record_options_parse(&options, argc, argv);
	if (!status && !options.help)
		status = record(&plan, &options);
	events_free(&plan.events);
	record_options_free(&options);
	return status;
}
