/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Which span each thread was working on. */
#ifndef HWCLOCK_ANALYSIS_INNERMOST_SPANS_H
#define HWCLOCK_ANALYSIS_INNERMOST_SPANS_H

#include "base/lanes.h"
#include "timeline/recording.h"

/* A stretch of time in which this span was its thread's innermost. */
struct innermost_span {
	uint64_t start, end;
	const char *name;
	uint64_t id;
};

/*
 * Add those stretches to @lanes, by the thread's index. Of the spans that are open
 * in a thread, the innermost is the one that ends first. So where spans overlap
 * without nesting, as requests in a queue do, it is the one that is being served.
 */
int hwclock_find_innermost_spans(const struct hwclock_recording *recording,
				 const struct hwclock_marks *marks,
				 struct lanes *lanes);

#endif /* HWCLOCK_ANALYSIS_INNERMOST_SPANS_H */
