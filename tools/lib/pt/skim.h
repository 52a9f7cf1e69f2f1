/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The hot loop. Nearly all of a trace is PAD, TNT, TIP, FUP and PIP, which have
 * no bearing on time, and MTC and CYC, of which only sums are needed.
 */
#ifndef HWCLOCK_PT_SKIM_H
#define HWCLOCK_PT_SKIM_H

#include "pt/packet.h"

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
pt_skim_fn hwclock_pt_skim_avx512;

/* The fastest that this CPU can run, and that HWCLOCK_NO_SIMD allows. */
pt_skim_fn *hwclock_pt_skim_select(void);

extern const uint8_t hwclock_pt_plain_sizes[256];

/* The size of a PAD, TNT, TIP, FUP or PIP; 0 for any other packet. */
static inline unsigned int pt_skim_plain_size(const uint8_t *bytes)
{
	if (bytes[0] == PT_OP_EXT)
		return bytes[1] == PT_EXT_PIP ? PT_PIP_SIZE : 0;
	return hwclock_pt_plain_sizes[bytes[0]];
}

/* 0 for a CYC of over three bytes, or one that an OVF may cut short (SKD007). */
static inline unsigned int pt_skim_cyc_size(const uint8_t *bytes)
{
	unsigned int size = 2 + (bytes[1] & 1);

	if (!(bytes[0] & 4))
		return 1;
	return bytes[size - 1] & 1 || bytes[size] == PT_EXT_OVF ? 0 : size;
}

static inline uint32_t pt_skim_cyc_value(const uint8_t *bytes,
					 unsigned int size)
{
	uint32_t word = pt_load(bytes, size);

	return (word >> 3 & 0x1f) | (word >> 4 & 0xfe0) | (word >> 5 & 0x7f000);
}

/* These give the size of the packet, or 0 if it cannot be taken. */
static inline unsigned int pt_skim_take_mtc(const uint8_t *bytes,
					    struct pt_skim *skim)
{
	unsigned int periods = (uint8_t)(bytes[1] - skim->last_mtc - 1) + 1;

	if (skim->periods + periods > skim->max_periods)
		return 0;
	skim->mtcs++;
	skim->periods += periods;
	skim->last_mtc = bytes[1];
	skim->mtc_cycles = skim->cycles;
	skim->mtc_exact = skim->after_cyc;
	return PT_MTC_SIZE;
}

static inline unsigned int pt_skim_take_cyc(const uint8_t *bytes,
					    struct pt_skim *skim)
{
	unsigned int size = pt_skim_cyc_size(bytes);

	skim->cycles += pt_skim_cyc_value(bytes, size);
	return size;
}

#endif /* HWCLOCK_PT_SKIM_H */
