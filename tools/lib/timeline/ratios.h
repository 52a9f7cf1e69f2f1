/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What a timeline has learnt about its recording, for the command. */
#ifndef HWCLOCK_TIMELINE_RATIOS_H
#define HWCLOCK_TIMELINE_RATIOS_H

#include "perf-hwclock/timeline.h"
#include "perfdata/reader.h"
#include "pt/packet.h"

#define TIMELINE_MAX_TSC_KHZ 100000000

/* Where a value came from, in order of precedence. */
enum pt_origin {
	PT_FROM_NOWHERE,
	PT_FROM_OPTIONS,
	PT_FROM_FILE,
	PT_FROM_PERF_CONFIG,
	PT_FROM_TRACE,
};

struct pt_setup {
	struct pt_config config;
	uint32_t tsc_ctc_n, tsc_ctc_d; /* also when @config cannot use them */
	enum pt_origin ratio_origin, nonturbo_origin, period_origin;
	bool has_tsc, has_mtc; /* packets */
	bool places_mtc, places_cyc, has_cycles;
	bool no_branches; /* so nothing says when tracing is on */
	uint8_t cyc_thresh;
};

const struct pt_setup *
hwclock_timeline_setup(const struct hwclock_timeline *timeline);

const struct hwclock_perfdata *
hwclock_timeline_file(const struct hwclock_timeline *timeline);

#endif /* HWCLOCK_TIMELINE_RATIOS_H */
