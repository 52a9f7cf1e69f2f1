// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "../record/host/machine.h"
#include "findings.h"
#include "base/sysfs.h"

#define PATCH_REMEDY "boot a kernel with the patch series"

void add_fault(struct findings *findings, const char *remedy, const char *fmt,
	       ...)
{
	struct fault *fault = &findings->faults[findings->nr_faults];
	va_list ap;

	if (findings->nr_faults == MAX_FAULTS)
		return;
	findings->nr_faults++;
	snprintf(fault->remedy, sizeof(fault->remedy), "%s", remedy);
	va_start(ap, fmt);
	vsnprintf(fault->what, sizeof(fault->what), fmt, ap);
	va_end(ap);
}

static void route_faults(struct findings *findings)
{
	const struct route_finding *chosen = findings->chosen;

	if (!chosen && findings->permissions.user)
		add_fault(findings, PATCH_REMEDY,
			  "no route ties perf's records to the TSC");
	if (!chosen)
		return;
	if (chosen->proof.inside < chosen->proof.samples)
		add_fault(findings,
			  "pin the workload to one CPU, as with taskset",
			  "%u of %u samples fell outside their TSC reads",
			  chosen->proof.samples - chosen->proof.inside,
			  chosen->proof.samples);
	if (chosen->route != HWCLOCK_ROUTE_FITTED)
		return;
	add_fault(findings,
		  "use 'perf hwclock record'; for 'perf record', " PATCH_REMEDY
		  ", or under KVM with no-kvmclock",
		  "'perf record' cannot tie its times to the TSC here");
	if (strncmp(findings->clocksource, "tsc", 3) != 0)
		add_fault(
			findings,
			findings->tsc_trusted ?
				"write tsc to /sys/" HWCLOCK_CLOCKSOURCE :
				PATCH_REMEDY,
			"the clocksource is %s, so the fit is only within %" PRIu64
			" ns and may bend",
			findings->clocksource, chosen->error_ns);
	else if (chosen->moves)
		add_fault(
			findings,
			"check again; it moves once just after boot, and when a guest migrates",
			"the clock moved against the TSC during the check");
}

static void tsc_faults(struct findings *findings)
{
	if (!findings->tsc_trusted)
		add_fault(
			findings,
			"see why with 'dmesg | grep -i tsc', and compare times only within one CPU",
			"the kernel has found the TSC unstable");
	if (!this_machine()->invariant_tsc)
		add_fault(
			findings,
			this_machine()->guest ?
				"have the hypervisor expose it (QEMU: -cpu MODEL,+invtsc), and do not migrate while recording" :
				"fix the CPU's frequency and turn off deep idle states",
			"the CPU does not promise a TSC of constant rate");
	if (findings->agreement.least)
		add_fault(
			findings,
			"pin the workload to one CPU, as with taskset, or update the firmware or hypervisor",
			"CPU %d's TSC differs from the first CPU's by at least %" PRIu64
			" ticks",
			findings->agreement.worst_cpu,
			findings->agreement.least);
}

static void pt_faults(struct findings *findings)
{
	const struct pt_finding *pt = &findings->pt;

	if (!pt->present)
		return;
	if (!pt->opens && findings->permissions.user)
		add_fault(
			findings,
			"stop any other user of PT or LBR; 'perf hwclock record -e intel_pt//u true' gives the cause",
			"the kernel refuses an intel_pt event");
	if (pt->proof.error_ns > PT_TOLERANCE_NS)
		add_fault(
			findings,
			"check any ratio that you have set; otherwise the hypervisor must give Intel PT the same TSC as rdtsc",
			"a traced branch was %" PRIu64
			" ns outside its TSC reads, so traces will not line up with anything else",
			pt->proof.error_ns);
	if (pt->mtc && !pt->ratios.tsc_ctc_source)
		add_fault(
			findings, PT_RATIO_REMEDY,
			"the TSC:CTC ratio is unknown, so perf ignores MTC and gives events to the wrong threads");
	if (!pt->ratios.nonturbo_source)
		add_fault(
			findings,
			"give --max-nonturbo-ratio N or 'perf config intel-pt.max_nonturbo_ratio=N', where N is the TSC's rate over 100 MHz",
			"the non-turbo ratio is unknown, so perf cannot relate cycles to time");
	if (pt->skz84)
		add_fault(
			findings, SKZ84_REMEDY,
			"erratum SKZ84 can spoil TMA packets, and so MTC times, in a guest on this Xeon");
}

static void pmu_faults(struct findings *findings)
{
	if (!findings->permissions.user)
		return;
	if (!findings->counters)
		add_fault(
			findings,
			this_machine()->guest ?
				"record falls back on cpu-clock; for counters, turn on the hypervisor's virtual PMU" :
				"record falls back on cpu-clock; 'dmesg | grep -i perf' may say why",
			"there are no hardware counters");
	else if (findings->precise_mechanism && !findings->precise_level)
		add_fault(
			findings,
			"'perf hwclock record -e cycles:p true' gives the cause and a spelling that works",
			"%s is there, but the kernel refuses cycles:p",
			findings->precise_mechanism);
}

static void permission_faults(struct findings *findings)
{
	const struct permissions *may = &findings->permissions;

	if (!may->user) {
		add_fault(
			findings,
			"run as root, or 'sysctl kernel.perf_event_paranoid=2'; in a container, allow perf_event_open",
			"perf events are not permitted");
		return;
	}
	if (!may->kernel)
		add_fault(
			findings,
			"run as root, or 'sysctl kernel.perf_event_paranoid=1'",
			"the kernel cannot be sampled");
	else if (!may->kernel_symbols)
		add_fault(findings, "run 'sysctl kernel.kptr_restrict=0'",
			  "kernel samples will have no symbols");
	if (!may->every_task)
		add_fault(
			findings,
			"run as root, or 'sysctl kernel.perf_event_paranoid=0'",
			"-a and -C are not permitted");
	if (!may->tracepoints)
		add_fault(
			findings,
			"run as root, or make /sys/kernel/tracing readable and 'sysctl kernel.perf_event_paranoid=-1'",
			"tracepoints cannot be recorded");
}

void find_faults(struct findings *findings)
{
	route_faults(findings);
	tsc_faults(findings);
	pt_faults(findings);
	pmu_faults(findings);
	permission_faults(findings);
}
