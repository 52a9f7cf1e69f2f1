/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HWCLOCK_SPANS_SUMMARY_H
#define HWCLOCK_SPANS_SUMMARY_H

#include "../markers.h"
#include "inspect.h"

/* The spans of one name. Durations are in ticks, by nearest rank. */
struct span_group {
	const char *name;
	size_t count;
	uint64_t median, p99, max;
};

/* Of the marks that --tid and --time select. */
struct span_summary {
	size_t nr_marks, nr_spans;
	struct span_group *groups; /* malloc'ed; the longest span's comes first */
	size_t nr_groups;
	struct span_facts slowest[INSPECT_MAX];
	size_t nr_slowest;
};

/* Fill in a zeroed @summary. Gives a library status. */
int spans_summarise(struct span_summary *summary, const struct reader *reader,
		    const struct markers *markers);

#endif /* HWCLOCK_SPANS_SUMMARY_H */
