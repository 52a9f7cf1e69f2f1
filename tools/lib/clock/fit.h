/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A line through (TSC, clock) pairs that follows the clock when it moves. */
#ifndef HWCLOCK_CLOCK_FIT_H
#define HWCLOCK_CLOCK_FIT_H

#include "perf-hwclock/base.h"

#define HWCLOCK_FIT_PAIRS 64

/* The clock read @ns + @fraction, give or take @margin, at the tick @ticks. */
struct hwclock_pair {
	uint64_t ticks;
	uint64_t ns;
	double fraction;
	double margin;
};

/* Which slopes the kernel can give the clock, for a TSC of whole kilohertz. */
enum hwclock_slopes {
	HWCLOCK_SLOPES_ANY,
	HWCLOCK_SLOPES_TSC, /* rounded as the tsc clocksource rounds */
	HWCLOCK_SLOPES_KHZ, /* not rounded, as in a pvclock */
};

enum hwclock_change {
	HWCLOCK_UNCHANGED,
	HWCLOCK_REFINED, /* a better estimate of the same line */
	HWCLOCK_MOVED, /* another line */
};

struct hwclock_fit {
	enum hwclock_slopes slopes;
	struct hwclock_conv conv;
	uint64_t from; /* the tick where this line took over */
	double error_ns; /* bound for this line */
	double past_error_ns; /* and for those before it */
	double moved_ns; /* how far the last move was */
	size_t nr_pairs;
	struct hwclock_pair pairs[HWCLOCK_FIT_PAIRS];
};

/* Add one of the first pairs. True once the slope is beyond doubt. */
bool hwclock_fit_start(struct hwclock_fit *fit,
		       const struct hwclock_pair *pair);

/* Add a later pair. */
enum hwclock_change hwclock_fit_follow(struct hwclock_fit *fit,
				       const struct hwclock_pair *pair);

#endif /* HWCLOCK_CLOCK_FIT_H */
