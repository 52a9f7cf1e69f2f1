// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "pt/encoding.h"

#define OP_VZEROUPPER 0x77

/* APX puts the legacy instructions in map 4 of EVEX, with their immediates. */
static size_t map_4_immediate(const uint8_t *opcode, bool is_16_bit)
{
	bool is_test = (opcode[1] >> 3 & 7) < 2;
	size_t full = is_16_bit ? 2 : 4;

	switch (opcode[0]) {
	case 0x24:
	case 0x2c:
	case 0x6b:
	case 0x80:
	case 0x83:
	case 0xc0:
	case 0xc1:
		return 1;
	case 0x69:
	case 0x81:
		return full;
	case 0xf6:
		return is_test;
	case 0xf7:
		return is_test ? full : 0;
	default:
		return 0;
	}
}

/* The size from @opcode on, in a map where each instruction but one has a ModRM byte. */
static size_t size_in_map(unsigned int map, const uint8_t *opcode,
			  bool is_16_bit)
{
	size_t size = 1 + operand_size(opcode + 1);

	switch (map) {
	case 1:
		if (*opcode == OP_VZEROUPPER)
			return 1;
		return size + ((*opcode & 0xfc) == 0x70 || *opcode == 0xc2 ||
			       (*opcode >= 0xc4 && *opcode <= 0xc6));
	case 3:
		return size + 1;
	case 4:
		return size + map_4_immediate(opcode, is_16_bit);
	case 7:
		return size + 4;
	default:
		return size;
	}
}

size_t hwclock_instruction_size_by_encoding(const uint8_t *at)
{
	/* Its prefix is 0x66, and W is clear. */
	bool is_16_bit = (at[2] & 0x83) == 1;

	if (at[0] == EVEX && at[1] & 7)
		return 4 + size_in_map(at[1] & 7, at + 4, is_16_bit);
	if (at[0] == VEX_3 && at[1] & 7 && !(at[1] & 0x18))
		return 3 + size_in_map(at[1] & 7, at + 3, is_16_bit);
	if (at[0] == VEX_2)
		return 2 + size_in_map(1, at + 2, false);
	if (at[0] != ESCAPE)
		return 0;
	/* The groups of system instructions, with LKGS and WRMSRNS. */
	if (at[1] <= 1)
		return 1 + size_in_map(1, at + 1, false);
	if (at[1] == 0x38 || at[1] == 0x3a)
		return 2 + size_in_map(at[1] == 0x38 ? 2 : 3, at + 2, false);
	return 0;
}
