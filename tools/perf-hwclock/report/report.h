/* SPDX-License-Identifier: GPL-2.0 */
/* A recording's summary, as text and as JSON. */
#ifndef HWCLOCK_REPORT_H
#define HWCLOCK_REPORT_H

#include "../json.h"
#include "../reader.h"

struct report {
	const struct reader *reader;
	const struct hwclock_recording *recording;
	const struct hwclock_timeline_info *info;
	const struct hwclock_pt_setup *setup;
	struct hwclock_summary *summary;
	struct hwclock_spans *spans; /* NULL without marks */
	bool all; /* rows, in the text */
};

void report_print_totals(const struct report *report);
void report_print_spans(const struct report *report);
void report_print_gaps(const struct report *report);
/* Into an open object. */
void report_write_json(const struct report *report, struct json *json);
void report_write_spans(const struct report *report, struct json *json);

/* What both forms say. Numbers are 0 and names NULL when unknown. */
const char *report_origin_name(enum hwclock_origin origin);
const char *report_gap_name(const struct report *report,
			    enum hwclock_trace_state cause);
bool report_is_used(const struct hwclock_thread_totals *thread);
int32_t report_gap_tid(const struct hwclock_gap *gap);
/* "cyc", "mtc" or "tsc": the packet that sets the resolution. */
const char *report_time_source(const struct report *report);
double report_mtc_ticks(const struct report *report);
double report_ns(const struct report *report, double ticks);
uint64_t report_round(double value);
uint64_t report_mhz(const struct report *report,
		    const struct hwclock_pt_totals *totals);

#endif /* HWCLOCK_REPORT_H */
