/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* One step up an x86-64 stack, by a file's call frame information. */
#ifndef HWCLOCK_SYMBOLS_UNWIND_H
#define HWCLOCK_SYMBOLS_UNWIND_H

#include "perfdata/sample.h"
#include "symbols/dso.h"

/* By DWARF's numbers. */
enum {
	UNWIND_BP = 6,
	UNWIND_SP = 7,
	UNWIND_IP = 16,
	UNWIND_REGISTERS
};

struct unwind_state {
	uint64_t registers[UNWIND_REGISTERS];
	uint32_t known; /* a bit for each */
	bool interrupted; /* the IP is of the next instruction to run, and no return address */
	bool outermost; /* the last step found that nothing called this */
	const char *stack; /* a copy, from @stack_start on */
	uint64_t stack_start, stack_size;
};

struct unwind_rule;

/* False unless @sample has the registers and the stack of a 64-bit process. */
bool hwclock_unwind_start(struct unwind_state *state,
			  const struct hwclock_sample *sample);
/* How to find the caller of the code at @address of @dso, or NULL. It lasts as long as @dso. */
const struct unwind_rule *hwclock_unwind_rule(struct dso *dso,
					      uint64_t address);
/* Go to the caller; without a @rule, by the frame pointer. False if that cannot be done. */
bool hwclock_unwind_step(struct unwind_state *state,
			 const struct unwind_rule *rule);

#endif /* HWCLOCK_SYMBOLS_UNWIND_H */
