/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The separate files that have a program's symbols and DWARF. */
#ifndef HWCLOCK_SYMBOLS_DEBUG_FILE_H
#define HWCLOCK_SYMBOLS_DEBUG_FILE_H

#include <limits.h>

#include "base/build-id.h"

/* How one file refers to another. Either member may be missing. */
struct debug_link {
	struct build_id id;
	const char *name; /* lasts as long as the Elf that has it */
};

/* To the debug file of @elf. */
struct debug_link hwclock_debug_link(Elf *elf);
/* To the DWARF that dwz has moved out of @elf, to share it with other files. */
struct debug_link hwclock_debug_alt_link(Elf *elf);

/*
 * Open what @link leads to from the file @from, both inside the directory @root. Gives a
 * descriptor and the path inside @root, or -1. A link with no ID is not verified.
 */
int hwclock_debug_file_find(const char *root, const char *from,
			    const struct debug_link *link,
			    char found[PATH_MAX]);
/* A descriptor, or -1 unless @path is a debug file with that @id. */
int hwclock_debug_file_open(const char *path, const struct build_id *id);

#endif /* HWCLOCK_SYMBOLS_DEBUG_FILE_H */
