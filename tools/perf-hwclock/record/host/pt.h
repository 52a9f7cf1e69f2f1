/* SPDX-License-Identifier: GPL-2.0 */
/* The intel_pt PMU: its defaults, its limits and its ratios. */
#ifndef HWCLOCK_RECORD_PT_H
#define HWCLOCK_RECORD_PT_H

#include "perfdata/config.h"
#include "perfdata/pt-info.h"

#define INTEL_PT "intel_pt"
#define PT_RATIO_REMEDY \
	"give --tsc-art-ratio N:D or 'perf config intel-pt.tsc_art_ratio=N:D', from the host's /sys/bus/event_source/devices/intel_pt/tsc_art_ratio"

struct pt_ratios {
	struct hwclock_pt_config values;
	/* "option", "sysfs", "CPUID" or "config"; NULL when still unknown */
	const char *tsc_ctc_source, *nonturbo_source;
};

/* Complete what the options have put in @ratios->values. */
int pt_find_ratios(struct pt_ratios *ratios);

const char *pt_why_absent(void);
uint64_t pt_default_config(void);

/* Why the driver would refuse @config, or NULL. Valid until the next call. */
const char *pt_config_fault(uint64_t config);

/* What @config sets @term to. */
unsigned int pt_config_value(uint64_t config, const char *term);

/* Fill in what the PMU says: its type, its terms' bits and its caps. */
void pt_describe(const struct pt_ratios *ratios, struct hwclock_pt_info *info);

#endif /* HWCLOCK_RECORD_PT_H */
