/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Source lines and inlined functions, from DWARF. */
#ifndef HWCLOCK_SYMBOLS_LINES_H
#define HWCLOCK_SYMBOLS_LINES_H

#include "symbols/functions.h"

/* The function that has the address comes first, and then those inlined into it. */
struct source_frames {
	size_t count;
	struct source_frame {
		struct function *inlined; /* NULL in the first */
		const char *file; /* or NULL */
		uint32_t line;
	} list[];
};

/* NULL if @dso has no DWARF. The result lasts as long as @dso. */
const struct source_frames *hwclock_source_frames(struct functions *functions,
						  struct dso *dso,
						  uint64_t address);

#endif /* HWCLOCK_SYMBOLS_LINES_H */
