/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where to put probes to see each call of a function begin and end. A return probe
 * would replace the return address, which aborts a C++ throw and crashes Go, so
 * these are ordinary probes on the instructions by which the function leaves.
 */
#ifndef HWCLOCK_RECORD_CALL_PROBES_H
#define HWCLOCK_RECORD_CALL_PROBES_H

#include "symbols/dso.h"

/* What a hit means. One instruction can have several, which apply in this order. */
enum call_step {
	/* A goroutine may leave any of its calls. */
	CALL_PANICS = 1 << 0,
	/* The instruction after a call of the function. */
	CALL_RESUMES_CALLER = 1 << 1,
	CALL_ENTERS = 1 << 2,
	/* A jump back to the entry, which is no new call. */
	CALL_LOOPS = 1 << 3,
	/* A tail call. The call lasts until that one returns. */
	CALL_JUMPS_AWAY = 1 << 4,
	CALL_RETURNS = 1 << 5,
	/* A return of a function that it reaches by tail calls. */
	CALL_TAIL_RETURNS = 1 << 6,
};

/*
 * Fill the empty @probes, from addresses to the unsigned int of their steps, for
 * the function at @start.
 */
int find_call_probes(struct dso *dso, uint64_t start, struct map *probes);

#endif /* HWCLOCK_RECORD_CALL_PROBES_H */
