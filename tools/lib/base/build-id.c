// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/build-id.h"
#include "base/sysfs.h"

struct build_id hwclock_build_id(const void *bytes, size_t size)
{
	struct build_id id = { .size = min_u64(size, sizeof(id.bytes)) };

	memcpy(id.bytes, bytes, id.size);
	return id;
}

static struct build_id find_in_notes(const char *notes, size_t size)
{
	struct build_id id = {};
	Elf64_Nhdr note;

	for (size_t at = 0; !id.size && at + sizeof(note) <= size;) {
		size_t name = at + sizeof(note), desc;

		memcpy(&note, notes + at, sizeof(note));
		desc = name + ROUND_UP((size_t)note.n_namesz, 4);
		at = desc + ROUND_UP((size_t)note.n_descsz, 4);
		if (at > size || note.n_type != NT_GNU_BUILD_ID ||
		    note.n_namesz != 4 || memcmp(notes + name, "GNU", 4) != 0)
			continue;
		id = hwclock_build_id(notes + desc, note.n_descsz);
	}
	return id;
}

static struct build_id find_in_file(Elf *elf, uint64_t offset, uint64_t size)
{
	Elf_Data *data = elf_getdata_rawchunk(elf, offset, size, ELF_T_BYTE);

	if (!data)
		return (struct build_id){};
	return find_in_notes(data->d_buf, data->d_size);
}

struct build_id hwclock_build_id_of_elf(Elf *elf)
{
	struct build_id id = {};
	Elf_Scn *section = NULL;
	GElf_Phdr segment;
	GElf_Shdr header;

	for (int i = 0; !id.size && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_NOTE)
			id = find_in_file(elf, segment.p_offset,
					  segment.p_filesz);
	}
	/* No segment has the note in the files of dwz, of "perf inject --jit" and of Go's linker. */
	while (!id.size && (section = elf_nextscn(elf, section))) {
		if (gelf_getshdr(section, &header) &&
		    header.sh_type == SHT_NOTE)
			id = find_in_file(elf, header.sh_offset,
					  header.sh_size);
	}
	return id;
}

struct build_id hwclock_build_id_of_kernel(const char *module)
{
	char path[PATH_MAX], notes[4096];
	ssize_t size;
	int fd;

	if (module)
		snprintf(path, sizeof(path),
			 "%s/module/%s/notes/.note.gnu.build-id",
			 hwclock_sysfs_root(), module);
	else
		snprintf(path, sizeof(path), "%s/kernel/notes",
			 hwclock_sysfs_root());
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return (struct build_id){};
	size = read(fd, notes, sizeof(notes));
	close(fd);
	return find_in_notes(notes, size > 0 ? size : 0);
}

bool hwclock_build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->size && b->size &&
	       !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

struct build_id_text hwclock_build_id_text(const struct build_id *id)
{
	struct build_id_text text = { "" };

	for (size_t i = 0; i < id->size; i++)
		snprintf(text.hex + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}

char *hwclock_vdso_copy(size_t *size)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	char *copy;

	if (!header)
		return NULL;
	*size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	copy = malloc(*size);
	return copy ? memcpy(copy, header, *size) : NULL;
}
