/* SPDX-License-Identifier: GPL-2.0 */
/* A recording's summary, as text and as JSON. */
#ifndef HWCLOCK_REPORT_H
#define HWCLOCK_REPORT_H

#include "../json.h"
#include "analysis/summary.h"
#include "timeline/timeline.h"

struct report {
	const struct hwclock_timeline *timeline;
	const struct hwclock_timeline_info *info;
	const struct hwclock_perfdata *file;
	const struct pt_setup *setup;
	struct summary summary;
	bool all; /* rows, in the text */
};

/* The text has two parts, so that the spans can come between them. */
void report_print_totals(const struct report *report);
void report_print_gaps(const struct report *report);
/* Into an open object. */
void report_write_json(const struct report *report, struct json *json);

/* What both forms say. Numbers are 0 and names NULL when unknown. */
const char *report_origin_name(enum pt_origin origin);
const char *report_gap_name(enum trace_state cause);
int32_t report_gap_tid(const struct gap *gap);
/* "cyc", "mtc" or "tsc": the packet that sets the resolution. */
const char *report_time_source(const struct report *report);
double report_mtc_ticks(const struct report *report);
double report_ns(const struct report *report, double ticks);
uint64_t report_round(double value);
uint64_t report_mhz(const struct report *report,
		    const struct pt_totals *totals);

#endif /* HWCLOCK_REPORT_H */
