// SPDX-License-Identifier: GPL-2.0
/* The explanation for people: what differs first, and then each span. */
#include <inttypes.h>

#include "../duration.h"
#include "../text.h"
#include "explain.h"

/* Without --all. */
#define MAX_CAUSES 4
#define MAX_FRAMES 5
#define LEAST_SHARE 20 /* one in so many */

#define INDENT "              "

static void print(const char *text)
{
	text_print(stdout, text, 0);
}

static void print_stack(const struct explain *explain,
			const struct hwclock_stack *stack)
{
	size_t end = explain->all ? stack->depth : stack->own_depth, first = 0;

	/* How the C library starts a thread is the same everywhere. */
	while (!explain->all && first + 1 < end &&
	       (!stack->functions[first] ||
		stack->functions[first]->flags & HWCLOCK_FUNCTION_RUNTIME ||
		!strcmp(stack->functions[first]->name, "_start")))
		first++;
	if (!explain->all && end - first > MAX_FRAMES) {
		first = end - MAX_FRAMES;
		fputs("... > ", stdout);
	}
	for (size_t i = first; i < end; i++) {
		fputs(i > first ? " > " : "", stdout);
		print(function_name(stack->functions[i]));
	}
}

static void print_what(const struct explain *explain,
		       const struct hwclock_cause *cause)
{
	fputs(state_name(cause->state), stdout);
	if (cause->reason == HWCLOCK_REASON_STOLEN)
		fputs(" with too few samples: probably stolen by the hypervisor",
		      stdout);
	else if (cause->reason == HWCLOCK_REASON_UNSEEN_KERNEL)
		fputs(", probably in the kernel, which was not recorded",
		      stdout);
	else if (cause->reason > HWCLOCK_REASON_COMPUTING)
		printf(" (%s)", hwclock_reason_name(cause->reason));
	if (cause->stack) {
		fputs(" in ", stdout);
		print_stack(explain, cause->stack);
	}
	if (cause->estimated && cause->stack)
		fputs(", by samples", stdout);
}

static void print_culprit(const struct explain *explain,
			  const struct hwclock_cause *cause)
{
	static const char *const verbs[] = { "handling", "the CPU went to",
					     "woken by" };

	if (!cause->by_thread && !cause->by_name)
		return;
	printf(INDENT "%s ", verbs[cause->state]);
	print(cause->by_name ?: "thread");
	if (cause->by_thread)
		printf(" (%d)", cause->by_thread->tid);
	if (cause->by_stack && (cause->by_thread || explain->all)) {
		fputs(" in ", stdout);
		print_stack(explain, cause->by_stack);
	}
	putchar('\n');
}

static void print_cause(const struct explain *explain,
			const struct hwclock_cause *cause, bool excess)
{
	char amount[40];

	snprintf(amount, sizeof(amount), "%s%s", excess ? "+" : "",
		 duration_of_ns(cause->ns - (excess ? cause->typical_ns : 0))
			 .text);
	printf("%12s  ", amount);
	print_what(explain, cause);
	putchar('\n');
	print_culprit(explain, cause);
	for (const struct hwclock_cause *link = cause->by_cause; link;
	     link = link->by_cause) {
		printf(INDENT "which had been %s ",
		       duration_of_ns(link->ns).text);
		print_what(explain, link);
		putchar('\n');
		print_culprit(explain, link);
	}
}

static void print_causes(const struct explain *explain,
			 struct hwclock_cause *const *causes, size_t count,
			 uint64_t whole, bool excess)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t ns =
			causes[i]->ns - (excess ? causes[i]->typical_ns : 0);

		if (i && !explain->all &&
		    (i == MAX_CAUSES || ns < whole / LEAST_SHARE))
			break;
		print_cause(explain, causes[i], excess);
	}
}

static void print_comparison(const struct explain *explain,
			     const struct hwclock_comparison *comparison)
{
	print(comparison->name);
	if (comparison->nr_slow == 1)
		fputs(": the slowest took ", stdout);
	else
		printf(": the %zu slowest took on average ",
		       comparison->nr_slow);
	printf("%s, and a typical one %s.\n",
	       duration_of_ns(comparison->slow_ns).text,
	       duration_of_ns(comparison->typical_ns).text);
	print_causes(explain, comparison->causes, comparison->nr_causes,
		     comparison->slow_ns - comparison->typical_ns, true);
	putchar('\n');
}

static void print_span(const struct explain *explain,
		       const struct hwclock_explained *span)
{
	int32_t tid = span->thread ? span->thread->tid :
		      span->mark   ? span->mark->tid :
				     -1;
	const char *separator = ": ";

	if (span->mark) {
		print(span->mark->name);
		fputs(" on ", stdout);
	}
	print(hwclock_thread_name(span->thread, span->end) ?: "thread");
	if (tid >= 0)
		printf(" (%d)", tid);
	if (span->mark && span->mark->id)
		printf(", --id %" PRIu64, span->mark->id);
	printf(", --time %llu.%09llu,%llu.%09llu\n  %s",
	       span->start / NSEC_PER_SEC, span->start % NSEC_PER_SEC,
	       span->end / NSEC_PER_SEC, span->end % NSEC_PER_SEC,
	       duration_of_ns(span->ns).text);
	for (int state = 0; state <= HWCLOCK_CAUSE_UNKNOWN; state++) {
		if (!span->state_ns[state])
			continue;
		printf("%s%s %s", separator, state_name(state),
		       duration_of_ns(span->state_ns[state]).text);
		separator = ", ";
	}
	putchar('\n');
	if (span->mark && tid < 0)
		puts("  Its mark has no tid, so nothing can be said of it.");
	print_causes(explain, span->causes, span->nr_causes, span->ns, false);
	putchar('\n');
}

static void print_limits(const struct explain *explain)
{
	const struct hwclock_timeline_info *info = explain->reader.info;

	if (explain->nr_shown < explain->found->nr_spans)
		printf("%zu more threads did less; --top shows them.\n",
		       explain->found->nr_spans - explain->nr_shown);
	if (!info->has_switches)
		puts("The recording has no context switches, so waits are unknown. 'perf hwclock record --waits' has them.");
	else if (!info->has_wakeups)
		puts("The recording has no wake-ups, so wakers are unknown, and \"blocked\" includes the wait for a\n"
		     "CPU after it. 'perf hwclock record --waits' has them, as root.");
}

void explain_print(const struct explain *explain)
{
	const struct hwclock_explanation *found = explain->found;

	for (size_t i = 0; i < found->nr_comparisons; i++)
		print_comparison(explain, found->comparisons[i]);
	for (size_t i = 0; i < explain->nr_shown; i++)
		print_span(explain, found->spans[i]);
	print_limits(explain);
}
