/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Intel PT's AUXTRACE_INFO record. */
#ifndef HWCLOCK_PERFDATA_PT_INFO_H
#define HWCLOCK_PERFDATA_PT_INFO_H

#include "perf-hwclock/pt.h"
#include "perfdata/format.h"
#include "base/util.h"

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
