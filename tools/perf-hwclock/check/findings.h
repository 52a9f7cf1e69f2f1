/* SPDX-License-Identifier: GPL-2.0 */
/* What "check" measures. */
#ifndef HWCLOCK_CHECK_FINDINGS_H
#define HWCLOCK_CHECK_FINDINGS_H

#include "../record/host/pt.h"
#include "clock/clock.h"

#define FINDING_TEXT 384
#define MAX_FAULTS 16

struct route_finding {
	enum hwclock_route route;
	int32_t clockid; /* as asked for */
	bool works;
	char cause[FINDING_TEXT]; /* when it does not */
	uint64_t error_ns;
	size_t moves;
	struct hwclock_proof proof;
};

/* Each CPU's TSC against the first one's. */
struct agreement {
	unsigned int cpus; /* that were compared, the first included */
	uint64_t most; /* no difference is larger, in ticks */
	uint64_t least; /* some difference is at least this large */
	int worst_cpu;
};

/* Traced branches, against reads of the TSC around them. */
struct pt_proof {
	bool done;
	char cause[FINDING_TEXT]; /* when it is not */
	unsigned int branches, inside;
	uint64_t error_ns; /* how far outside the worst one is */
};

/* Longer than any CPU's default MTC period, by which a time may be early. */
#define PT_TOLERANCE_NS 1000

struct pt_finding {
	bool present, opens;
	bool mtc, cyc, ptwrite;
	bool skz84;
	struct pt_ratios ratios;
	struct pt_proof proof;
};

struct permissions {
	long paranoid, mlock_kb, kptr_restrict;
	bool user, kernel, every_task, tracepoints, kernel_symbols;
};

struct fault {
	char what[FINDING_TEXT];
	char remedy[FINDING_TEXT];
};

struct findings {
	char clocksource[64], clocksources[256];
	uint64_t tsc_khz; /* 0 when no route works */
	bool tsc_trusted;
	struct route_finding routes[4];
	const struct route_finding *chosen; /* what record would take, or NULL */
	struct agreement agreement;
	struct pt_finding pt;
	bool counters;
	unsigned int precise_level; /* the highest that opens */
	const char *precise_mechanism; /* NULL without one */
	struct permissions permissions;
	struct fault faults[MAX_FAULTS];
	size_t nr_faults;
};

void measure_machine(struct findings *findings);
void measure_agreement(struct agreement *agreement);
/* Fill in @pt->proof, given the rest. */
void prove_pt(struct pt_finding *pt, uint64_t tsc_khz);

/* Turn the measurements into faults and their remedies. */
void find_faults(struct findings *findings);
__printf(3, 4) void add_fault(struct findings *findings, const char *remedy,
			      const char *fmt, ...);

void print_findings(const struct findings *findings);
void print_findings_json(const struct findings *findings);

#endif /* HWCLOCK_CHECK_FINDINGS_H */
