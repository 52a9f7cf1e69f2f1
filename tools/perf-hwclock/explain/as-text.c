// SPDX-License-Identifier: GPL-2.0
/* The explanation for people: what differs first, then each span, and then the totals. */
#include <inttypes.h>

#include "../duration.h"
#include "../host-facts.h"
#include "../text.h"
#include "explain.h"

/* Without --all. */
#define MAX_CAUSES 4
#define MAX_FRAMES 5
#define MAX_WAITS 8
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

static void print_thread(const struct hwclock_thread *thread, const char *name)
{
	print(name ? name : "a thread");
	if (thread)
		printf(" (%d)", thread->tid);
}

static void print_what(const struct explain *explain,
		       const struct hwclock_cause *cause)
{
	fputs(state_name(cause->state), stdout);
	if (cause->reason == HWCLOCK_REASON_UNSEEN_KERNEL)
		fputs(" in the kernel, which was not recorded", stdout);
	else if (cause->exit_reason)
		printf(" (vm exit: %s)", cause->exit_reason);
	else if (cause->reason > HWCLOCK_REASON_COMPUTING)
		printf(" (%s)", hwclock_reason_name(cause->reason));
	if (cause->stack) {
		fputs(" in ", stdout);
		print_stack(explain, cause->stack);
	}
	if (cause->estimated && cause->by_host)
		fputs(", at most", stdout);
	else if (cause->estimated && cause->stack)
		fputs(", by samples", stdout);
}

static void print_host(const struct explain *explain,
		       const struct hwclock_cause *cause)
{
	bool has_task = cause->by_name || cause->by_thread || cause->by_stack;

	/* Without a stack, the thread of an exit says nothing new. */
	if (!cause->host_reason &&
	    (cause->exit_reason ? !cause->by_stack : !has_task))
		return;
	fputs(INDENT "on the host", stdout);
	if (cause->host_reason == HWCLOCK_REASON_THROTTLED)
		fputs(", throttled by its cgroup's quota", stdout);
	else if (cause->host_reason)
		printf(", %s", hwclock_reason_name(cause->host_reason));
	if (has_task) {
		fputs(cause->exit_reason ? ": " : ", the CPU went to ", stdout);
		print_thread(cause->by_thread, cause->by_name);
	}
	if (cause->by_stack) {
		fputs(" in ", stdout);
		print_stack(explain, cause->by_stack);
	}
	putchar('\n');
}

static void print_culprit(const struct explain *explain,
			  const struct hwclock_cause *cause)
{
	static const char *const verbs[] = { "handling", "the CPU went to",
					     "woken by" };

	if (!cause->by_name && !cause->by_thread && !cause->by_stack)
		return;
	printf(INDENT "%s ", verbs[cause->state]);
	print_thread(cause->by_thread, cause->by_name);
	/* A timer's stack is always the same. */
	if (cause->by_stack &&
	    (explain->all || cause->by_thread || !cause->by_name ||
	     cause->state == HWCLOCK_CAUSE_RUNNABLE)) {
		fputs(" in ", stdout);
		print_stack(explain, cause->by_stack);
	}
	putchar('\n');
}

/* A list of causes or steps, and what they are parts of. */
struct listing {
	struct hwclock_cause *const *list;
	size_t count;
	uint64_t whole;
	bool differences; /* from the typical */
	const struct hwclock_explained *span; /* or NULL */
};

/* The thread and the span of a step, where they are not plain from the heading. */
static void print_where(const struct hwclock_explained *span,
			const struct hwclock_cause *step)
{
	const struct hwclock_mark *mark = span ? span->mark : NULL;
	bool own_thread = span && step->thread == span->thread;
	bool names_thread = (step->thread || step->name) && !own_thread &&
			    (span || step->via || !step->stack);
	bool names_span = step->span && span &&
			  !(own_thread && mark && step->span == mark->name &&
			    step->id == mark->id);

	if (!names_thread && !names_span)
		return;
	fputs(INDENT, stdout);
	if (names_thread) {
		fputs("on ", stdout);
		print_thread(step->thread, step->name);
	}
	if (names_span) {
		fputs(names_thread ? ", during " : "during ", stdout);
		print(step->span);
		if (step->id)
			printf(" with ID %" PRIu64, step->id);
	}
	putchar('\n');
}

