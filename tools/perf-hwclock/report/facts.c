// SPDX-License-Identifier: GPL-2.0
/* What the text and the JSON both say. */
#include <math.h>

#include "report.h"

const char *report_origin_name(enum pt_origin origin)
{
	static const char *const names[] = {
		[PT_FROM_OPTIONS] = "command line",
		[PT_FROM_FILE] = "file",
		[PT_FROM_PERF_CONFIG] = "perf config",
		[PT_FROM_TRACE] = "trace",
	};

	return names[origin];
}

const char *report_gap_name(enum trace_state cause)
{
	static const char *const names[] = {
		[TRACE_DISABLED] = "not traced",
		[TRACE_ASLEEP] = "asleep",
		[TRACE_NO_SNAPSHOT] = "no snapshot",
		[TRACE_LOST] = "lost data",
		[TRACE_ERROR] = "bad data",
		[TRACE_OVERFLOW] = "overflow",
	};

	return names[cause];
}

int32_t report_gap_tid(const struct gap *gap)
{
	return gap->thread ? gap->thread->tid : -1;
}

const char *report_time_source(const struct report *report)
{
	const struct pt_setup *setup = report->setup;

	if (!setup->has_tsc)
		return NULL;
	return setup->places_cyc ? "cyc" : setup->places_mtc ? "mtc" : "tsc";
}

double report_mtc_ticks(const struct report *report)
{
	const struct pt_config *config = &report->setup->config;

	if (!report->setup->places_mtc)
		return 0;
	return (double)(1 << config->mtc_period) * config->tsc_ctc_n /
	       config->tsc_ctc_d;
}

double report_ns(const struct report *report, double ticks)
{
	return report->info->tsc_khz ? ticks * 1e6 / report->info->tsc_khz : 0;
}

uint64_t report_round(double value)
{
	return value < 0x1p64 ? (uint64_t)round(value) : UINT64_MAX;
}

uint64_t report_mhz(const struct report *report, const struct pt_totals *totals)
{
	double tsc_mhz = report->info->tsc_khz ?
				 report->info->tsc_khz / 1e3 :
				 report->setup->config.nonturbo * PT_BUS_MHZ;

	if (!totals->traced)
		return 0;
	return report_round(tsc_mhz * totals->cycles / totals->traced);
}
