/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The symbols of the recorded kernel's modules. */
#ifndef HWCLOCK_SYMBOLS_MODULES_H
#define HWCLOCK_SYMBOLS_MODULES_H

#include "symbols/kernel.h"

/* Fill in the zeroed @dso for the mapping of a module. @kernel has been loaded. */
void hwclock_module_load(struct kernel *kernel, struct dso *dso,
			 const struct mapping *mapping,
			 const struct search_paths *paths);
/* Whether a recorded @address is past the module's code, where a later module may have come. */
bool hwclock_module_ends_before(const struct dso *dso, uint64_t address);

#endif /* HWCLOCK_SYMBOLS_MODULES_H */
