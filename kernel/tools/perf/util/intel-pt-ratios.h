/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_INTEL_PT_RATIOS_H
#define __PERF_INTEL_PT_RATIOS_H

#include <linux/types.h>

/* The clock ratios that decoding needs. Zero means unknown. */
struct intel_pt_ratios {
	u32 tsc_ctc_n;
	u32 tsc_ctc_d;
	u32 max_nonturbo;
};

/* Fill in the unknown ones from perf config. Fails on a malformed value. */
int intel_pt_ratios__fill_from_config(struct intel_pt_ratios *ratios);

/* For a trace with MTC packets: warn if they cannot be turned into time. */
void intel_pt_ratios__check_mtc(const struct intel_pt_ratios *ratios);

#endif /* __PERF_INTEL_PT_RATIOS_H */
