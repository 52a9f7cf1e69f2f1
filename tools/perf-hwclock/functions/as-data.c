// SPDX-License-Identifier: GPL-2.0
/* The profile as JSON and as CSV. Documentation/functions.md lists the keys. */
#include <inttypes.h>

#include "../json.h"
#include "../text.h"
#include "functions.h"

#define NAME_MAX_SIZE 16384

struct number {
	const char *key;
	uint64_t value;
	bool known;
};

struct numbers {
	struct number list[15];
};

static struct numbers numbers_of(const struct functions *functions,
				 const struct hwclock_function_totals *of)
{
	const struct hwclock_profile *profile = functions->profile;
	bool traced = profile->from_trace, ns = functions_have_ns(functions);

	return (struct numbers){ {
		{ "calls", of->calls, traced },
		{ "samples", of->samples, true },
		{ "self_ns", functions_ns(functions, of->self.ticks), ns },
		{ "total_ns", functions_ns(functions, of->total.ticks), ns },
		{ "self_cycles", of->self.cycles, profile->has_cycles },
		{ "total_cycles", of->total.cycles, profile->has_cycles },
		{ "self_instructions", of->self.instructions, traced },
		{ "total_instructions", of->total.instructions, traced },
		{ "median_ns", functions_ns(functions, of->median),
		  ns && functions_resolve(functions, of, of->median) },
		{ "p99_ns", functions_ns(functions, of->p99),
		  ns && functions_resolve(functions, of, of->p99) },
		{ "max_ns", functions_ns(functions, of->max),
		  ns && functions_resolve(functions, of, of->max) },
		{ "whole_calls", of->whole_calls, traced },
		{ "total_samples", of->total_samples, true },
		{ "self_ticks", of->self.ticks, traced && profile->has_ticks },
		{ "total_ticks", of->total.ticks,
		  traced && profile->has_ticks },
	} };
}

static bool has_ipc(const struct functions *functions,
		    const struct hwclock_function_totals *totals)
{
	return functions->profile->from_trace &&
	       functions->profile->has_cycles && totals->self.cycles;
}

void functions_write_json(const struct functions *functions)
{
	const struct hwclock_profile *profile = functions->profile;
	struct json out = { .out = stdout }, *json = &out;
	bool traced = profile->from_trace;

	json_begin_object(json, NULL);
	json_string(json, "source", traced ? "trace" : "samples");
	json_string(json, "event",
		    profile->event ? profile->event->name : NULL);
	json_u64_or_null(json, "calls", profile->calls, traced);
	json_u64_or_null(json, "instructions", profile->instructions, traced);
	json_u64(json, "samples", profile->samples);
	json_u64(json, "errors", profile->errors);
	json_u64(json, "gaps", profile->gaps);
	json_u64_or_null(json, "resolution_ns",
			 functions_ns(functions, profile->resolution),
			 traced && functions_have_ns(functions));
	json_begin_array(json, "functions");
	for (size_t i = 0; i < functions->nr_shown; i++) {
		const struct hwclock_function_totals *totals =
			profile->functions[i];
		struct numbers numbers = numbers_of(functions, totals);

		json_begin_object(json, NULL);
		json_string(json, "name", function_name(totals->function));
		json_string(json, "dso",
			    totals->function ? totals->function->dso : NULL);
		for (size_t j = 0; j < ARRAY_SIZE(numbers.list); j++)
			json_u64_or_null(json, numbers.list[j].key,
					 numbers.list[j].value,
					 numbers.list[j].known);
		if (has_ipc(functions, totals))
			json_double(json, "ipc",
				    (double)totals->self.instructions /
					    totals->self.cycles,
				    3);
		else
			json_null(json, "ipc");
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void print_field(const char *text)
{
	char escaped[NAME_MAX_SIZE];

	text_escape_csv(escaped, sizeof(escaped), text);
	printf("%s,", escaped);
}

void functions_write_csv(const struct functions *functions)
{
	struct numbers numbers =
		numbers_of(functions, &(struct hwclock_function_totals){});

	fputs("name,dso,", stdout);
	for (size_t j = 0; j < ARRAY_SIZE(numbers.list); j++)
		printf("%s,", numbers.list[j].key);
	puts("ipc");
	for (size_t i = 0; i < functions->nr_shown; i++) {
		const struct hwclock_function_totals *totals =
			functions->profile->functions[i];

		numbers = numbers_of(functions, totals);
		print_field(function_name(totals->function));
		print_field(totals->function ? totals->function->dso : NULL);
		for (size_t j = 0; j < ARRAY_SIZE(numbers.list); j++) {
			if (numbers.list[j].known)
				printf("%" PRIu64, numbers.list[j].value);
			putchar(',');
		}
		if (has_ipc(functions, totals))
			printf("%.3f", (double)totals->self.instructions /
					       totals->self.cycles);
		putchar('\n');
	}
}
