// SPDX-License-Identifier: GPL-2.0
/* What CPUID says of the added hardware. */
#include <string.h>

#include "core.h"

enum {
	EAX,
	EBX,
	ECX,
	EDX
};

#define PT_LEAF 0x14
#define TSC_LEAF 0x15

static void answer(uint32_t regs[4], uint32_t eax, uint32_t ebx, uint32_t ecx,
		   uint32_t edx)
{
	regs[EAX] = eax;
	regs[EBX] = ebx;
	regs[ECX] = ecx;
	regs[EDX] = edx;
}

static void describe_pt(uint32_t subleaf, uint32_t regs[4])
{
	/* EBX: CYC, address filters, MTC, PTWRITE. ECX: both kinds of output. */
	if (subleaf == 0)
		answer(regs, 1, 0x1e, 0x7, 0);
	/* A Skylake's periods of MTC and PSB and its cycle thresholds. */
	else if (subleaf == 1)
		answer(regs, 0x249 << 16 | PT_RANGES, 0x3f << 16 | 0x3fff, 0,
		       0);
}

static void amend_intel(uint32_t leaf, uint32_t subleaf, uint32_t regs[4])
{
	uint32_t last_leaf = testvm.no_tsc_leaf ? PT_LEAF : TSC_LEAF;

	/* QEMU repeats its own last leaf for these. */
	if (leaf > 0xd && leaf <= TSC_LEAF)
		answer(regs, 0, 0, 0, 0);
	/* An Intel CPU answers for a leaf that it lacks with its last one. */
	if (leaf == TSC_LEAF)
		leaf = last_leaf;

	switch (leaf) {
	case 0:
		regs[EAX] = last_leaf;
		break;
	case 1:
		/* The debug store, its 64-bit layout, IA32_PERF_CAPABILITIES. */
		regs[EDX] |= FLAG(21);
		regs[ECX] |= FLAG(2) | FLAG(15);
		break;
	case 7:
		regs[EBX] |= subleaf ? 0 : FLAG(25); /* Intel PT */
		break;
	case 0xa:
		/* Version 2. Of the seven architectural events, only cycles. */
		answer(regs,
		       7 << 24 | COUNTER_BITS << 16 | GENERAL_COUNTERS << 8 | 2,
		       0x7e, 0, COUNTER_BITS << 5 | FIXED_COUNTERS);
		break;
	case PT_LEAF:
		describe_pt(subleaf, regs);
		break;
	case TSC_LEAF:
		if (!testvm.zero_ratios)
			answer(regs, TSC_ART_D, TSC_ART_N,
			       testvm.tsc_khz * 1000ULL * TSC_ART_D / TSC_ART_N,
			       0);
		break;
	default:
		break;
	}
}

static void amend_amd(uint32_t leaf, uint32_t regs[4])
{
	/* The extended APIC registers, and IBS. */
	if (leaf == 0x80000001)
		regs[ECX] |= FLAG(3) | FLAG(10);
	/* Op sampling, of cycles or ops, with a 27-bit count that can be read. */
	if (leaf == 0x8000001b)
		answer(regs, 0xdd, 0, 0, 0);
}

void amend_cpuid(uint32_t leaf, uint32_t subleaf, uint32_t regs[4])
{
	if (testvm.amd)
		amend_amd(leaf, regs);
	else
		amend_intel(leaf, subleaf, regs);

	switch (leaf) {
	case 1:
		/*
		 * The TSC deadline timer. Linux takes the other APIC timer to
		 * run at the crystal's rate, and QEMU's does not.
		 */
		regs[ECX] |= FLAG(24);
		break;
	case 0x40000000:
		regs[EAX] = 0x40000001;
		memcpy(&regs[EBX], "KVMKVMKVM\0\0", 12);
		break;
	case 0x40000001:
		/* No I/O delays; kvmclock; its flag for "stable" means that. */
		answer(regs, FLAG(1) | FLAG(3) | FLAG(24), 0, 0, 0);
		break;
	case 0x80000007:
		regs[EDX] |= testvm.invariant_tsc ? FLAG(8) : 0;
		break;
	default:
		break;
	}
}
