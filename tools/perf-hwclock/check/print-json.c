// SPDX-License-Identifier: GPL-2.0
/* The findings for programs. */
#include "../json.h"
#include "../record/host/machine.h"
#include "findings.h"

static void tsc_json(struct json *json, const struct findings *findings)
{
	const struct agreement *agreement = &findings->agreement;

	json_u64_or_null(json, "tsc_khz", findings->tsc_khz, findings->tsc_khz);
	json_bool(json, "tsc_invariant", this_machine()->invariant_tsc);
	json_bool(json, "tsc_stable", findings->tsc_trusted);
	json_begin_object(json, "tsc_agreement");
	json_u64(json, "cpus", agreement->cpus);
	json_u64(json, "least_ticks", agreement->least);
	json_u64(json, "most_ticks", agreement->most);
	json_end_object(json);
}

static void route_json(struct json *json, const struct route_finding *route)
{
	json_begin_object(json, NULL);
	json_string(json, "route", hwclock_route_name(route->route));
	json_string(json, "clock", hwclock_clock_name(route->clockid));
	json_bool(json, "works", route->works);
	json_string(json, "cause", route->works ? NULL : route->cause);
	json_u64_or_null(json, "error_ns", route->error_ns, route->works);
	json_u64(json, "samples", route->proof.samples);
	json_u64(json, "inside", route->proof.inside);
	json_u64_or_null(json, "bracket_ns", route->proof.narrowest_ns,
			 route->works);
	json_end_object(json);
}

static void pt_json(struct json *json, const struct pt_finding *pt)
{
	const struct pt_ratios *ratios = &pt->ratios;
	char ratio[32];

	snprintf(ratio, sizeof(ratio), "%u:%u", ratios->values.tsc_ctc_n,
		 ratios->values.tsc_ctc_d);
	json_begin_object(json, "intel_pt");
	json_bool(json, "present", pt->present);
	json_bool(json, "opens", pt->opens);
	json_bool(json, "mtc", pt->mtc);
	json_bool(json, "cyc", pt->cyc);
	json_bool(json, "ptwrite", pt->ptwrite);
	json_string(json, "tsc_art_ratio",
		    ratios->tsc_ctc_source ? ratio : NULL);
	json_string(json, "tsc_art_ratio_source", ratios->tsc_ctc_source);
	json_u64_or_null(json, "max_nonturbo_ratio",
			 ratios->values.max_nonturbo_ratio,
			 ratios->nonturbo_source);
	json_string(json, "max_nonturbo_ratio_source", ratios->nonturbo_source);
	json_bool(json, "skz84", pt->skz84);
	json_u64(json, "branches", pt->proof.branches);
	json_u64(json, "inside", pt->proof.inside);
	json_u64_or_null(json, "error_ns", pt->proof.error_ns, pt->proof.done);
	json_string(json, "cause",
		    pt->proof.done ? NULL :
		    pt->present	   ? pt->proof.cause :
				     pt_why_absent());
	json_end_object(json);
}

static void permissions_json(struct json *json, const struct permissions *may)
{
	json_begin_object(json, "permissions");
	json_bool(json, "user", may->user);
	json_bool(json, "kernel", may->kernel);
	json_bool(json, "all_cpus", may->every_task);
	json_bool(json, "tracepoints", may->tracepoints);
	json_bool(json, "kernel_symbols", may->kernel_symbols);
	json_i64(json, "perf_event_paranoid", may->paranoid);
	json_i64(json, "perf_event_mlock_kb", may->mlock_kb);
	json_i64(json, "kptr_restrict", may->kptr_restrict);
	json_end_object(json);
}

void print_findings_json(const struct findings *findings)
{
	const struct route_finding *chosen = findings->chosen;
	const struct machine *machine = this_machine();
	struct json out = { .out = stdout }, *json = &out;

	json_begin_object(json, NULL);
	json_string(json, "cpu", machine->brand);
	json_string(json, "hypervisor",
		    machine->guest ? machine->hypervisor : NULL);
	json_string(json, "clocksource", findings->clocksource);
	tsc_json(json, findings);
	json_string(json, "route",
		    chosen ? hwclock_route_name(chosen->route) : NULL);
	json_begin_array(json, "routes");
	for (size_t i = 0; i < ARRAY_SIZE(findings->routes); i++)
		route_json(json, &findings->routes[i]);
	json_end_array(json);
	pt_json(json, &findings->pt);
	json_bool(json, "counters", findings->counters);
	json_string(json, "precise", findings->precise_mechanism);
	json_u64(json, "precise_level", findings->precise_level);
	permissions_json(json, &findings->permissions);
	json_begin_array(json, "faults");
	for (size_t i = 0; i < findings->nr_faults; i++) {
		json_begin_object(json, NULL);
		json_string(json, "fault", findings->faults[i].what);
		json_string(json, "remedy", findings->faults[i].remedy);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}
