/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What a recording shows of the time inside a span. */
#ifndef HWCLOCK_ANALYSIS_SPANS_H
#define HWCLOCK_ANALYSIS_SPANS_H

#include "analysis/thread-intervals.h"
#include "analysis/trace-intervals.h"
#include "perf-hwclock/marks.h"

/* These count the span's thread, or every thread if it names none. */
struct span_facts {
	const struct hwclock_mark *mark;
	/* With no CPUs selected, they add up to the span's length. */
	uint64_t ticks[NR_THREAD_STATES];
	uint64_t *samples; /* for each of the file's events */
	uint64_t cycles;
	bool has_thread; /* the recording has records of it */
	bool incomplete; /* data was lost, or the recording covers only a part */

	/* Private. */
	const struct thread *thread;
	uint64_t start, end;
	uint64_t known; /* of its ticks, whatever is selected */
};

/* Whether any of @mark lies between the recording's first and last time. */
bool hwclock_mark_is_recorded(const struct hwclock_recording *recording,
			      const struct hwclock_mark *mark);

/* The one that had its thread ID when it began, or NULL. */
const struct thread *
hwclock_mark_thread(const struct hwclock_recording *recording,
		    const struct hwclock_mark *mark);

/*
 * Fill in a few @spans, which are zeros but for their marks. Of @selection only
 * the CPUs matter. @indexes has one for each queue, which may be empty.
 */
int hwclock_spans_inspect(const struct hwclock_recording *recording,
			  const struct hwclock_selection *selection,
			  const struct trace_index *indexes,
			  struct span_facts *spans, size_t count);
/* After a failure too. */
void hwclock_spans_free(struct span_facts *spans, size_t count);

#endif /* HWCLOCK_ANALYSIS_SPANS_H */
