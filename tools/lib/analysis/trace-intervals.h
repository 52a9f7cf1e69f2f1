/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The walk behind hwclock_trace_intervals(), with cuts and checkpoints. */
#ifndef HWCLOCK_ANALYSIS_TRACE_INTERVALS_H
#define HWCLOCK_ANALYSIS_TRACE_INTERVALS_H

#include "perf-hwclock/analysis.h"
#include "timeline/checkpoints.h"

static inline bool hwclock_trace_is_unknown(enum hwclock_trace_state state)
{
	return state >= HWCLOCK_TRACE_NO_SNAPSHOT;
}

static inline bool hwclock_trace_is_damage(enum hwclock_trace_state state)
{
	return state >= HWCLOCK_TRACE_LOST;
}

struct trace_walk {
	const struct hwclock_recording *recording;
	const struct queue *queue;
	/* No interval reaches across one of these ticks, which are in order. */
	const uint64_t *cuts;
	size_t nr_cuts;
	/* Either gives 0 to go on. @gap may be NULL. */
	int (*interval)(void *context,
			const struct hwclock_trace_interval *interval);
	int (*gap)(void *context, const struct hwclock_gap *gap);
	void *context;
	bool warns; /* as in struct pt_track */
	uint64_t bytes_before;
};

/* All of the queue. @facts gets what is "of the whole queue". Both may be NULL. */
int hwclock_trace_walk(const struct trace_walk *walk,
		       struct hwclock_queue_totals *facts,
		       struct checkpoints *checkpoints);
/* From the first cut to the last, and as little more as @index, or NULL, allows. */
int hwclock_trace_walk_part(const struct trace_walk *walk,
			    const struct hwclock_index *index);

#endif /* HWCLOCK_ANALYSIS_TRACE_INTERVALS_H */
