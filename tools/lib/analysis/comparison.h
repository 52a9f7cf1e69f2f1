/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Slow spans beside the typical ones of their name, or typical ones beside a baseline's. */
#ifndef HWCLOCK_ANALYSIS_COMPARISON_H
#define HWCLOCK_ANALYSIS_COMPARISON_H

#include "analysis/span-order.h"
#include "analysis/subject.h"

/* Several spans together. Once it is finished, its causes are those of the mean span. */
struct span_mean {
	struct subject sum;
	size_t count;
	bool needs_ways; /* which take a walk for each span */
};

/* All zeros is empty. */
struct comparison {
	struct hwclock_comparison shown;
	uint64_t median; /* ticks */
	bool has_baseline;
	struct span_mean slow, typical;
};

/* Walk spans that are taken evenly from the middle half of @name's, by duration. */
int hwclock_add_typical_spans(struct span_mean *mean, struct evidence *evidence,
			      const struct span_order *order,
			      const struct name_range *name, bool are_requests);

/*
 * Complete @comparison. Without a baseline, its slow spans are taken from the @count
 * finished @subjects, the slowest first. Those of its name get their typical_ns.
 */
int hwclock_compare(struct comparison *comparison, struct subject *subjects,
		    size_t count);
void hwclock_comparison_free(struct comparison *comparison);

#endif /* HWCLOCK_ANALYSIS_COMPARISON_H */
