/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Intel PT's AUXTRACE_INFO record. */
#ifndef HWCLOCK_PERFDATA_PT_INFO_H
#define HWCLOCK_PERFDATA_PT_INFO_H

#include "perfdata/format.h"
#include "base/util.h"

/* What a record is too short to hold is zero. */
struct hwclock_pt_info {
	uint32_t words; /* how many the record had, not counting the filter */
	uint32_t pmu_type;
	struct hwclock_conv conv; /* ticks to the file's clock */
	bool cap_user_time_zero;
	/* Masks for the event's config; mtc_period_mask has several bits. */
	uint64_t tsc_bit, noretcomp_bit, mtc_bit, mtc_period_mask, cyc_bit;
	/* 0 none, 1 sched_switch, 2 per-task and 3 CPU-wide switch records */
	uint32_t have_sched_switch;
	bool snapshot;
	bool per_cpu;
	uint32_t tsc_ctc_n, tsc_ctc_d;
	uint32_t max_nonturbo_ratio;
	const char *filter; /* NULL, or inside the record that was parsed */
	bool cap_event_trace;
	uint32_t ns_shift, ns_mult; /* ticks to nanoseconds */
};

/*
 * @record is whole and aligned. @our_clock says that the events are on
 * CLOCK_PERF_HW_CLOCK or its _NS twin; if not, words after the last one that
 * upstream defines are not ours, and ns_shift and ns_mult repeat @conv.
 */
int hwclock_pt_info_parse(const struct perfdata_auxtrace_info *record,
			  bool our_clock, struct hwclock_pt_info *info);

/* A record with every word, to be freed; NULL after hwclock_fail(). */
struct perfdata_auxtrace_info *
hwclock_pt_info_build(const struct hwclock_pt_info *info);

/* The mtc_period field of an event's @config. */
static inline unsigned int
hwclock_pt_info_mtc_period(const struct hwclock_pt_info *info, uint64_t config)
{
	uint64_t mask = info->mtc_period_mask;

	return mask ? (config & mask) >> __builtin_ctzll(mask) & 15 : 0;
}

#endif /* HWCLOCK_PERFDATA_PT_INFO_H */
