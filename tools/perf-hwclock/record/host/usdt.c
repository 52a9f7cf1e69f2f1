// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "usdt.h"

#define NT_STAPSDT 3

/* How a note starts. The provider, the name and the arguments follow as strings. */
struct usdt_note {
	uint64_t address, base, semaphore;
};

static bool parse_note(const struct code_file *file, const char *bytes,
		       size_t size, struct usdt_site *site)
{
	Elf_Scn *base = hwclock_elf_section(file->dso.elf, ".stapsdt.base");
	struct usdt_note note;
	uint64_t moved = 0;
	GElf_Shdr header;

	if (size <= sizeof(note) || bytes[size - 1])
		return false;
	memcpy(&note, bytes, sizeof(note));
	site->provider = bytes + sizeof(note);
	site->name = strchr(site->provider, '\0') + 1;
	/* Tools that move a file's addresses leave the notes as they were. */
	if (gelf_getshdr(base, &header))
		moved = header.sh_addr - note.base;
	site->offset = code_file_offset(file, note.address + moved);
	site->semaphore =
		note.semaphore ?
			code_file_offset(file, note.semaphore + moved) :
			0;
	return site->offset && site->name < bytes + size;
}

bool usdt_next(const struct code_file *file, size_t *position,
	       struct usdt_site *site)
{
	Elf *elf = file->dso.elf;
	Elf_Data *notes =
		elf_getdata(hwclock_elf_section(elf, ".note.stapsdt"), NULL);
	size_t owner, description;
	GElf_Nhdr header;

	if (gelf_getclass(elf) != ELFCLASS64)
		return false;
	while ((*position = gelf_getnote(notes, *position, &header, &owner,
					 &description))) {
		if (header.n_type == NT_STAPSDT &&
		    parse_note(file, (char *)notes->d_buf + description,
			       header.n_descsz, site))
			return true;
	}
	return false;
}
