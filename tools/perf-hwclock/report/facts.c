// SPDX-License-Identifier: GPL-2.0
/* What the text and the JSON both say. */
#include <math.h>

#include "report.h"

const char *report_origin_name(enum hwclock_origin origin)
{
	static const char *const names[] = {
		[HWCLOCK_FROM_OPTIONS] = "command line",
		[HWCLOCK_FROM_FILE] = "file",
		[HWCLOCK_FROM_PERF_CONFIG] = "perf config",
		[HWCLOCK_FROM_TRACE] = "trace",
	};

	return names[origin];
}

const char *report_gap_name(const struct report *report,
			    enum hwclock_trace_state cause)
{
	static const char *const names[] = {
		[HWCLOCK_TRACE_DISABLED] = "not traced",
		[HWCLOCK_TRACE_ASLEEP] = "asleep",
		[HWCLOCK_TRACE_NO_SNAPSHOT] = "no snapshot",
		[HWCLOCK_TRACE_LOST] = "lost data",
		[HWCLOCK_TRACE_ERROR] = "bad data",
		[HWCLOCK_TRACE_OVERFLOW] = "overflow",
	};

	if (cause == HWCLOCK_TRACE_NO_SNAPSHOT && report->info->unrecorded_ns)
		return "not recorded";
	return names[cause];
}

bool report_is_used(const struct hwclock_thread_totals *thread)
{
	return thread->samples || thread->switches || thread->pt.traced ||
	       thread->pt.cycles || thread->pt.overflows || thread->pt.gaps;
}

int32_t report_gap_tid(const struct hwclock_gap *gap)
{
	return gap->thread ? gap->thread->tid : -1;
}

const char *report_time_source(const struct report *report)
{
	const struct hwclock_pt_setup *setup = report->setup;

	if (!setup->has_tsc)
		return NULL;
	return setup->places_cyc ? "cyc" : setup->places_mtc ? "mtc" : "tsc";
}

double report_mtc_ticks(const struct report *report)
{
	const struct hwclock_pt_setup *setup = report->setup;

	if (!setup->places_mtc)
		return 0;
	return (double)(1 << setup->mtc_period) * setup->tsc_ctc_n /
	       setup->tsc_ctc_d;
}

double report_ns(const struct report *report, double ticks)
{
	return report->info->tsc_khz ? ticks * 1e6 / report->info->tsc_khz : 0;
}

uint64_t report_round(double value)
{
	return value < 0x1p64 ? (uint64_t)round(value) : UINT64_MAX;
}

uint64_t report_mhz(const struct report *report,
		    const struct hwclock_pt_totals *totals)
{
	double tsc_mhz = report->info->tsc_khz ?
				 report->info->tsc_khz / 1e3 :
				 report->setup->nonturbo * HWCLOCK_PT_BUS_MHZ;

	if (!totals->traced)
		return 0;
	return report_round(tsc_mhz * totals->cycles / totals->traced);
}
