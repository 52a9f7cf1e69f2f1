/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What a recording says about its Intel PT trace. */
#ifndef PERF_HWCLOCK_PT_H
#define PERF_HWCLOCK_PT_H

#include "base.h"

/* The AUXTRACE_INFO record. What it is too short to hold is zero. */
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

/* Where a value came from, in order of precedence. */
enum hwclock_origin {
	HWCLOCK_FROM_NOWHERE,
	HWCLOCK_FROM_OPTIONS,
	HWCLOCK_FROM_FILE,
	HWCLOCK_FROM_PERF_CONFIG,
	HWCLOCK_FROM_TRACE,
};

/* How the packets are read, and how that was found. */
struct hwclock_pt_setup {
	uint32_t tsc_ctc_n, tsc_ctc_d;
	uint32_t nonturbo;
	uint8_t mtc_period, cyc_thresh;
	enum hwclock_origin ratio_origin, nonturbo_origin, period_origin;
	bool has_tsc, has_mtc; /* packets */
	bool places_mtc, places_cyc; /* those packets give times */
	bool has_cycles;
	bool no_branches; /* so nothing says when tracing is on */
	uint64_t resolution; /* ticks by which a time may be out; 0 if only TSC packets give it */
};

/* Why a PGE, PGD, ERROR or LOST event came about, or the type of a POWER. */
enum hwclock_pt_cause {
	HWCLOCK_PT_BY_PACKET,
	HWCLOCK_PT_BY_PSB,
	HWCLOCK_PT_BY_OVF,
	HWCLOCK_PT_BAD_PACKET,
	HWCLOCK_PT_BAD_TSC,
	HWCLOCK_PT_CUT_PACKET,
	HWCLOCK_PT_BEFORE_PSB,
	HWCLOCK_PT_NO_PSB,
	HWCLOCK_PT_DATA_LOST,
	HWCLOCK_PT_SNAPSHOT_ENDS,
	HWCLOCK_PT_POWER_MWAIT,
	HWCLOCK_PT_POWER_ENTRY,
	HWCLOCK_PT_POWER_STOP,
	HWCLOCK_PT_POWER_EXIT,
};

/* The unit of the CBR packet and of the non-turbo ratio. */
#define HWCLOCK_PT_BUS_MHZ 100

#endif /* PERF_HWCLOCK_PT_H */
