/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A selection's spans by name and duration, in bounded memory. */
#ifndef HWCLOCK_ANALYSIS_SPAN_ORDER_H
#define HWCLOCK_ANALYSIS_SPAN_ORDER_H

#include "base/map.h"
#include "base/table.h"
#include "perf-hwclock/analysis.h"

/* One name's spans, the longest first; and behind them its open ones. */
struct name_range {
	uint64_t first; /* in the table */
	uint64_t longest; /* in ticks, open or not */
	struct hwclock_span_group group;
};

struct span_order {
	const struct hwclock_marks *marks;
	size_t nr_marks, nr_spans;
	struct table table; /* of those inside the recording */
	struct map ranges; /* by the name's ID */
	struct name_range **names; /* the one with the longest span first */
	size_t nr_names;
};

/* Whether @mark is one of the spans that an order has. */
bool hwclock_span_is_selected(const struct hwclock_recording *recording,
			      const struct hwclock_selection *selection,
			      const struct hwclock_mark *mark);

/* @selection is a whole one. Free @order after a failure too. */
int hwclock_span_order(struct span_order *order,
		       const struct hwclock_recording *recording,
		       const struct hwclock_selection *selection);
void hwclock_span_order_free(struct span_order *order);

/* The span at @rank, where 0 is the name's longest that ended. */
int hwclock_span_at(const struct span_order *order,
		    const struct name_range *name, uint64_t rank,
		    struct hwclock_mark *mark);

/*
 * Up to @top of the slowest, the longest first, in an array to be freed. Each name
 * gets only its share, or one name's long spans would hide every other's outliers.
 */
int hwclock_spans_slowest(const struct span_order *order, size_t top,
			  struct hwclock_mark **marks, size_t *count);

#endif /* HWCLOCK_ANALYSIS_SPAN_ORDER_H */
