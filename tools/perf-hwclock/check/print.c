// SPDX-License-Identifier: GPL-2.0
/* The findings for people. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "../record/host/machine.h"
#include "../text.h"
#include "findings.h"

#define LABEL_WIDTH 18

__printf(2, 3) static void line(const char *label, const char *fmt, ...)
{
	char text[2 * FINDING_TEXT];
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(text, sizeof(text), fmt, ap);
	va_end(ap);
	text_print(stdout, label, LABEL_WIDTH);
	text_print(stdout, text, 0);
	putchar('\n');
}

static const char *yes(bool value)
{
	return value ? "yes" : "no";
}

static void print_tsc(const struct findings *findings)
{
	const struct agreement *agreement = &findings->agreement;
	char rate[32] = "rate unknown";

	if (findings->tsc_khz)
		snprintf(rate, sizeof(rate), "%.3f MHz",
			 findings->tsc_khz / 1e3);
	line("TSC", "%s, %s, %s", rate,
	     this_machine()->invariant_tsc ? "invariant" : "not invariant",
	     findings->tsc_trusted ? "stable" : "marked unstable");
	if (agreement->cpus < 2)
		line("TSC across CPUs", "only one CPU to run on");
	else if (agreement->least)
		line("TSC across CPUs",
		     "%u CPUs differ by %" PRIu64 " to %" PRIu64 " ticks",
		     agreement->cpus, agreement->least, agreement->most);
	else
		line("TSC across CPUs",
		     "%u CPUs agree within %" PRIu64 " ticks", agreement->cpus,
		     agreement->most);
}

static void print_route(const struct route_finding *route, bool chosen)
{
	char label[32];

	snprintf(label, sizeof(label), "Route %s%s",
		 hwclock_route_name(route->route),
		 route->clockid == CLOCK_PERF_HW_CLOCK ? ", raw" : "");
	if (!route->works)
		line(label, "no: %s", route->cause);
	else
		line(label,
		     "works%s: error at most %" PRIu64
		     " ns; %u of %u samples inside their brackets (narrowest %" PRIu64
		     " ns)",
		     chosen ? ", and record takes it" : "", route->error_ns,
		     route->proof.inside, route->proof.samples,
		     route->proof.narrowest_ns);
}

static void print_pt(const struct pt_finding *pt)
{
	const struct pt_ratios *ratios = &pt->ratios;

	if (!pt->present) {
		line("Intel PT", "no: %s", pt_why_absent());
		line("Erratum SKZ84", "does not apply");
		return;
	}
	line("Intel PT", "%s; MTC %s, CYC %s, PTWRITE %s",
	     pt->opens ? "yes" : "present, but does not open", yes(pt->mtc),
	     yes(pt->cyc), yes(pt->ptwrite));
	if (pt->proof.done)
		line("Intel PT time",
		     "error at most %" PRIu64
		     " ns; %u of %u branches inside their brackets",
		     pt->proof.error_ns, pt->proof.inside, pt->proof.branches);
	else
		line("Intel PT time", "not proved: %s", pt->proof.cause);
	if (ratios->tsc_ctc_source)
		line("TSC:CTC ratio", "%u:%u, from %s",
		     ratios->values.tsc_ctc_n, ratios->values.tsc_ctc_d,
		     ratios->tsc_ctc_source);
	else
		line("TSC:CTC ratio", "unknown");
	if (ratios->nonturbo_source)
		line("Non-turbo ratio", "%u, from %s",
		     ratios->values.max_nonturbo_ratio,
		     ratios->nonturbo_source);
	else
		line("Non-turbo ratio", "unknown");
	line("Erratum SKZ84", pt->skz84 ? "may apply" : "does not apply");
}

static void print_sampling(const struct findings *findings)
{
	const struct permissions *may = &findings->permissions;

	line("Counters", "%s", yes(findings->counters));
	if (findings->precise_level)
		line("Precise sampling", "%s, up to level %u",
		     findings->precise_mechanism ? findings->precise_mechanism :
						   "yes",
		     findings->precise_level);
	else if (findings->precise_mechanism)
		line("Precise sampling", "%s is present, but does not open",
		     findings->precise_mechanism);
	else
		line("Precise sampling", "no: neither PEBS nor IBS");
	line("Permissions",
	     "user space %s, kernel %s, all CPUs %s, tracepoints %s, kernel symbols %s",
	     yes(may->user), yes(may->kernel), yes(may->every_task),
	     yes(may->tracepoints), yes(may->kernel_symbols));
	line("",
	     "perf_event_paranoid %ld, perf_event_mlock_kb %ld, kptr_restrict %ld",
	     may->paranoid, may->mlock_kb, may->kptr_restrict);
}

void print_findings(const struct findings *findings)
{
	const struct machine *machine = this_machine();

	line("CPU", "%s (family %u, model %u)", machine->brand, machine->family,
	     machine->model);
	line("Hypervisor", "%s", machine->guest ? machine->hypervisor : "none");
	line("Clocksource", "%s (available: %s)", findings->clocksource,
	     findings->clocksources);
	print_tsc(findings);
	for (size_t i = 0; i < ARRAY_SIZE(findings->routes); i++)
		print_route(&findings->routes[i],
			    &findings->routes[i] == findings->chosen);
	print_pt(&findings->pt);
	print_sampling(findings);
	for (size_t i = 0; i < findings->nr_faults; i++) {
		fputs("\nFault:  ", stdout);
		text_print(stdout, findings->faults[i].what, 0);
		printf("\nRemedy: %s\n", findings->faults[i].remedy);
	}
	if (!findings->nr_faults)
		puts("\nNo faults.");
}
