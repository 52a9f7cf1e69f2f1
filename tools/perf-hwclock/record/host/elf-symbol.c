// SPDX-License-Identifier: GPL-2.0
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "elf-symbol.h"
#include "symbols/dso.h"

/* It has one too. */
#undef ARRAY_SIZE
#include <libiberty/demangle.h>

struct search {
	const char *name;
	struct code_range range;
	int found; /* different addresses */
};

static void consider(struct search *search, const char *symbol,
		     struct code_range range)
{
	char *plain = cplus_demangle(symbol, DMGL_AUTO);

	if (!strcmp(symbol, search->name) ||
	    (plain && !strcmp(plain, search->name))) {
		search->found += range.start != search->range.start;
		search->range = range;
	}
	free(plain);
}

static uint64_t file_offset(Elf *elf, uint64_t address)
{
	GElf_Phdr load;

	for (int i = 0; gelf_getphdr(elf, i, &load); i++) {
		if (load.p_type == PT_LOAD &&
		    address - load.p_vaddr < load.p_filesz)
			return address - load.p_vaddr + load.p_offset;
	}
	return 0;
}

static void search_table(struct search *search, Elf *elf, Elf_Scn *section,
			 size_t names)
{
	Elf_Data *table = elf_getdata(section, NULL);
	GElf_Sym symbol;

	for (int i = 0; table && gelf_getsym(table, i, &symbol); i++) {
		const char *name = elf_strptr(elf, names, symbol.st_name);

		if (name && symbol.st_shndx != SHN_UNDEF &&
		    GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			consider(search, name,
				 (struct code_range){
					 file_offset(elf, symbol.st_value),
					 symbol.st_size });
	}
}

static int search_file(struct search *search, const char *path)
{
	int fd = hwclock_open_regular(path);
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	Elf *elf;

	if (fd < 0)
		return hwclock_fail_errno("cannot read %s", path);
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	while ((section = elf_nextscn(elf, section)) &&
	       gelf_getshdr(section, &header)) {
		if (header.sh_type == SHT_SYMTAB ||
		    header.sh_type == SHT_DYNSYM)
			search_table(search, elf, section, header.sh_link);
	}
	elf_end(elf);
	close(fd);
	return 0;
}

/* A function ends where the next symbol is. */
static int search_kernel(struct search *search)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char line[1024], *name;

	if (!file)
		return hwclock_fail_errno("cannot read /proc/kallsyms");
	while (fgets(line, sizeof(line), file)) {
		uint64_t address = strtoull(line, &name, 16);

		name += strnlen(name, strlen(" T "));
		name[strcspn(name, "\t\n")] = '\0';
		if (search->found && !search->range.size &&
		    address > search->range.start)
			search->range.size = address - search->range.start;
		if (!strcmp(name, search->name))
			consider(search, name,
				 (struct code_range){ address, 0 });
	}
	fclose(file);
	return 0;
}

int find_function(const char *path, const char *name, struct code_range *range)
{
	struct search search = { .name = name };
	int err = path ? search_file(&search, path) : search_kernel(&search);

	*range = search.range;
	if (err || search.found == 1)
		return err;
	return hwclock_fail(HWCLOCK_EARG, "%s has %s function '%s'",
			    path ?: "the kernel",
			    search.found ? "more than one" : "no", name);
}
