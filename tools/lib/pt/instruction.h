/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The little that control flow needs to know of an x86 instruction. */
#ifndef HWCLOCK_PT_INSTRUCTION_H
#define HWCLOCK_PT_INSTRUCTION_H

#include "pt/blocks.h"

#define MAX_INSTRUCTION 15

struct instruction {
	uint8_t size;
	bool is_branch;
	/* These are of a branch. */
	uint8_t kind; /* of the block that it ends */
	bool enters_guest;
	int64_t distance; /* from its end to its target, if it is direct */
};

/* False unless the @size bytes start with a whole instruction. */
bool hwclock_instruction_decode(enum exec_mode mode, const uint8_t *bytes,
				size_t size, struct instruction *instruction);

#endif /* HWCLOCK_PT_INSTRUCTION_H */
