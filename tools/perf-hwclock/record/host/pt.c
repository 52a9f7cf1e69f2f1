// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "machine.h"
#include "pmu.h"
#include "pt.h"

/* An MTC every 8 crystal ticks and a PSB every 16 KiB, as perf has them. */
#define USUAL_PERIOD 3

static void fill_ratios(struct pt_ratios *ratios,
			const struct hwclock_pt_config *from,
			const char *source)
{
	if (!ratios->tsc_ctc_source && from->tsc_ctc_n && from->tsc_ctc_d) {
		ratios->values.tsc_ctc_n = from->tsc_ctc_n;
		ratios->values.tsc_ctc_d = from->tsc_ctc_d;
		ratios->tsc_ctc_source = source;
	}
	if (!ratios->nonturbo_source && from->max_nonturbo_ratio) {
		ratios->values.max_nonturbo_ratio = from->max_nonturbo_ratio;
		ratios->nonturbo_source = source;
	}
}

int pt_find_ratios(struct pt_ratios *ratios)
{
	const struct machine *machine = this_machine();
	struct hwclock_pt_config sysfs = { 0 }, config;
	const struct hwclock_pt_config cpuid = { machine->tsc_ctc_n,
						 machine->tsc_ctc_d, 0 };
	const struct hwclock_pt_config base = { 0, 0, machine->base_mhz / 100 };
	char text[64];
	int err;

	if (pmu_read(INTEL_PT, "", "tsc_art_ratio", text, sizeof(text)))
		hwclock_parse_tsc_art_ratio(text, &sysfs.tsc_ctc_n,
					    &sysfs.tsc_ctc_d);
	if (pmu_read(INTEL_PT, "", "max_nonturbo_ratio", text, sizeof(text)))
		hwclock_parse_nonturbo_ratio(text, &sysfs.max_nonturbo_ratio);
	fill_ratios(ratios, &ratios->values, "option");
	fill_ratios(ratios, &sysfs, "sysfs");
	fill_ratios(ratios, &cpuid, "CPUID");
	err = hwclock_pt_config_read(&config);
	if (err)
		return err;
	fill_ratios(ratios, &config, "config");
	/* The base frequency is only nominal, so the user's word comes first. */
	fill_ratios(ratios, &base, "CPUID");
	return 0;
}

const char *pt_why_absent(void)
{
	if (strcmp(this_machine()->vendor, "GenuineIntel") != 0)
		return "Intel PT needs an Intel CPU; samples still get TSC times here";
	if (this_machine()->guest)
		return "the hypervisor does not expose Intel PT (Hyper-V can, KVM does not); trace on the host or on bare metal";
	return "Intel PT needs a Broadwell or later CPU and CONFIG_CPU_SUP_INTEL";
}

/* The usual period if the bitmap @allowed has it, or else its neighbour. */
static unsigned int pick_period(uint64_t allowed)
{
	uint64_t shorter = allowed & ((2 << USUAL_PERIOD) - 1);

	if (shorter)
		return 63 - __builtin_clzll(shorter);
	return allowed ? __builtin_ctzll(allowed) : 0;
}

uint64_t pt_default_config(void)
{
	uint64_t mtc_periods = pmu_cap(INTEL_PT, "mtc_periods");
	struct perf_event_attr attr = {
		.config = pmu_config_mask(INTEL_PT, "tsc"),
	};

	if (pmu_config_mask(INTEL_PT, "pt"))
		attr.config |= pmu_config_mask(INTEL_PT, "pt") |
			       pmu_config_mask(INTEL_PT, "branch");
	if (!pmu_cap(INTEL_PT, "mtc") || !mtc_periods)
		return attr.config;
	pmu_set_term(INTEL_PT, "mtc", 1, &attr);
	pmu_set_term(INTEL_PT, "mtc_period", pick_period(mtc_periods), &attr);
	/* With MTC to keep time, the PSBs and their TSCs can be rarer. */
	if (pmu_cap(INTEL_PT, "psb_cyc"))
		pmu_set_term(INTEL_PT, "psb_period",
			     pick_period(pmu_cap(INTEL_PT, "psb_periods")),
			     &attr);
	return attr.config;
}

unsigned int pt_config_value(uint64_t config, const char *term)
{
	uint64_t mask = pmu_config_mask(INTEL_PT, term);

	return mask ? (config & mask) >> __builtin_ctzll(mask) : 0;
}

static const char *bad_value(const char *term, uint64_t allowed)
{
	static char text[256];
	size_t len = snprintf(text, sizeof(text), "on this CPU '%s' is one of",
			      term);

	for (int value = 0; value < 16; value++) {
		if (allowed >> value & 1)
			len += snprintf(text + len, sizeof(text) - len, " %d",
					value);
	}
	return text;
}

const char *pt_config_fault(uint64_t config)
{
	static const struct {
		const char *term, *cap, *values;
	} needs[] = {
		{ "cyc", "psb_cyc", NULL },
		{ "cyc_thresh", "psb_cyc", "cycle_thresholds" },
		{ "psb_period", "psb_cyc", "psb_periods" },
		{ "mtc", "mtc", NULL },
		{ "mtc_period", "mtc", "mtc_periods" },
		{ "pwr_evt", "power_event_trace", NULL },
		{ "ptw", "ptwrite", NULL },
		{ "event", "event_trace", NULL },
		{ "notnt", "tnt_disable", NULL },
	};
	static char text[128];

	for (size_t i = 0; i < ARRAY_SIZE(needs); i++) {
		unsigned int value = pt_config_value(config, needs[i].term) &
				     63;
		uint64_t allowed;

		if (value && !pmu_cap(INTEL_PT, needs[i].cap)) {
			snprintf(
				text, sizeof(text),
				"this CPU lacks '%s' (caps/%s is 0); leave it out",
				needs[i].term, needs[i].cap);
			return text;
		}
		if (!needs[i].values)
			continue;
		allowed = pmu_cap(INTEL_PT, needs[i].values);
		/* Zero is always good, except as the period of MTCs in use. */
		if (strcmp(needs[i].cap, "mtc") != 0 ||
		    !pt_config_value(config, "mtc"))
			allowed |= 1;
		if (!(allowed >> value & 1))
			return bad_value(needs[i].term, allowed);
	}
	if (pt_config_value(config, "fup_on_ptw") &&
	    !pt_config_value(config, "ptw"))
		return "'fup_on_ptw' needs 'ptw'";
	if (pt_config_value(config, "branch") && !pt_config_value(config, "pt"))
		return "'branch' needs 'pt'; leave out pt=0";
	return NULL;
}

void pt_describe(const struct pt_ratios *ratios, struct hwclock_pt_info *info)
{
	info->pmu_type = pmu_type(INTEL_PT);
	info->tsc_bit = pmu_config_mask(INTEL_PT, "tsc");
	info->noretcomp_bit = pmu_config_mask(INTEL_PT, "noretcomp");
	info->mtc_bit = pmu_config_mask(INTEL_PT, "mtc");
	info->mtc_period_mask = pmu_config_mask(INTEL_PT, "mtc_period");
	info->cyc_bit = pmu_config_mask(INTEL_PT, "cyc");
	info->cap_event_trace = pmu_cap(INTEL_PT, "event_trace");
	info->tsc_ctc_n = ratios->values.tsc_ctc_n;
	info->tsc_ctc_d = ratios->values.tsc_ctc_d;
	info->max_nonturbo_ratio = ratios->values.max_nonturbo_ratio;
}
