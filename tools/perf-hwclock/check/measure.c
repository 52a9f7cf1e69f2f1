// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../record/host/machine.h"
#include "../record/events/precise.h"
#include "findings.h"
#include "base/sysfs.h"

#define SAMPLES 200
/* A fit is watched for half a second, which shows a drift of 0.1 ppm. */
#define FIT_CHECKS 10
#define FIT_CHECK_US 50000

static int exercise(struct hwclock_clock *clock, struct route_finding *finding)
{
	bool fitted = finding->route == HWCLOCK_ROUTE_FITTED;
	int err;

	for (int i = 0; fitted && i < FIT_CHECKS; i++) {
		usleep(FIT_CHECK_US);
		err = hwclock_clock_update(clock);
		if (err < 0)
			return err;
	}
	err = hwclock_clock_prove(clock, SAMPLES, &finding->proof);
	finding->moves = clock->nr_pieces - 1;
	finding->error_ns = clock->error_ns > finding->proof.worst_ns ?
				    clock->error_ns :
				    finding->proof.worst_ns;
	return err;
}

static void measure_route(struct findings *findings,
			  struct route_finding *finding)
{
	struct hwclock_clock_opts opts = {
		.sz = sizeof(opts),
		.name = hwclock_clock_name(finding->clockid),
		.route = finding->route,
	};
	struct hwclock_clock *clock;

	finding->works = !hwclock_clock_open(&clock, &opts) &&
			 !exercise(clock, finding);
	if (!finding->works) {
		snprintf(finding->cause, sizeof(finding->cause), "%s",
			 hwclock_error());
	} else if (!findings->chosen &&
		   finding->clockid != CLOCK_PERF_HW_CLOCK) {
		findings->chosen = finding;
		findings->tsc_khz = hwclock_clock_tsc_khz(clock);
	}
	hwclock_clock_close(clock);
}

static void measure_routes(struct findings *findings)
{
	static const enum hwclock_route routes[] = {
		HWCLOCK_ROUTE_KERNEL,
		HWCLOCK_ROUTE_KERNEL,
		HWCLOCK_ROUTE_NATIVE,
		HWCLOCK_ROUTE_FITTED,
	};

	for (size_t i = 0; i < ARRAY_SIZE(routes); i++) {
		findings->routes[i].route = routes[i];
		findings->routes[i].clockid = i == 1 ? CLOCK_PERF_HW_CLOCK :
						       CLOCK_PERF_HW_CLOCK_NS;
		measure_route(findings, &findings->routes[i]);
	}
}

/* Whether the kernel opens the event spelt @text, on us or on a whole CPU. */
static bool opens(const char *text, bool every_task)
{
	struct events events = { 0 };
	struct cpus online;
	int fd = -1;

	cpus_online(&online);
	if (!events_parse(&events, text)) {
		struct event *event = events.list;
		int cpu = cpus_next(event->some_cpus ? &event->cpus : &online,
				    -1);

		event->attr.disabled = 1;
		event->attr.sample_period = 1000000;
		if (event->tracepoint)
			event->attr.sample_type = PERF_SAMPLE_RAW;
		fd = hwclock_event_open(&event->attr, every_task ? -1 : 0,
					every_task ? cpu : -1, -1);
	}
	if (fd >= 0)
		close(fd);
	events_free(&events);
	return fd >= 0;
}

static void measure_precise(struct findings *findings)
{
	findings->counters = opens("cycles:u", false);
	for (int level = 1; level <= 3; level++) {
		char all[16], user[16];

		/* IBS may refuse a task or a filter, and PEBS may need both. */
		snprintf(all, sizeof(all), "cycles:%.*s", level, "ppp");
		snprintf(user, sizeof(user), "cycles:u%.*s", level, "ppp");
		if (opens(user, false) || opens(all, false) || opens(all, true))
			findings->precise_level = level;
	}
	if (machine_has_ibs())
		findings->precise_mechanism = "IBS";
	else if (core_pmus()[0] && precise_max_level(core_pmus()[0]))
		findings->precise_mechanism = "PEBS";
}

static void measure_pt(struct findings *findings)
{
	struct pt_finding *pt = &findings->pt;

	pt->present = pmu_type(INTEL_PT) >= 0;
	if (!pt->present)
		return;
	pt->opens = opens(INTEL_PT "//u", false);
	pt->mtc = pmu_cap(INTEL_PT, "mtc");
	pt->cyc = pmu_cap(INTEL_PT, "psb_cyc");
	pt->ptwrite = pmu_cap(INTEL_PT, "ptwrite");
	pt->skz84 = machine_has_skz84(this_machine());
	if (pt_find_ratios(&pt->ratios))
		add_fault(findings, "correct or remove that line", "%s",
			  hwclock_error());
	prove_pt(pt, findings->tsc_khz);
}

/* Some kernels list per-CPU offsets first, and those may truly be zero. */
static bool kernel_symbols_visible(void)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	bool visible = false;
	char line[1024];

	if (!file)
		return false;
	for (int i = 0; i < 8 && fgets(line, sizeof(line), file); i++)
		visible |= strtoull(line, NULL, 16) != 0;
	fclose(file);
	return visible;
}

static void measure_permissions(struct permissions *permissions)
{
	*permissions = (struct permissions){
		.paranoid = hwclock_sysctl("perf_event_paranoid", 2),
		.mlock_kb = hwclock_sysctl("perf_event_mlock_kb", 0),
		.kptr_restrict = hwclock_sysctl("kptr_restrict", 0),
		.user = opens("cpu-clock:u", false),
		.kernel = opens("cpu-clock", false),
		.every_task = opens("cpu-clock", true),
		.tracepoints = opens("sched:sched_switch", false),
		.kernel_symbols = kernel_symbols_visible(),
	};
}

void measure_machine(struct findings *findings)
{
	hwclock_sysfs_read(findings->clocksource, sizeof(findings->clocksource),
			   HWCLOCK_CLOCKSOURCE);
	hwclock_sysfs_read(findings->clocksources,
			   sizeof(findings->clocksources),
			   HWCLOCK_CLOCKSOURCES "available_clocksource");
	findings->tsc_trusted = !kernel_distrusts_tsc();
	measure_routes(findings);
	measure_agreement(&findings->agreement);
	measure_pt(findings);
	measure_precise(findings);
	measure_permissions(&findings->permissions);
}
