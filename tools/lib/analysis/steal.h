/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * How much of a thread's running time a hypervisor took from it.
 *
 * The amount is the kernel's, which counts it for each CPU in steps of 10 ms.
 * A piece of running time gets a part of it in two ways: where the timer that
 * samples the thread came late, or because the rest of the time cannot hold it.
 */
#ifndef HWCLOCK_ANALYSIS_STEAL_H
#define HWCLOCK_ANALYSIS_STEAL_H

#include "analysis/schedule.h"

/* All zeros is none. */
struct steal {
	struct schedule *schedule;
	struct map cpus;
};

/* Joins the pieces that one caller asks about, which come the latest first. All zeros to start. */
struct steal_tally {
	const struct stolen_stretch *stretch;
	uint64_t time, late; /* of the pieces in it so far */
	uint64_t allowance; /* for the error of the counter */
	uint64_t given;
};

int hwclock_steal_find(struct steal *steal, struct schedule *schedule);
void hwclock_steal_free(struct steal *steal);

/* The stolen part of a time in which @thread had @cpu. */
uint64_t hwclock_stolen_time(const struct steal *steal,
			     struct steal_tally *tally,
			     const struct hwclock_thread *thread, int32_t cpu,
			     uint64_t start, uint64_t end);

#endif /* HWCLOCK_ANALYSIS_STEAL_H */
