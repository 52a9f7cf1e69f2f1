/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* From the pieces of a path to causes. */
#ifndef HWCLOCK_ANALYSIS_ATTRIBUTION_H
#define HWCLOCK_ANALYSIS_ATTRIBUTION_H

#include "analysis/running-time.h"

enum attribution_flag {
	/* Share each wait for a CPU out among those that had it. */
	ATTRIBUTE_COMPETITORS = 1 << 0,
	/* Say which span each piece's thread was in. */
	ATTRIBUTE_SPANS = 1 << 1,
};

/* Set the flags, the detail of @causes and the first two of @running; zero the rest. */
struct attribution {
	enum attribution_flag flags;
	struct causes causes; /* in time */
	struct running_time running;
};

/* A path visitor's piece(), whose context is a struct attribution. */
int hwclock_attribute(void *attribution, const struct piece *piece);
/* Time of which not even the thread is known. */
int hwclock_attribute_unknown(struct attribution *attribution, uint64_t time);
/* Complete the causes, in nanoseconds that add up to @ns. With a trace, read that first. */
int hwclock_attribution_finish(struct attribution *attribution, uint64_t ns);
void hwclock_attribution_free(struct attribution *attribution);

#endif /* HWCLOCK_ANALYSIS_ATTRIBUTION_H */