/* @above is the step on the line before, or NULL. */
static void print_way(const struct explain *explain,
		      const struct hwclock_cause *step,
		      const struct hwclock_cause *above)
{
	const struct hwclock_cause *wait = step->via;
	size_t left = 0;

	if (!wait)
		return;
	if (step->ns - step->via_ns > step->ns / LEAST_SHARE)
		printf(INDENT "for %.0f%% of that time,\n",
		       100.0 * step->via_ns / step->ns);
	if (above && above->via == wait && wait->via) {
		puts(INDENT "awaited in the same way");
		return;
	}
	for (; wait; wait = wait->via)
		left++;
	wait = step->via;
	if (wait->by_thread && step->thread && wait->by_thread != step->thread)
		puts(INDENT "...");
	for (size_t i = 0; wait; wait = wait->via, i++, left--) {
		if (!explain->all && i >= MAX_WAITS / 2 &&
		    left > MAX_WAITS / 2) {
			if (i == MAX_WAITS / 2)
				puts(INDENT "...");
			continue;
		}
		fputs(INDENT "awaited by ", stdout);
		print_thread(wait->thread, wait->name);
		fputs(wait->thread ? ", " : " ", stdout);
		if (wait->state == HWCLOCK_CAUSE_UNKNOWN)
			fputs("not yet started", stdout);
		else
			print_what(explain, wait);
		putchar('\n');
	}
}

static uint64_t amount_of(const struct listing *listing,
			  const struct hwclock_cause *cause)
{
	if (!listing->differences)
		return cause->ns;
	return max_u64(cause->ns, cause->typical_ns) -
	       min_u64(cause->ns, cause->typical_ns);
}

static void print_cause(const struct explain *explain,
			const struct listing *listing,
			const struct hwclock_cause *cause)
{
	const char *sign = cause->ns < cause->typical_ns ? "-" : "+";
	char amount[40];

	snprintf(amount, sizeof(amount), "%s%s",
		 listing->differences ? sign : "",
		 duration_of_ns(amount_of(listing, cause)).text);
	printf("%12s  ", amount);
	print_what(explain, cause);
	putchar('\n');
	if (cause->by_host)
		print_host(explain, cause);
	else
		print_culprit(explain, cause);
	print_where(listing->span, cause);
}

/* A comparison with a baseline has large changes at both ends of its list. */
static bool is_shown(const struct explain *explain,
		     const struct listing *listing, size_t index)
{
	const struct hwclock_cause *cause = listing->list[index];
	size_t rank = index;

	if (listing->differences && cause->ns < cause->typical_ns)
		rank = listing->count - 1 - index;
	if (explain->all || (!rank && !explain->baseline.input))
		return true;
	return rank < MAX_CAUSES &&
	       amount_of(listing, cause) >= listing->whole / LEAST_SHARE;
}

/* Gives a step that was shown of a task whose functions were not recorded, or else @other. */
static const struct hwclock_cause *print_list(const struct explain *explain,
					      struct listing listing,
					      const struct hwclock_cause *other)
{
	const struct hwclock_cause *above = NULL;

	for (size_t i = 0; i < listing.count; i++) {
		const struct hwclock_cause *cause = listing.list[i];

		if (!is_shown(explain, &listing, i))
			continue;
		print_cause(explain, &listing, cause);
		print_way(explain, cause, above);
		above = cause;
		if (!other && cause->not_followed && !cause->stack &&
		    cause->thread)
			other = cause;
	}
	return other;
}

static void print_comparison(const struct explain *explain,
			     const struct hwclock_comparison *comparison)
{
	uint64_t slow = comparison->slow_ns, typical = comparison->typical_ns;

	print(comparison->name);
	if (explain->baseline.input) {
		printf(": a typical one took %s, and %s in ",
		       duration_of_ns(slow).text, duration_of_ns(typical).text);
		print(explain->baseline.input);
		puts(".");
	} else {
		if (comparison->nr_slow == 1)
			fputs(": the slowest took ", stdout);
		else
			printf(": the %zu slowest took on average ",
			       comparison->nr_slow);
		printf("%s, and a typical one %s.\n", duration_of_ns(slow).text,
		       duration_of_ns(typical).text);
	}
	print_list(explain,
		   (struct listing){ comparison->path, comparison->nr_steps,
				     max_u64(slow, typical) -
					     min_u64(slow, typical),
				     true, NULL },
		   NULL);
	putchar('\n');
}

