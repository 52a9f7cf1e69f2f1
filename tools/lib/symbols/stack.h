/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What stack.c keeps between the calls of hwclock_symbols_stack(). */
#ifndef HWCLOCK_SYMBOLS_STACK_H
#define HWCLOCK_SYMBOLS_STACK_H

#include "symbols/resolver.h"

int hwclock_stacks_init(struct hwclock_symbols *symbols);
void hwclock_stacks_free(struct hwclock_symbols *symbols);

#endif /* HWCLOCK_SYMBOLS_STACK_H */
