/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The symbols and the code of the recorded kernel. */
#ifndef HWCLOCK_SYMBOLS_KERNEL_H
#define HWCLOCK_SYMBOLS_KERNEL_H

#include "symbols/kallsyms.h"

/* Set the first three, which may be NULL, and zero the rest. */
struct kernel {
	const char *kallsyms, *vmlinux;
	const char *directory; /* of a recording that may have a kcore_dir */

	bool loaded;
	const struct mapping *mapping;
	struct kallsyms stored; /* from a file */
	bool is_given; /* by the user or with the recording; else it is of any boot, from the cache */
	bool may_be_running; /* and @running has not been read yet */
	struct kallsyms running;

	bool sought_code;
	int kcore; /* 0 without one */
	struct segments segments;
};

/* Fill in the zeroed @dso for a mapping of the kernel. */
void hwclock_kernel_load(struct kernel *kernel, struct dso *dso,
			 const struct mapping *mapping,
			 struct search_paths *paths);

/* This machine's symbols, or NULL unless it runs the recorded kernel and none were given. */
struct kallsyms *hwclock_kernel_running(struct kernel *kernel);

/* Up to @size bytes at a recorded address. Gives how many. */
size_t hwclock_kernel_read(struct kernel *kernel, uint64_t address, void *bytes,
			   size_t size);
void hwclock_kernel_free(struct kernel *kernel);

#endif /* HWCLOCK_SYMBOLS_KERNEL_H */
