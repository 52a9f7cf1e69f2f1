/* SPDX-License-Identifier: GPL-2.0 */
/* Where a named function is, for address filters and uprobes. */
#ifndef HWCLOCK_RECORD_ELF_SYMBOL_H
#define HWCLOCK_RECORD_ELF_SYMBOL_H

#include "base/util.h"

struct code_range {
	uint64_t start, size;
};

/* In the file at @path, as an offset; or with NULL in the kernel, as an address. */
int find_function(const char *path, const char *name, struct code_range *range);

#endif /* HWCLOCK_RECORD_ELF_SYMBOL_H */
