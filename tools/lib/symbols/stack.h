/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What stack.c keeps between the calls of hwclock_symbols_stack(). */
#ifndef HWCLOCK_SYMBOLS_STACK_H
#define HWCLOCK_SYMBOLS_STACK_H

#include "perfdata/sample.h"
#include "symbols/resolver.h"

int hwclock_stacks_init(struct hwclock_symbols *symbols);
void hwclock_stacks_free(struct hwclock_symbols *symbols);

/* As hwclock_symbols_stack(). In all of *@valid, the same addresses give the same frames. */
int hwclock_stack_of_sample(struct hwclock_symbols *symbols,
			    const struct hwclock_sample *sample, uint32_t flags,
			    const struct hwclock_frame **frames,
			    struct period *valid);

#endif /* HWCLOCK_SYMBOLS_STACK_H */
