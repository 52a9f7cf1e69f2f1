/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* One object for each function, made when it is first needed. */
#ifndef HWCLOCK_SYMBOLS_FUNCTIONS_H
#define HWCLOCK_SYMBOLS_FUNCTIONS_H

#include "symbols/dso.h"

/* All zeros is none. */
struct functions {
	struct function **list; /* by index */
	size_t count, capacity;
	struct map names; /* as they are shown */
	bool no_memory; /* once a call has given NULL */
};

/* It is named as a place in the file, if the symbol has no name. */
struct function *hwclock_function_of(struct functions *functions,
				     struct dso *dso, struct symbol *symbol);
/* One that is named after @dso and @offset. */
struct function *hwclock_function_at(struct functions *functions,
				     struct dso *dso, uint64_t offset);
/* All of @dso that has no symbols. */
struct function *hwclock_function_region(struct functions *functions,
					 struct dso *dso);
/* One that is known only by a name that lasts, such as an inlined one. */
struct function *hwclock_function_named(struct functions *functions,
					struct dso *dso, const char *name);

void hwclock_functions_free(struct functions *functions);

#endif /* HWCLOCK_SYMBOLS_FUNCTIONS_H */
