/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A recording's totals. They need no order, so this is the fastest pass. */
#ifndef HWCLOCK_ANALYSIS_SUMMARY_H
#define HWCLOCK_ANALYSIS_SUMMARY_H

#include "analysis/trace-intervals.h"
#include "timeline/filter.h"

#define SUMMARY_LONGEST 10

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
	struct pt_totals pt;
	uint64_t errors, losses;
	struct trace_facts facts; /* whatever is selected */
};

struct thread_summary {
	int32_t pid, tid;
	size_t index; /* in the machine's list */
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
	struct queue_summary *queues; /* the selected ones */
	size_t nr_queues;
	/* Those that have anything to show, the busiest first. */
	struct thread_summary *threads;
	size_t nr_threads;
	struct thread_summary no_thread;
	/* Damage ranks above other gaps, however short it is. */
	struct gap_list gaps, overflows;
	/* One for each of the recording's queues, for a closer look later. */
	struct trace_index *indexes;
	size_t nr_indexes;
};

/*
 * The kinds and marks of @selection do not matter. It and @warnings may be NULL.
 * @summary is to be freed after a failure too.
 */
int hwclock_summarize(const struct hwclock_recording *recording,
		      const struct hwclock_selection *selection,
		      struct trace_warnings *warnings, struct summary *summary);
void hwclock_summary_free(struct summary *summary);

#endif /* HWCLOCK_ANALYSIS_SUMMARY_H */
