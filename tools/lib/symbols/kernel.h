/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The symbols and the code of the recorded kernel and its modules. */
#ifndef HWCLOCK_SYMBOLS_KERNEL_H
#define HWCLOCK_SYMBOLS_KERNEL_H

#include "symbols/dso.h"

/* Set the first four, which may be NULL, and zero the rest. */
struct kernel {
	const char *kallsyms, *vmlinux;
	const char *directory; /* of a recording that may have a kcore_dir */
	const char *running; /* the text of /proc/kallsyms, if it has been read */

	bool loaded;
	bool is_running; /* the symbols are those of this machine's kernel */
	bool same_boot; /* their addresses are the recorded ones */
	char *text; /* of kallsyms, cut into names */
	struct symbol_table own;
	struct map modules; /* symbol tables, by "[name]" */

	bool sought_code;
	int kcore; /* 0 without one */
	struct segments segments;
};

#define RUNNING_KALLSYMS "/proc/kallsyms"

/* The text, to be freed, or NULL. */
char *hwclock_kallsyms_read(const char *path);

/* Fill in the zeroed @dso for a mapping of the kernel, or of a module. */
void hwclock_kernel_load(struct kernel *kernel, struct dso *dso,
			 const struct mapping *mapping,
			 struct search_paths *paths);
/* The kernel's own comes first. */
void hwclock_module_load(struct kernel *kernel, struct dso *dso,
			 const struct mapping *mapping);

/* Up to @size bytes at a recorded address. Gives how many. */
size_t hwclock_kernel_read(struct kernel *kernel, uint64_t address, void *bytes,
			   size_t size);
void hwclock_kernel_free(struct kernel *kernel);

#endif /* HWCLOCK_SYMBOLS_KERNEL_H */
