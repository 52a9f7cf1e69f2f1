// SPDX-License-Identifier: GPL-2.0
/* The profile as a table for people, and as folded stacks. */
#include <inttypes.h>
#include <stdlib.h>

#include "../duration.h"
#include "../message.h"
#include "../text.h"
#include "functions.h"

static struct duration_text duration(const struct functions *functions,
				     uint64_t ticks)
{
	if (!functions->profile->has_ticks)
		return (struct duration_text){ "-" };
	return functions_have_ns(functions) ?
		       duration_of_ns(functions_ns(functions, ticks)) :
		       duration_of_ticks(functions->reader.recording, ticks);
}

static void print_call(const struct functions *functions,
		       const struct hwclock_function_totals *totals,
		       uint64_t ticks)
{
	char text[40] = "-";

	if (functions_resolve(functions, totals, ticks))
		snprintf(text, sizeof(text), "%s",
			 duration(functions, ticks).text);
	else if (totals->whole_calls && functions->profile->has_ticks)
		snprintf(text, sizeof(text), "<%s",
			 duration(functions, functions->profile->resolution)
				 .text);
	printf(" %10s", text);
}

static void print_traced(const struct functions *functions,
			 const struct hwclock_function_totals *totals)
{
	printf("%10s %10s %9" PRIu64,
	       duration(functions, totals->self.ticks).text,
	       duration(functions, totals->total.ticks).text, totals->calls);
	print_call(functions, totals, totals->median);
	print_call(functions, totals, totals->p99);
	print_call(functions, totals, totals->max);
	printf(" %12" PRIu64, totals->self.instructions);
	if (functions->profile->has_cycles && totals->self.cycles)
		printf(" %11" PRIu64 " %5.2f", totals->self.cycles,
		       (double)totals->self.instructions / totals->self.cycles);
	else
		printf(" %11s %5s", "-", "-");
}

static void print_sampled(const struct functions *functions,
			  const struct hwclock_function_totals *totals)
{
	double each = 100.0 / functions->profile->samples;

	printf("%6.2f%% %6.2f%% %9" PRIu64 " %10s %10s", totals->samples * each,
	       totals->total_samples * each, totals->samples,
	       duration(functions, totals->self.ticks).text,
	       duration(functions, totals->total.ticks).text);
}

static void print_head(const struct functions *functions)
{
	const struct hwclock_profile *profile = functions->profile;

	if (!profile->from_trace) {
		printf("%" PRIu64 " samples%s", profile->samples,
		       profile->event ? " of " : "");
		text_print(stdout, profile->event ? profile->event->name : NULL,
			   0);
		printf("\n\n%7s %7s %9s %10s %10s  FUNCTION\n", "SELF", "TOTAL",
		       "SAMPLES", "SELF TIME", "TOTAL TIME");
		return;
	}
	printf("%" PRIu64 " calls and %" PRIu64 " instructions; %" PRIu64
	       " error%s in the code, %" PRIu64 " gap%s in the trace\n",
	       profile->calls, profile->instructions, profile->errors,
	       profile->errors == 1 ? "" : "s", profile->gaps,
	       profile->gaps == 1 ? "" : "s");
	if (profile->has_ticks && profile->resolution)
		printf("Times are good to about %s%s\n",
		       duration(functions, profile->resolution).text,
		       functions->reader.info->pt_setup->places_cyc ?
			       "" :
			       "; intel_pt/cyc/ times short calls too");
	printf("\n%10s %10s %9s %10s %10s %10s %12s %11s %5s  FUNCTION\n",
	       "SELF", "TOTAL", "CALLS", "MEDIAN", "P99", "LONGEST",
	       "INSTRUCTIONS", "CYCLES", "IPC");
}

void functions_print_table(const struct functions *functions)
{
	const struct hwclock_profile *profile = functions->profile;

	print_head(functions);
	for (size_t i = 0; i < functions->nr_shown; i++) {
		const struct hwclock_function *function =
			profile->functions[i]->function;

		(profile->from_trace ? print_traced : print_sampled)(
			functions, profile->functions[i]);
		fputs("  ", stdout);
		text_print(stdout, function_name(function), 0);
		if (function && !(function->flags & HWCLOCK_FUNCTION_UNNAMED)) {
			fputs("  ", stdout);
			text_print(stdout, basename(function->dso), 0);
		}
		putchar('\n');
	}
	if (functions->nr_shown < profile->nr_functions)
		printf("and %zu more functions; --top shows them\n",
		       profile->nr_functions - functions->nr_shown);
}

static int by_names(const void *a, const void *b)
{
	const struct hwclock_stack_totals *x = *(void *const *)a,
					  *y = *(void *const *)b;

	for (size_t i = 0; i < x->depth && i < y->depth; i++) {
		int order = x->functions[i] == y->functions[i] ?
				    0 :
				    strcmp(function_name(x->functions[i]),
					   function_name(y->functions[i]));

		if (order)
			return order;
	}
	return (x->depth > y->depth) - (x->depth < y->depth);
}

/* Samples, or a trace's ticks, or its instructions if it has no times. */
static uint64_t weight(const struct hwclock_profile *profile,
		       const struct hwclock_stack_totals *stack)
{
	if (!profile->from_trace)
		return stack->samples;
	return profile->has_ticks ? stack->self.ticks :
				    stack->self.instructions;
}

int functions_print_folded(const struct functions *functions)
{
	const struct hwclock_profile *profile = functions->profile;
	struct hwclock_stack_totals **stacks = profile->stacks;
	struct frame_names names = {};
	uint64_t sum = 0;

	qsort(stacks, profile->nr_stacks, sizeof(void *), by_names);
	for (size_t i = 0; i < profile->nr_stacks; i++) {
		sum += weight(profile, stacks[i]);
		/* Two functions may have one name. */
		if (i + 1 < profile->nr_stacks &&
		    !by_names(&stacks[i], &stacks[i + 1]))
			continue;
		if (profile->from_trace && functions_have_ns(functions))
			sum = functions_ns(functions, sum);
		for (size_t j = 0; sum && j < stacks[i]->depth; j++)
			printf("%s%s", j ? ";" : "",
			       frame_name(&names, stacks[i]->functions[j])
				       ->text);
		if (sum)
			printf(" %" PRIu64 "\n", sum);
		sum = 0;
	}
	return frame_names_free(&names);
}
