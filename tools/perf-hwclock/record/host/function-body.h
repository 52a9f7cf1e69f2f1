/* SPDX-License-Identifier: GPL-2.0 */
/* The instructions of an x86-64 function, with the parts that were split off it. */
#ifndef HWCLOCK_RECORD_FUNCTION_BODY_H
#define HWCLOCK_RECORD_FUNCTION_BODY_H

#include "code-files.h"

enum instruction_kind {
	INSTRUCTION_PLAIN, /* does not branch, or use the stack pointer */
	INSTRUCTION_OTHER,
	INSTRUCTION_CALL, /* to @target */
	INSTRUCTION_JUMP, /* to @target, perhaps on a condition */
	INSTRUCTION_INDIRECT_JUMP, /* may be a tail call */
	INSTRUCTION_RETURN,
};

struct instruction {
	uint64_t address, target;
	enum instruction_kind kind;
	bool can_be_probed;
};

/* All zeros is empty. */
struct function_body {
	struct instruction *list; /* by address */
	size_t count, capacity;
};

/*
 * Decode the function that starts at @start. It fails if the bytes are not all
 * code, since a probe inside an instruction or in data would corrupt the program.
 */
int function_body_read(struct function_body *body, struct dso *dso,
		       uint64_t start);

/* The instruction that starts at @address, or NULL. */
const struct instruction *function_body_at(const struct function_body *body,
					   uint64_t address);

#endif /* HWCLOCK_RECORD_FUNCTION_BODY_H */
