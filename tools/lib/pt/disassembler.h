/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Decodes any x86 instruction, but slowly. */
#ifndef HWCLOCK_PT_DISASSEMBLER_H
#define HWCLOCK_PT_DISASSEMBLER_H

#include "pt/instruction.h"

/* False unless the @size bytes start with a whole instruction. */
bool hwclock_instruction_disassemble(enum exec_mode mode, const uint8_t *bytes,
				     size_t size,
				     struct instruction *instruction);

#endif /* HWCLOCK_PT_DISASSEMBLER_H */
