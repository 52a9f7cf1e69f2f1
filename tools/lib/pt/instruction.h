/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The little that control flow needs to know of an x86 instruction. */
#ifndef HWCLOCK_PT_INSTRUCTION_H
#define HWCLOCK_PT_INSTRUCTION_H

#include "base/util.h"

#define MAX_INSTRUCTION 15

enum exec_mode {
	EXEC_64,
	EXEC_32,
	EXEC_16,
	NR_EXEC_MODES
};

/* How a basic block ends. */
enum block_kind {
	/* These need no packet. */
	BLOCK_JUMP, /* or it runs into the next block */
	BLOCK_CALL,
	BLOCK_PUSH_IP, /* a call to the next instruction */
	BLOCK_RETPOLINE, /* a call whose return address is then replaced or dropped */

	BLOCK_CONDITIONAL,
	BLOCK_INDIRECT_JUMP,
	BLOCK_INDIRECT_CALL,
	BLOCK_RETURN,
	BLOCK_FAR_CALL, /* a system call or a software interrupt */
	BLOCK_FAR_RETURN,

	/* These have no instructions. */
	BLOCK_NO_CODE,
	BLOCK_BAD_INSTRUCTION,
	BLOCK_REPLACED, /* it is not known which code was here */
};

struct instruction {
	uint8_t size;
	bool is_branch;
	/* These are of a branch. */
	uint8_t kind; /* of the block that it ends */
	bool enters_guest;
	int64_t distance; /* from its end to its target, if it is direct */
};

#endif /* HWCLOCK_PT_INSTRUCTION_H */
