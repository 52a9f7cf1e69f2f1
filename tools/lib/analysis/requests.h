/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A request is all the spans of one ID, from the first start to the last end. */
#ifndef HWCLOCK_ANALYSIS_REQUESTS_H
#define HWCLOCK_ANALYSIS_REQUESTS_H

#include "analysis/schedule.h"
#include "base/table.h"

/* All zeros is none. */
struct requests {
	/* A span for each request of which some span is selected, to rank them by. */
	struct hwclock_marks *marks;
	struct table spans; /* by ID, and then the latest end first */
};

/* The time in which a span or a request was with one thread. */
struct segment {
	const struct hwclock_thread *thread; /* NULL if unknown */
	uint64_t start, end;
	bool between_spans;
};

typedef int segment_fn(void *context, const struct segment *segment);

/* Free @requests after a failure too. */
int hwclock_find_requests(struct requests *requests,
			  const struct hwclock_recording *recording,
			  const struct hwclock_selection *selection);
void hwclock_requests_free(struct requests *requests);

/*
 * Visit @request's segments from its end back to its start. Between two spans it
 * is with the thread of the later one, which it was waiting for.
 */
int hwclock_request_segments(const struct requests *requests,
			     const struct schedule *schedule,
			     const struct hwclock_mark *request,
			     segment_fn *visit, void *context);

#endif /* HWCLOCK_ANALYSIS_REQUESTS_H */
