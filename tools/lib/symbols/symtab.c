// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * libdwfl knows all the places where a table can be, and the machines on which a symbol's value
 * is not its address. Where neither matters, the table is read in place, which needs no libdw.
 */
#include "symbols/search.h"
#include "symbols/symtab.h"

static bool open_in_place(struct symtab *symtab, Elf *elf)
{
	Elf_Scn *section = hwclock_elf_section(elf, ".symtab");
	const Elf_Data *symbols = elf_getdata(section, NULL), *names;
	const Elf64_Ehdr *file = elf64_getehdr(elf);
	GElf_Shdr header;

	if (!file || file->e_machine != EM_X86_64 || !symbols ||
	    symbols->d_type != ELF_T_SYM || !gelf_getshdr(section, &header))
		return false;
	names = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
	if (!names || names->d_type != ELF_T_BYTE || !names->d_buf ||
	    !names->d_size || ((const char *)names->d_buf)[names->d_size - 1])
		return false;
	symtab->elf = elf;
	symtab->symbols = symbols;
	symtab->names = names;
	symtab->count = symbols->d_size / sizeof(Elf64_Sym);
	return true;
}

static bool open_debug_file(struct symtab *symtab, struct dso *dso)
{
	Elf *debug;

	if (hwclock_elf_section(dso->elf, ".symtab"))
		return false;
	debug = hwclock_dso_debug_elf(dso);
	/* prelink moves a program's addresses and leaves those of its debug file. */
	return hwclock_elf_first_address(debug) ==
		       hwclock_elf_first_address(dso->elf) &&
	       open_in_place(symtab, debug);
}

struct symtab hwclock_symtab_open(struct dso *dso)
{
	struct symtab symtab = {};
	int count;

	if (open_in_place(&symtab, dso->elf) || open_debug_file(&symtab, dso))
		return symtab;
	symtab.module = hwclock_dso_module(dso);
	count = dwfl_module_getsymtab(symtab.module);
	symtab.count = count > 0 ? count : 0;
	return symtab;
}

/* NULL if it is damaged. */
static const char *read_symbol(struct symtab *symtab)
{
	GElf_Sym *symbol = &symtab->symbol;
	GElf_Addr address = 0;
	const char *name;

	if (!symtab->module) {
		*symbol = ((Elf64_Sym *)symtab->symbols->d_buf)[symtab->index];
		if (symbol->st_name >= symtab->names->d_size)
			return NULL;
		return (const char *)symtab->names->d_buf + symbol->st_name;
	}
	name = dwfl_module_getsym_info(symtab->module, symtab->index, symbol,
				       &address, NULL, &symtab->elf, NULL);
	symbol->st_value = address;
	return name;
}

bool hwclock_symtab_next(struct symtab *symtab)
{
	/* The first entry of a table is always empty. */
	while (++symtab->index < symtab->count) {
		symtab->name = read_symbol(symtab);
		if (symtab->name && symtab->symbol.st_name &&
		    symtab->symbol.st_shndx != SHN_UNDEF)
			return true;
	}
	return false;
}
