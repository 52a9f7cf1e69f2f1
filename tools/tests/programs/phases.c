// SPDX-License-Identifier: GPL-2.0
/*
 * Spin in even_phase() and odd_phase() by turns. Prints "FUNCTION BEFORE AFTER"
 * for each turn, the last two being TSC reads around it. So the address in a
 * sample says between which reads its time has to be.
 */
#include <inttypes.h>
#include <stdio.h>

#include "perf-hwclock/clock.h"

#define PHASES 200
#define PHASE_TICKS 500000

static inline __attribute__((always_inline)) void spin(uint64_t start)
{
	while (__builtin_ia32_rdtsc() - start < PHASE_TICKS)
		;
}

/* They differ, or the compiler would make one of them. */
static __attribute__((noinline)) void even_phase(uint64_t start)
{
	spin(start);
}

static __attribute__((noinline)) void odd_phase(uint64_t start)
{
	spin(start - 1);
}

int main(void)
{
	uint64_t reads[PHASES + 1];

	reads[0] = hwclock_read_ticks();
	for (int i = 0; i < PHASES; i++) {
		(i % 2 ? odd_phase : even_phase)(reads[i]);
		reads[i + 1] = hwclock_read_ticks();
	}
	for (int i = 0; i < PHASES; i++)
		printf("%s %" PRIu64 " %" PRIu64 "\n",
		       i % 2 ? "odd_phase" : "even_phase", reads[i],
		       reads[i + 1]);
	return 0;
}
