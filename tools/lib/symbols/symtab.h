/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* An ELF file's symbols as they are stored, with all their aliases. */
#ifndef HWCLOCK_SYMBOLS_SYMTAB_H
#define HWCLOCK_SYMBOLS_SYMTAB_H

#include "symbols/dso.h"

struct symtab {
	/* The present symbol. */
	const char *name;
	GElf_Sym symbol; /* its value is an address in the dso */
	Elf *elf; /* that has its section */

	/* Private. Either libdwfl reads the table, or these two are it. */
	Dwfl_Module *module;
	const Elf_Data *symbols, *names;
	size_t index, count;
};

/* The file's own .symtab, or else its debug file's, its MiniDebugInfo or its .dynsym. */
struct symtab hwclock_symtab_open(struct dso *dso);
/* Go to the next symbol that has a name and is defined. False after the last. */
bool hwclock_symtab_next(struct symtab *symtab);

static inline bool is_function_symbol(const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	return type == STT_FUNC || type == STT_GNU_IFUNC;
}

#endif /* HWCLOCK_SYMBOLS_SYMTAB_H */
