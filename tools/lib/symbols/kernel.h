/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The symbols and the code of the recorded kernel. */
#ifndef HWCLOCK_SYMBOLS_KERNEL_H
#define HWCLOCK_SYMBOLS_KERNEL_H

#include "symbols/kallsyms.h"

enum kallsyms_source {
	KALLSYMS_NONE,
	KALLSYMS_GIVEN, /* by the user, or with the recording */
	KALLSYMS_RUNNING,
	KALLSYMS_CACHED, /* from some boot of the recorded kernel */
};

/* Set the first four, which may be NULL, and zero the rest. */
struct kernel {
	const char *kallsyms, *vmlinux;
	const char *directory; /* of a recording that may have a kcore_dir */
	const char *running; /* the text of /proc/kallsyms, if it has been read */

	bool loaded;
	struct kallsyms symbols;
	enum kallsyms_source source;
	bool same_boot; /* their addresses are the recorded ones */

	bool sought_code;
	int kcore; /* 0 without one */
	struct segments segments;
};

/* Fill in the zeroed @dso for a mapping of the kernel. */
void hwclock_kernel_load(struct kernel *kernel, struct dso *dso,
			 const struct mapping *mapping,
			 struct search_paths *paths);

/* Up to @size bytes at a recorded address. Gives how many. */
size_t hwclock_kernel_read(struct kernel *kernel, uint64_t address, void *bytes,
			   size_t size);
void hwclock_kernel_free(struct kernel *kernel);

#endif /* HWCLOCK_SYMBOLS_KERNEL_H */
