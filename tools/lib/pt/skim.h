/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The hot loop. Nearly all of a trace is PAD, TNT, TIP, FUP and PIP, which have
 * no bearing on time, and MTC and CYC, of which only sums are needed.
 */
#ifndef HWCLOCK_PT_SKIM_H
#define HWCLOCK_PT_SKIM_H

#include "pt/packet.h"

/* Longer ones are rare, and left to the parser. */
#define PT_SKIM_CYC_MAX 3

struct pt_skim {
	/* What to take. An MTC that would exceed the limit ends the skim. */
	uint64_t max_periods;
	bool take_cyc;

	/* Carried from the packets before, and to those after. */
	bool after_cyc; /* the last packet other than PAD was a CYC */
	uint8_t last_mtc;

	/* Sums, which start at zero. */
	uint64_t mtcs, periods, cycles;
	/* At the last MTC: the sum of cycles, and whether a CYC came before it. */
	uint64_t mtc_cycles;
	bool mtc_exact;
};

/*
 * Pass over packets from @bytes, and give the first that is left. Every version
 * gives the same sums for the packets that it takes, and reads only up to @end.
 */
typedef const uint8_t *pt_skim_fn(const uint8_t *bytes, const uint8_t *end,
				  struct pt_skim *skim);

pt_skim_fn hwclock_pt_skim_scalar;
pt_skim_fn hwclock_pt_skim_avx2;

/* The fastest that this CPU can run, unless HWCLOCK_NO_SIMD is set. */
pt_skim_fn *hwclock_pt_skim_select(void);

/* From the first bytes of a CYC of @size, up to PT_SKIM_CYC_MAX. */
static inline uint32_t pt_skim_cyc_value(uint32_t word, unsigned int size)
{
	word &= (1u << 8 * size) - 1;
	return (word >> 3 & 0x1f) | (word >> 4 & 0xfe0) | (word >> 5 & 0x7f000);
}

#endif /* HWCLOCK_PT_SKIM_H */
