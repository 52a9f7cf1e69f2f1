/* SPDX-License-Identifier: GPL-2.0 */
/* Where a named function is, for address filters and uprobes. */
#ifndef HWCLOCK_RECORD_ELF_SYMBOL_H
#define HWCLOCK_RECORD_ELF_SYMBOL_H

#include "code-files.h"
#include "name-list.h"

/*
 * Find a function of the open @file by its symbol, its address, or its demangled
 * name with or without parameters. Gives 1 and its addresses, or 0 after offering
 * the file's names to @nearest. An ambiguous name is an error.
 */
int find_function_in(struct code_file *file, const char *name,
		     struct code_range *range, struct name_list *nearest);

/* In the file at @path, as an offset; or with NULL in the kernel, as an address. */
int find_function(const char *path, const char *name, struct code_range *range);

#endif /* HWCLOCK_RECORD_ELF_SYMBOL_H */
