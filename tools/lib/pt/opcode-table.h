/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Decodes the common x86 instructions quickly, and passes the others to the disassembler. */
#ifndef HWCLOCK_PT_OPCODE_TABLE_H
#define HWCLOCK_PT_OPCODE_TABLE_H

#include "pt/instruction.h"

/* False unless the @size bytes start with a whole instruction. */
bool hwclock_instruction_decode(enum exec_mode mode, const uint8_t *bytes,
				size_t size, struct instruction *instruction);

#endif /* HWCLOCK_PT_OPCODE_TABLE_H */
