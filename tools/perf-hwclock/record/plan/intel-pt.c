// SPDX-License-Identifier: GPL-2.0
#include <time.h>

#include "../host/machine.h"
#include "../host/report.h"
#include "base/sysfs.h"
#include "steps.h"

static void advise_on_pt(uint64_t config, const struct record_options *options)
{
	if (options_to_stdout(options))
		report_info(
			"perf cannot keep a trace from a pipe in order; 'perf hwclock' can, and its convert makes a file for perf");
	if (!pt_config_value(config, "tsc"))
		report_warning(
			"with tsc=0 the trace has no times%s",
			options->per_thread ?
				"" :
				", so it cannot be given to threads; add --per-thread");
	if (!pt_config_value(config, "mtc"))
		return;
	if (!options->ratios.tsc_ctc_source)
		report_warning(
			"the TSC:CTC ratio is unknown, so perf will ignore MTC and give events to the wrong threads; " PT_RATIO_REMEDY
			", or run 'perf hwclock convert' on the file");
	if (machine_has_skz84(this_machine()))
		report_info(
			"erratum SKZ84 can spoil MTC times in a guest on this Xeon; if it does, " SKZ84_REMEDY);
}

int plan_pt(struct plan *plan, struct record_options *options)
{
	struct perf_event_attr *attr = &plan->pt->attr;
	const struct event *end = plan->events.list + plan->events.count;
	char mode[8];
	int err;

	for (const struct event *other = plan->pt + 1; other < end; other++) {
		if (!strcmp(other->pmu, INTEL_PT))
			return hwclock_fail(
				HWCLOCK_EARG,
				"there can be only one intel_pt event");
	}
	if (options->clockid != CLOCK_PERF_HW_CLOCK &&
	    options->clockid != CLOCK_PERF_HW_CLOCK_NS &&
	    options->clockid != CLOCK_MONOTONIC_RAW)
		return hwclock_fail(
			HWCLOCK_EARG,
			"intel_pt needs a clock that keeps in step with the TSC, and NTP steers %s; leave out -k",
			options->clock);
	err = pt_find_ratios(&options->ratios);
	if (err)
		return err;
	attr->freq = 0;
	attr->sample_period = 1;
	if (!options->snapshot)
		attr->aux_watermark = plan->aux_bytes / 4;
	/* In this mode KVM gives the guest a trace of its own. */
	hwclock_sysfs_read(mode, sizeof(mode),
			   "module/kvm_intel/parameters/pt_mode");
	attr->exclude_guest |= !strcmp(mode, "1");
	pt_describe(&options->ratios, &plan->pt_info);
	plan->pt_info.filter = plan->pt->filter;
	plan->pt_info.snapshot = options->snapshot;
	plan->pt_info.per_cpu = !options->per_thread;
	advise_on_pt(attr->config, options);
	return 0;
}
