/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A recording's totals. They need no order, so this is the fastest pass. */
#ifndef HWCLOCK_TIMELINE_SUMMARY_H
#define HWCLOCK_TIMELINE_SUMMARY_H

#include "perf-hwclock/timeline.h"
#include "pt/decoder.h"

#define SUMMARY_LONGEST 10

enum gap_cause {
	GAP_DISABLED,
	GAP_SLEEP,
	GAP_SNAPSHOT,
	GAP_LOST,
	GAP_ERROR,
	GAP_OVERFLOW,
};

/* A time of which the trace says nothing. */
struct gap {
	enum gap_cause cause;
	bool timed;
	uint64_t start, end;
	uint64_t offset;
	int32_t cpu, tid;
};

struct gap_list {
	struct gap longest[SUMMARY_LONGEST];
	size_t count;
};

struct pt_totals {
	uint64_t traced; /* ticks with tracing on and the core awake */
	uint64_t cycles;
	uint64_t overflows, gaps;
};

struct queue_summary {
	int32_t cpu, tid;
	uint64_t bytes;
	bool timed;
	uint64_t first_tsc, last_tsc;
	struct pt_totals pt;
	uint64_t errors, losses;
	uint64_t min_mhz, max_mhz; /* by CBR */
	struct pt_counts counts; /* of the whole queue, whatever is selected */
};

struct thread_summary {
	int32_t pid, tid;
	const char *comm; /* its last; NULL when unknown */
	uint64_t samples, switches;
	struct pt_totals pt;
};

static inline bool thread_summary_is_used(const struct thread_summary *thread)
{
	return thread->samples || thread->switches || thread->pt.traced ||
	       thread->pt.cycles || thread->pt.overflows || thread->pt.gaps;
}

struct summary {
	uint64_t samples, switches, lost_records, lost_samples;
	uint64_t *event_samples; /* for each of the file's events */
	struct queue_summary *queues;
	size_t nr_queues;
	/* Those that have anything to show, the busiest first. */
	struct thread_summary *threads;
	size_t nr_threads, threads_capacity;
	struct thread_summary no_thread;
	/* Damage ranks above other gaps, however short it is. */
	struct gap_list gaps, overflows;
};

/*
 * This ends the timeline's current pass. The kinds and marks of @selection do
 * not matter. @summary is to be freed after a failure too.
 */
int hwclock_summarize(struct hwclock_timeline *timeline,
		      const struct hwclock_selection *selection,
		      struct summary *summary);
void hwclock_summary_free(struct summary *summary);

#endif /* HWCLOCK_TIMELINE_SUMMARY_H */
