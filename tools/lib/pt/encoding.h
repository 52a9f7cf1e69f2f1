/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The parts of an x86 instruction's size that follow from its encoding alone. */
#ifndef HWCLOCK_PT_ENCODING_H
#define HWCLOCK_PT_ENCODING_H

#include "base/util.h"

#define ESCAPE 0x0f
#define REX 0x40
#define EVEX 0x62
#define VEX_3 0xc4
#define VEX_2 0xc5
#define REPNE 0xf2
#define REP 0xf3

/* The size of a ModRM byte with its SIB byte and displacement. */
static inline size_t operand_size(const uint8_t *modrm)
{
	static const uint8_t displacements[] = { 0, 1, 4, 0 };
	unsigned int mod = modrm[0] >> 6;
	bool has_sib = ((modrm[0] & 7) == 4) & (mod != 3);
	bool has_no_base = !mod & ((modrm[has_sib] & 7) == 5);

	return 1 + has_sib + displacements[mod] + 4 * has_no_base;
}

/*
 * The size of a VEX or EVEX instruction, or of one in the newer opcode maps, from @at on, which is
 * after its prefixes; 0 for any other. New instructions go there. None is a branch, except for
 * some in the groups of system instructions.
 */
size_t hwclock_instruction_size_by_encoding(const uint8_t *at);

#endif /* HWCLOCK_PT_ENCODING_H */
