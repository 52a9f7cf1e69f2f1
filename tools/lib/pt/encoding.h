/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What the two ways of decoding an x86 instruction share. */
#ifndef HWCLOCK_PT_ENCODING_H
#define HWCLOCK_PT_ENCODING_H

#include "pt/instruction.h"

#define ESCAPE 0x0f
#define REX 0x40
#define REPNE 0xf2
#define REP 0xf3

/*
 * The size of a VEX or EVEX instruction, or of one in the newer opcode maps, from @at on, which is
 * after its prefixes; 0 for any other. New instructions go there, and their size follows from their
 * encoding. None is a branch, but for some in the groups of system instructions.
 */
size_t hwclock_instruction_size_by_encoding(const uint8_t *at);

/* For any instruction that hwclock_instruction_decode() takes, but much slower. */
bool hwclock_instruction_disassemble(enum exec_mode mode, const uint8_t *bytes,
				     size_t size,
				     struct instruction *instruction);

#endif /* HWCLOCK_PT_ENCODING_H */
