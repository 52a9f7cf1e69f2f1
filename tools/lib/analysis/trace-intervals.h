/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Cuts the time of one PT queue into intervals, each with one thread, one state
 * and its share of the cycles. Whatever adds up traced time or cycles reads these.
 */
#ifndef HWCLOCK_ANALYSIS_TRACE_INTERVALS_H
#define HWCLOCK_ANALYSIS_TRACE_INTERVALS_H

#include "timeline/track.h"

enum trace_state {
	TRACE_ON,
	TRACE_DISABLED,
	TRACE_ASLEEP,
	/* In these, code may have run that should be in the trace. */
	TRACE_NO_SNAPSHOT,
	TRACE_LOST,
	TRACE_ERROR,
	TRACE_OVERFLOW,
};

static inline bool trace_state_is_unknown(enum trace_state state)
{
	return state >= TRACE_NO_SNAPSHOT;
}

static inline bool trace_state_is_damage(enum trace_state state)
{
	return state >= TRACE_LOST;
}

/* It may be empty, and the next may have the same state and thread. */
struct trace_interval {
	uint64_t start, end; /* ticks; both 0 before the trace has a time */
	uint64_t cycles;
	enum trace_state state;
	const struct thread *thread; /* NULL when unknown */
};

/* From where the trace breaks off to where it has a time of its own again. */
struct gap {
	enum trace_state cause;
	bool timed;
	bool resumed; /* if it is TRACE_DISABLED, tracing started again */
	uint64_t start, end;
	uint64_t offset;
	int32_t cpu;
	const struct thread *thread; /* at its start */
};

/* What a walk that went to the end has seen of the whole queue. */
struct trace_facts {
	bool timed;
	uint64_t first_tsc, last_tsc;
	uint64_t min_mhz, max_mhz; /* by CBR */
	struct pt_counts counts;
};

/* Places in one queue from which a walk can start. All zeros is none. */
struct trace_index {
	struct checkpoint *checkpoints;
	size_t count, capacity;
};

struct trace_walk {
	const struct hwclock_recording *recording;
	const struct queue *queue;
	/* No interval reaches across one of these ticks, which are in order. */
	const uint64_t *cuts;
	size_t nr_cuts;

	/* Either gives 0 to go on. @gap may be NULL. */
	int (*interval)(void *context, const struct trace_interval *interval);
	int (*gap)(void *context, const struct gap *gap);
	void *context;

	struct trace_warnings *warnings; /* as in struct pt_track */
	uint64_t bytes_before;
};

/* All of the queue. @facts and @index are filled in unless they are NULL. */
int hwclock_trace_walk(const struct trace_walk *walk, struct trace_facts *facts,
		       struct trace_index *index);

/* From the first cut to the last, and as little more as @index allows. */
int hwclock_trace_walk_part(const struct trace_walk *walk,
			    const struct trace_index *index);

void hwclock_trace_index_free(struct trace_index *index);

#endif /* HWCLOCK_ANALYSIS_TRACE_INTERVALS_H */
