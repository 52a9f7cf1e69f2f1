// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* libdw reads unwind tables only from ELF files, so one is made in memory around the table. */
#include <stdlib.h>

#include "symbols/jit-unwind.h"

#define SECTION_NAMES "\0.eh_frame"

enum {
	SECTION_NAMES_INDEX = 1,
	SECTION_TABLE_INDEX,
	NR_SECTIONS
};

struct image {
	Elf64_Ehdr header;
	Elf64_Shdr sections[NR_SECTIONS];
	char names[ROUND_UP(sizeof(SECTION_NAMES), 8)];
	char table[];
};

static void fill_image(struct image *image, const struct jit_code *code)
{
	const struct symbol *symbol = &code->symbol;

	*image = (struct image){
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
					 ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
			    .e_type = ET_DYN,
			    .e_machine = EM_X86_64,
			    .e_version = EV_CURRENT,
			    .e_ehsize = sizeof(Elf64_Ehdr),
			    .e_shoff = offsetof(struct image, sections),
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = NR_SECTIONS,
			    .e_shstrndx = SECTION_NAMES_INDEX },
		.names = SECTION_NAMES,
	};
	image->sections[SECTION_NAMES_INDEX] = (Elf64_Shdr){
		.sh_type = SHT_STRTAB,
		.sh_offset = offsetof(struct image, names),
		.sh_size = sizeof(image->names),
	};
	image->sections[SECTION_TABLE_INDEX] = (Elf64_Shdr){
		.sh_name = 1,
		.sh_type = SHT_PROGBITS,
		.sh_addr = symbol->start +
			   ROUND_UP(symbol->end - symbol->start, 8),
		.sh_offset = offsetof(struct image, table),
		.sh_size = code->eh_frame.size,
	};
	memcpy(image->table, code->eh_frame.bytes, code->eh_frame.size);
}

const struct unwind_rule *hwclock_jit_unwind_rule(struct jit_code *code,
						  uint64_t address)
{
	size_t size = sizeof(struct image) + code->eh_frame.size;
	const struct unwind_rule *rule;
	struct image *image;
	Dwarf_CFI *cfi;
	Elf *elf;

	if (!code->eh_frame.size)
		return NULL;
	if (map_find(&code->rules, address))
		return hwclock_unwind_cfi_rule(NULL, &code->rules, address);
	image = malloc(size);
	if (!image)
		return NULL;
	fill_image(image, code);
	elf = elf_memory((char *)image, size);
	cfi = dwarf_getcfi_elf(elf);
	rule = hwclock_unwind_cfi_rule(cfi, &code->rules, address);
	dwarf_cfi_end(cfi);
	elf_end(elf);
	free(image);
	return rule;
}
