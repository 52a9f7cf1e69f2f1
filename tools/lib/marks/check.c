// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Explain marks that are not where the recording is. */
#include <stdio.h>

#include "internal.h"

/* How far the kernel's clocks since boot plausibly lie from one another. */
#define CLOCK_SLACK_NS (60 * NSEC_PER_SEC)

/* The years 2017 to 2096. */
#define WALL_CLOCK_FIRST (1500000000 * NSEC_PER_SEC)
#define WALL_CLOCK_LAST (4000000000 * NSEC_PER_SEC)

struct range {
	uint64_t first, last;
};

static uint64_t distance(const struct hwclock_mark *mark, struct range range)
{
	/* The TSC restarted, so only the values between the two are outside. */
	if (range.last < range.first) {
		uint64_t before = range.first - mark->end;
		uint64_t after = mark->tsc - range.last;

		if (mark->end >= range.first || mark->tsc <= range.last)
			return 0;
		return before < after ? before : after;
	}
	if (mark->end < range.first)
		return range.first - mark->end;
	return mark->tsc > range.last ? mark->tsc - range.last : 0;
}

static double seconds(const struct hwclock_conv *conv, uint64_t ticks)
{
	return (double)ticks * conv->mult /
	       (double)(1ULL << (conv->shift & 63)) / NSEC_PER_SEC;
}

static const char *likely_cause(const struct hwclock_mark *mark,
				struct range ticks,
				const struct hwclock_conv *conv,
				bool some_inside)
{
	struct range ns = { hwclock_conv_to_time(conv, ticks.first),
			    hwclock_conv_to_time(conv, ticks.last) };
	double away = seconds(conv, distance(mark, ticks));
	uint64_t away_as_ns = distance(mark, ns);

	if (mark->tsc >= WALL_CLOCK_FIRST && mark->tsc < WALL_CLOCK_LAST &&
	    ticks.first < WALL_CLOCK_FIRST)
		return "they look like nanoseconds of wall-clock time, but must be rdtsc values";
	if (away_as_ns < CLOCK_SLACK_NS + ns.last / 1000 &&
	    (double)away_as_ns / NSEC_PER_SEC < away / 2)
		return "they look like nanoseconds, but must be rdtsc values";
	if (some_inside)
		return "the program probably ran for longer than it was recorded";
	return "they may be from another run, another boot or another machine, or in nanoseconds rather than ticks";
}

struct strays {
	struct range range;
	size_t count;
	uint64_t most;
	struct hwclock_mark farthest;
};

static int count_stray(void *context, const struct hwclock_mark *mark)
{
	struct strays *strays = context;
	uint64_t away = distance(mark, strays->range);

	strays->count += !!away;
	if (away > strays->most) {
		strays->most = away;
		strays->farthest = *mark;
	}
	return 0;
}

size_t hwclock_marks_check(const struct hwclock_marks *marks,
			   uint64_t first_tsc, uint64_t last_tsc,
			   const struct hwclock_conv *conv,
			   hwclock_warn_fn *warn, void *context)
{
	static const struct hwclock_conv unknown;
	struct strays strays = { .range = { first_tsc, last_tsc } };
	const struct hwclock_mark *farthest = &strays.farthest;
	size_t total = hwclock_marks_count(marks);
	char amount[48] = "";

	if (hwclock_marks_each(marks, count_stray, &strays) || !strays.count)
		return 0;
	if (!conv)
		conv = &unknown;
	if (conv->mult)
		snprintf(amount, sizeof(amount), "%.6f s ",
			 seconds(conv, strays.most));
	hwclock_warn(
		warn, context,
		"%s: %zu of %zu marks are outside the recording (line %u is %s%s it): %s",
		marks->path, strays.count, total, farthest->line, amount,
		farthest->tsc > last_tsc ? "after" : "before",
		likely_cause(farthest, strays.range, conv,
			     strays.count < total));
	return strays.count;
}
