/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HWCLOCK_SPANS_SUMMARY_H
#define HWCLOCK_SPANS_SUMMARY_H

#include "../markers.h"
#include "analysis/spans.h"
#include "analysis/summary.h"

#define SPANS_SLOWEST 10

/* The spans of one name. Durations are in ticks, by nearest rank. */
struct span_group {
	const char *name;
	size_t count;
	uint64_t median, p99, max;
};

/* Of the marks that --tid and --time select. */
struct span_summary {
	size_t nr_marks, nr_spans;
	size_t nr_outside; /* spans that are in no group, being outside the recording */
	struct span_group *groups; /* the longest span's comes first */
	size_t nr_groups;
	struct span_facts slowest[SPANS_SLOWEST];
	size_t nr_slowest;
	/* The events that have samples, and the one whose samples are shown. */
	size_t nr_events, event;
};

/* Fill in a zeroed @summary. Gives a library status. */
int spans_summarise(struct span_summary *summary, const struct reader *reader,
		    const struct markers *markers,
		    const struct summary *totals);
void spans_summary_free(struct span_summary *summary);

#endif /* HWCLOCK_SPANS_SUMMARY_H */
