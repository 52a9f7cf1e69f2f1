// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/elf-symbols.h"
#include "symbols/go-symbols.h"
#include "symbols/symbol-table.h"
#include "symbols/symtab.h"

#define PLT_ENTRY 16
#define DWARF_RSP 7

/* Assemblers give no type to a function's label unless they are told to. */
static bool is_label_of_code(const struct symtab *symtab)
{
	const GElf_Sym *symbol = &symtab->symbol;
	GElf_Shdr section;

	/* Arm's "$x" and "$d" only say what kind of bytes follow. */
	return GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE &&
	       *symtab->name != '$' &&
	       GELF_ST_VISIBILITY(symbol->st_other) != STV_HIDDEN &&
	       gelf_getshdr(elf_getscn(symtab->elf, symbol->st_shndx),
			    &section) &&
	       section.sh_flags & SHF_EXECINSTR &&
	       symbol->st_value < section.sh_addr + section.sh_size;
}

static void add_functions(struct dso *dso)
{
	struct symtab symtab = hwclock_symtab_open(dso);
	const GElf_Sym *symbol = &symtab.symbol;

	while (hwclock_symtab_next(&symtab)) {
		if (!is_function_symbol(symbol) && !is_label_of_code(&symtab))
			continue;
		hwclock_symbol_add(
			&dso->symbols,
			(struct symbol){
				.start = symbol->st_value,
				.end = symbol->st_value + symbol->st_size,
				.name = symtab.name,
				.binding = GELF_ST_BIND(symbol->st_info) });
	}
}

/* Which function each slot of the GOT is for. */
static void read_slots(struct dso *dso, Elf_Scn *section,
		       const GElf_Shdr *header, struct map *slots)
{
	Elf_Scn *symbols = elf_getscn(dso->elf, header->sh_link);
	Elf_Data *data = elf_getdata(section, NULL),
		 *table = elf_getdata(symbols, NULL);
	GElf_Shdr symbols_header;
	GElf_Rela slot;

	if (!data || !table || !gelf_getshdr(symbols, &symbols_header))
		return;
	for (int i = 0; gelf_getrela(data, i, &slot); i++) {
		int type = GELF_R_TYPE(slot.r_info);
		const struct symbol *resolver;
		const char *name = NULL, **own;
		GElf_Sym symbol;
		uint64_t next;

		if (type == R_X86_64_IRELATIVE &&
		    (resolver = hwclock_symbol_find(&dso->symbols,
						    slot.r_addend, &next)))
			name = resolver->name;
		else if ((type == R_X86_64_JUMP_SLOT ||
			  type == R_X86_64_GLOB_DAT) &&
			 gelf_getsym(table, GELF_R_SYM(slot.r_info), &symbol))
			name = elf_strptr(dso->elf, symbols_header.sh_link,
					  symbol.st_name);
		own = name ? map_get(slots, slot.r_offset, const char *) : NULL;
		if (own)
			*own = name;
	}
}

/* An entry is named after the slot that its "jmp *slot(%rip)" goes through. */
static void add_stubs(struct dso *dso, Elf_Scn *section,
		      const GElf_Shdr *header, const struct map *slots)
{
	size_t size = header->sh_entsize >= 8 ? header->sh_entsize : PLT_ENTRY;
	Elf_Data *data = elf_rawdata(section, NULL);

	for (size_t at = 0; data && data->d_buf && size <= data->d_size &&
			    at <= data->d_size - size;
	     at += size) {
		const char *entry = (const char *)data->d_buf + at;
		const char *jump = memmem(entry, size - 4, "\xff\x25", 2),
			   **name = NULL;
		uint64_t start = header->sh_addr + at, slot;
		int32_t distance;

		if (jump) {
			memcpy(&distance, jump + 2, sizeof(distance));
			slot = start + (jump - entry) + 6 + distance;
			name = map_find(slots, slot);
		}
		hwclock_symbol_add(&dso->symbols,
				   (struct symbol){ .start = start,
						    .end = start + size,
						    .name = name ? *name : "",
						    .is_stub = true });
	}
}

static void add_plt(struct dso *dso)
{
	struct map slots = { 0 };
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Ehdr file;
	size_t names;

	if (!gelf_getehdr(dso->elf, &file) ||
	    elf_getshdrstrndx(dso->elf, &names))
		return;
	while (file.e_machine == EM_X86_64 &&
	       (section = elf_nextscn(dso->elf, section))) {
		if (gelf_getshdr(section, &header) &&
		    header.sh_type == SHT_RELA)
			read_slots(dso, section, &header, &slots);
	}
	while ((section = elf_nextscn(dso->elf, section))) {
		const char *name =
			gelf_getshdr(section, &header) ?
				elf_strptr(dso->elf, names, header.sh_name) :
				NULL;

		if (name && !strncmp(name, ".plt", strlen(".plt")))
			add_stubs(dso, section, &header, &slots);
	}
	hwclock_map_free(&slots);
}

void hwclock_elf_read_symbols(struct dso *dso)
{
	add_functions(dso);
	dso->is_go = hwclock_elf_section(dso->elf, ".go.buildinfo");
	if (dso->is_go && !hwclock_elf_section(dso->elf, ".symtab"))
		hwclock_go_read_symbols(dso);
	hwclock_symbol_table_finish(&dso->symbols);
	add_plt(dso);
	hwclock_symbol_table_finish(&dso->symbols);
	hwclock_symbol_table_trim(&dso->symbols);
}

/* .eh_frame_hdr has a sorted table of the functions, in the one form that linkers write. */
void hwclock_elf_read_frames(struct dso *dso)
{
	struct {
		uint8_t version, pointer_form, count_form, table_form;
		uint32_t frames, count;
	} head;
	GElf_Phdr segment = {};

	for (int i = 0; segment.p_type != PT_GNU_EH_FRAME; i++) {
		if (!gelf_getphdr(dso->elf, i, &segment))
			return;
	}
	if (segment.p_offset > dso->size ||
	    dso->size - segment.p_offset < sizeof(head))
		return;
	memcpy(&head, dso->bytes + segment.p_offset, sizeof(head));
	if (head.version != 1 || head.count_form != DW_EH_PE_udata4 ||
	    head.table_form != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
	    head.count > (dso->size - segment.p_offset - sizeof(head)) / 8)
		return;
	for (size_t i = 0; i < head.count; i++) {
		int32_t distance;

		memcpy(&distance,
		       dso->bytes + segment.p_offset + sizeof(head) + 8 * i,
		       sizeof(distance));
		hwclock_symbol_add(
			&dso->frames,
			(struct symbol){ .start = segment.p_vaddr + distance,
					 .end = segment.p_vaddr + distance });
	}
	hwclock_symbol_table_finish(&dso->frames);
}

bool hwclock_elf_is_mid_function(struct dso *dso, uint64_t address)
{
	Dwarf_Addr bias;
	Dwarf_CFI *cfi =
		gelf_getclass(dso->elf) == ELFCLASS64 ?
			dwfl_module_eh_cfi(hwclock_dso_module(dso), &bias) :
			NULL;
	Dwarf_Frame *frame;
	Dwarf_Op *rule;
	size_t length;
	bool set_up;

	if (!cfi || dwarf_cfi_addrframe(cfi, address - bias, &frame))
		return false;
	set_up = !dwarf_frame_cfa(frame, &rule, &length) && length == 1 &&
		 rule->atom == DW_OP_bregx &&
		 (rule->number != DWARF_RSP ||
		  rule->number2 != sizeof(uint64_t));
	free(frame);
	return set_up;
}