static void print_heading(const struct hwclock_explained *span, bool is_request)
{
	const struct hwclock_mark *mark = span->mark;
	const char *name = hwclock_thread_name(span->thread, span->end);

	if (is_request) {
		fputs("The request that ended on ", stdout);
	} else if (mark) {
		print(mark->name);
		fputs(" on ", stdout);
	}
	print_thread(span->thread, name ? name : "thread");
	if (!span->thread && mark && mark->tid >= 0)
		printf(" (%d)", mark->tid);
	if (mark && mark->id)
		printf(", --id %" PRIu64, mark->id);
	printf(", --time %llu.%09llu,%llu.%09llu\n", span->start / NSEC_PER_SEC,
	       span->start % NSEC_PER_SEC, span->end / NSEC_PER_SEC,
	       span->end % NSEC_PER_SEC);
}

static void print_states(const struct hwclock_explained *span)
{
	const char *separator = ": ";

	printf("  %s%s",
	       span->mark && span->mark->is_open ? "still open after " : "",
	       duration_of_ns(span->ns).text);
	if (span->between_spans_ns)
		printf(", with %s between its spans",
		       duration_of_ns(span->between_spans_ns).text);
	for (int state = 0; state <= HWCLOCK_CAUSE_UNKNOWN; state++) {
		if (!span->state_ns[state])
			continue;
		printf("%s%s %s", separator, state_name(state),
		       duration_of_ns(span->state_ns[state]).text);
		separator = ", ";
	}
	putchar('\n');
}

/* @unfollowed and the result are as for print_list(). */
static const struct hwclock_cause *
print_span(const struct explain *explain, const struct hwclock_explained *span,
	   bool is_request, const struct hwclock_cause *unfollowed)
{
	print_heading(span, is_request);
	print_states(span);
	if (!span->thread && span->mark && span->mark->tid < 0)
		puts("  Its mark has no tid, so nothing can be said of it.");
	unfollowed = print_list(explain,
				(struct listing){ span->path, span->nr_steps,
						  span->ns, false, span },
				unfollowed);
	if (explain->all && span->nr_causes) {
		puts("  Its own thread:");
		print_list(explain,
			   (struct listing){ span->causes, span->nr_causes,
					     span->ns, false, span },
			   NULL);
	}
	putchar('\n');
	return unfollowed;
}

static void print_totals(const struct explain *explain)
{
	const struct hwclock_explanation *found = explain->found;
	const char *what = explain->requests ? "requests" : "spans";

	if (found->nr_selected < 2)
		return;
	printf("The paths of all %zu %s together, %s:\n", found->nr_selected,
	       explain->threads ? "threads" : what,
	       duration_of_ns(found->total_ns).text);
	print_list(explain,
		   (struct listing){ found->totals, found->nr_totals,
				     found->total_ns, false, NULL },
		   NULL);
	putchar('\n');
}

static void print_limits(const struct explain *explain,
			 const struct hwclock_cause *unfollowed)
{
	const struct hwclock_timeline_info *info = explain->reader.info;
	const struct hwclock_explanation *found = explain->found;

	if (explain->threads && found->nr_spans < found->nr_selected)
		printf("%zu more threads did less; --top shows them.\n",
		       found->nr_selected - found->nr_spans);
	if (unfollowed) {
		print_thread(unfollowed->thread, unfollowed->name);
		printf(" was not followed. To see its functions, record with -a, or add %d to -p.\n",
		       unfollowed->thread->pid > 0 ? unfollowed->thread->pid :
						     unfollowed->thread->tid);
	}
	host_print_join(&explain->reader);
	if (!info->has_switches)
		puts("The recording has no context switches, so waits are unknown. 'perf hwclock record --waits' has them.");
	else if (!info->has_wakeups)
		puts("The recording has no wake-ups, so wakers are unknown, and \"blocked\" includes the wait for a\n"
		     "CPU after it. 'perf hwclock record --waits' has them, as root.");
}

void explain_print(const struct explain *explain)
{
	const struct hwclock_explanation *found = explain->found;
	const struct hwclock_cause *unfollowed = NULL;

	for (size_t i = 0; i < found->nr_comparisons; i++)
		print_comparison(explain, found->comparisons[i]);
	for (size_t i = 0; i < found->nr_requests; i++)
		unfollowed = print_span(explain, found->requests[i], true,
					unfollowed);
	for (size_t i = 0; i < found->nr_spans; i++)
		unfollowed =
			print_span(explain, found->spans[i], false, unfollowed);
	print_totals(explain);
	print_limits(explain, unfollowed);
}
