// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdio.h>

#include "check/findings.h"
#include "clock/tsc.h"
#include "message.h"

static const char usage[] =
	"usage: perf hwclock check [--json]\n"
	"\n"
	"Measure what this machine can do, and give a remedy for each fault.\n"
	"Fails only when no route ties perf's records to the TSC.\n"
	"\n"
	"      --json  print the findings as JSON\n";

int cmd_check(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct findings findings = { 0 };
	bool json = false;
	int option;

	while ((option = getopt_long(argc, argv, ":h", options, NULL)) != -1) {
		if (option == 'h') {
			fputs(usage, stdout);
			return EXIT_SUCCESS;
		}
		if (option != 'j')
			return option_error(option, argv);
		json = true;
	}
	if (optind < argc)
		return usage_error("unexpected argument '%s'", argv[optind]);
	if (!HWCLOCK_HAVE_TSC)
		return failure(
			"there is no TSC to check; this machine can only read recordings made on x86-64");

	measure_machine(&findings);
	find_faults(&findings);
	if (json)
		print_findings_json(&findings);
	else
		print_findings(&findings);
	return findings.chosen ? EXIT_SUCCESS : EXIT_FAILURE;
}
