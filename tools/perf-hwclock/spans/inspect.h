/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording shows of the time inside a span. */
#ifndef HWCLOCK_SPANS_INSPECT_H
#define HWCLOCK_SPANS_INSPECT_H

#include "perf-hwclock/marks.h"
#include "perf-hwclock/timeline.h"

#define INSPECT_MAX 10

/* These count the span's thread, or every thread if it names none. */
struct span_facts {
	const struct hwclock_mark *mark;
	uint64_t off_cpu, preempted; /* ticks; the first includes the second */
	uint64_t samples, cycles;
	bool has_off_cpu, has_samples, has_cycles;
	bool incomplete; /* data was lost, or the recording covers only a part */
};

/* Fill in up to INSPECT_MAX zeroed @spans whose marks touch the recording. */
int spans_inspect(struct hwclock_timeline *timeline, struct span_facts *spans,
		  size_t count);

#endif /* HWCLOCK_SPANS_INSPECT_H */
