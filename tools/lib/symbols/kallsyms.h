/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The kernel's list of its symbols, in the form of /proc/kallsyms. */
#ifndef HWCLOCK_SYMBOLS_KALLSYMS_H
#define HWCLOCK_SYMBOLS_KALLSYMS_H

#include "symbols/dso.h"

#define RUNNING_KALLSYMS "/proc/kallsyms"

/* All zeros is empty. */
struct kallsyms {
	char *text; /* cut into names */
	uint64_t bias; /* its addresses less the recorded ones; 0 if it is of the same boot */
	struct symbol_table own;
	struct map modules; /* symbol tables, by "[name]" */
};

/* The text, to be freed, or NULL. */
char *hwclock_kallsyms_read(const char *path);
/* Replace the symbols with those in @text, which is taken over. Gives @marker's address, or 0. */
uint64_t hwclock_kallsyms_parse(struct kallsyms *kallsyms, char *text,
				const char *marker);
/* It is empty afterwards. */
void hwclock_kallsyms_free(struct kallsyms *kallsyms);

#endif /* HWCLOCK_SYMBOLS_KALLSYMS_H */
