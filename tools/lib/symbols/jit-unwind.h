/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Unwinding through JIT code, by the tables in its jitdump. */
#ifndef HWCLOCK_SYMBOLS_JIT_UNWIND_H
#define HWCLOCK_SYMBOLS_JIT_UNWIND_H

#include "symbols/jit.h"
#include "symbols/unwind.h"

/* How to find the caller of @code from @address, or NULL. It lasts as long as @code. */
const struct unwind_rule *hwclock_jit_unwind_rule(struct jit_code *code,
						  uint64_t address);

#endif /* HWCLOCK_SYMBOLS_JIT_UNWIND_H */
