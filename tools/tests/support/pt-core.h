/* SPDX-License-Identifier: GPL-2.0 */
/* A simulated core that writes a random trace, and knows the true time. */
#ifndef HWCLOCK_TESTS_PT_CORE_H
#define HWCLOCK_TESTS_PT_CORE_H

#include "perf-hwclock/timeline.h"
#include "pt-encode.h"

struct core_setup {
	uint64_t seed;
	size_t size; /* of the trace, about */
	uint64_t start; /* TSC */
	uint32_t n, d, nonturbo, mtc_period;
	size_t psb_period;
	bool no_mtc, cyc;
	uint32_t cyc_threshold;
	bool upsets; /* overflows, sleeps, dropped MTCs, changes of frequency */
	bool new_packets; /* blocks and event trace, which libipt 2.0 lacks */
	bool no_branches;
};

/* An event that a decoder should find. */
struct truth {
	enum hwclock_kind kind;
	uint64_t offset, tsc, ip, value;
	uint64_t counted; /* the sum of CYC packets while enabled */
	uint64_t cycles; /* all while enabled, stated or not */
	uint64_t stretches; /* how often counting has started */
};

struct core_trace {
	struct hwclock_bytes bytes;
	struct truth *truths;
	size_t nr_truths, capacity;
};

/* A number below @limit, or any for 0; the same on every machine. */
uint64_t random_below(uint64_t *state, uint64_t limit);

/* Settings that real processors have, and some that none has. */
struct core_setup core_random_setup(uint64_t seed);

void core_run(const struct core_setup *setup, struct core_trace *trace);
void core_trace_free(struct core_trace *trace);

#endif /* HWCLOCK_TESTS_PT_CORE_H */
