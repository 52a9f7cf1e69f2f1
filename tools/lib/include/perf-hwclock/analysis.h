/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * What a recording adds up to. All of it rests on two kinds of interval, a
 * thread's and a trace's, so no two answers can disagree. recording.h has the
 * units. A visitor gives 0 to go on; anything else ends the pass and is returned.
 */
#ifndef PERF_HWCLOCK_ANALYSIS_H
#define PERF_HWCLOCK_ANALYSIS_H

#include "recording.h"

enum hwclock_state {
	HWCLOCK_STATE_UNKNOWN,
	HWCLOCK_STATE_RUNNING,
	HWCLOCK_STATE_PREEMPTED,
	/* Until it is woken or, if wake-ups were not recorded, runs again. */
	HWCLOCK_STATE_BLOCKED,
	HWCLOCK_STATE_WOKEN, /* and waiting for a CPU */
	HWCLOCK_STATES_MAX = 8
};

struct hwclock_interval {
	const struct hwclock_thread *thread;
	enum hwclock_state state;
	uint64_t start, end; /* time */
	/* Where it ran or left, and where it ran next. Each may be -1. */
	int32_t cpu, next_cpu;
	/* The samples of a wait's switch and of its wake-up, or 0. */
	hwclock_record_t left, woken;
	/* The thread that ended a block; NULL for an interrupt, or if unknown. */
	const struct hwclock_thread *waker;
	bool woken_by_interrupt;
	int32_t waker_cpu;
	enum hwclock_state
		next_state; /* if a switch ends it; otherwise unknown */
	/* The CPU that a runnable thread waited for, or -1. A migration ends an interval. */
	int32_t queue_cpu;
};

/*
 * Cut each thread's life into intervals. A life reaches from the fork, or the
 * recording's start, to the thread's last record if it exited, or else to the
 * recording's end. A thread's intervals come in order, with no hole and no overlap,
 * and so do those that ran on one CPU. The idle task has none.
 */
HWCLOCK_API int hwclock_thread_intervals(
	const struct hwclock_recording *recording,
	int (*visit)(void *context, const struct hwclock_interval *interval),
	void *context);

enum hwclock_trace_state {
	HWCLOCK_TRACE_ON,
	HWCLOCK_TRACE_DISABLED,
	HWCLOCK_TRACE_ASLEEP,
	/* In these, code may have run that should be in the trace. */
	HWCLOCK_TRACE_NO_SNAPSHOT,
	HWCLOCK_TRACE_LOST,
	HWCLOCK_TRACE_ERROR,
	HWCLOCK_TRACE_OVERFLOW,
};

/* It may be empty, and the next may have the same state and thread. */
struct hwclock_trace_interval {
	uint64_t start, end; /* ticks; both 0 before the trace has a time */
	uint64_t cycles;
	enum hwclock_trace_state state;
	const struct hwclock_thread *thread; /* NULL when unknown */
};

/* From where the trace breaks off to where it has a time of its own again. */
struct hwclock_gap {
	enum hwclock_trace_state cause;
	bool timed;
	bool resumed; /* if it is HWCLOCK_TRACE_DISABLED, tracing started again */
	uint64_t start, end;
	uint64_t offset;
	int32_t cpu;
	const struct hwclock_thread *thread; /* at its start */
};

/* Cut the time of one PT queue into intervals. @gap may be NULL. */
HWCLOCK_API int hwclock_trace_intervals(
	const struct hwclock_recording *recording, size_t queue,
	int (*visit)(void *context,
		     const struct hwclock_trace_interval *interval),
	int (*gap)(void *context, const struct hwclock_gap *gap),
	void *context);

struct hwclock_pt_totals {
	uint64_t traced; /* ticks with tracing on and the core awake */
	uint64_t cycles;
	uint64_t overflows, gaps;
};

struct hwclock_queue_totals {
	int32_t cpu, tid;
	uint64_t bytes;
	struct hwclock_pt_totals pt;
	uint64_t errors, losses;
	/* The rest is of the whole queue, whatever is selected. */
	bool timed;
	uint64_t first_tsc, last_tsc;
	uint64_t min_mhz, max_mhz; /* by CBR */
	uint64_t mtcs, skipped_mtcs, ptwrites, corrupt_tmas;
	uint64_t unplaced; /* timing packets that gave no time */
	uint64_t held; /* those whose time lay in the past */
};

struct hwclock_thread_totals {
	int32_t pid, tid;
	size_t index; /* of the thread */
	const char *comm; /* its last; NULL when unknown */
	uint64_t samples, switches;
	struct hwclock_pt_totals pt;
};

struct hwclock_summary {
	uint64_t samples, switches, lost_records, lost_samples;
	uint64_t *event_samples; /* for each event type */
	struct hwclock_queue_totals **queues; /* the selected ones */
	size_t nr_queues;
	/* Those that have anything to show, the busiest first. */
	struct hwclock_thread_totals **threads;
	size_t nr_threads;
	struct hwclock_thread_totals *no_thread;
	/* Up to ten each, then NULL. Damage ranks first, however short it is. */
	struct hwclock_gap **gaps, **overflows;
	/* Checkpoints of the traces, for a selection that takes a closer look. */
	const struct hwclock_index *index;
};

/* The totals need no order, so this is the fastest pass. @selection may be NULL. */
HWCLOCK_API int hwclock_summarize(struct hwclock_summary **summary,
				  const struct hwclock_recording *recording,
				  const struct hwclock_selection *selection);
HWCLOCK_API void hwclock_summary_free(struct hwclock_summary *summary);

/* What the recording shows of a span's thread, or of all if it names none. */
struct hwclock_span {
	const struct hwclock_mark *mark;
	/* By state. With no CPUs selected, they add up to the span's length. */
	uint64_t ticks[HWCLOCK_STATES_MAX];
	uint64_t *samples; /* for each event type */
	uint64_t cycles;
	bool has_thread; /* the recording has records of it */
	bool incomplete; /* data was lost, or the recording covers only a part */
};

#define HWCLOCK_HISTOGRAM_BUCKETS 65

/* The spans of one name. Durations are in ticks, by nearest rank. */
struct hwclock_span_group {
	const char *name;
	size_t count;
	uint64_t median, p99, p999, max;
	/* Bucket N counts the durations of N bits, in ns if the recording has ns. */
	uint32_t histogram[HWCLOCK_HISTOGRAM_BUCKETS];
	size_t nr_open; /* spans that never ended, which are in none of the above */
};

/* Of the marks that a selection's threads, times and span name let through. */
struct hwclock_spans {
	size_t nr_marks, nr_spans;
	size_t nr_outside; /* spans outside the recording, which are in no group */
	/* Both lists start with the longest span. */
	struct hwclock_span_group **groups;
	size_t nr_groups;
	struct hwclock_span **slowest;
	size_t nr_slowest;
};

/* Group the spans of the selection's mark_table, and inspect the @top slowest. */
HWCLOCK_API int hwclock_spans_open(struct hwclock_spans **spans,
				   const struct hwclock_recording *recording,
				   const struct hwclock_selection *selection,
				   size_t top);
HWCLOCK_API void hwclock_spans_close(struct hwclock_spans *spans);

/* Whether a selection's threads, times and span name let any of @mark through. */
HWCLOCK_API bool
hwclock_mark_is_selected(const struct hwclock_recording *recording,
			 const struct hwclock_selection *selection,
			 const struct hwclock_mark *mark);

#endif /* PERF_HWCLOCK_ANALYSIS_H */
