// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/dso.h"

void hwclock_dso_set_problem(struct dso *dso, enum hwclock_problem code,
			     const char *fmt, ...)
{
	char text[HWCLOCK_MESSAGE_MAX];
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(text, sizeof(text), fmt, ap);
	va_end(ap);
	if (dso->problem)
		return;
	dso->problem = strdup(text);
	dso->problem_code = code;
}

int hwclock_open_regular(const char *path)
{
	struct stat st;

	return stat(path, &st) || !S_ISREG(st.st_mode) ?
		       -1 :
		       open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

Elf_Scn *hwclock_elf_section(Elf *elf, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section))) {
		const char *own;

		if (!gelf_getshdr(section, &header) ||
		    header.sh_type == SHT_NOBITS)
			continue;
		own = elf_strptr(elf, names, header.sh_name);
		if (own && !strcmp(own, name))
			break;
	}
	return section;
}

int hwclock_segments_read(struct segments *segments, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type != PT_LOAD)
			continue;
		if (hwclock_grow(&segments->list, &segments->capacity,
				 segments->count + 1, sizeof(*segments->list)))
			return HWCLOCK_ESYS;
		segments->list[segments->count++] =
			(struct segment){ header.p_vaddr, header.p_filesz,
					  header.p_offset };
	}
	return 0;
}

const struct segment *hwclock_segment_at(const struct segments *segments,
					 uint64_t address)
{
	for (size_t i = 0; i < segments->count; i++) {
		if (address - segments->list[i].address <
		    segments->list[i].size)
			return &segments->list[i];
	}
	return NULL;
}

const uint8_t *hwclock_dso_bytes(const struct dso *dso, uint64_t address,
				 uint64_t size)
{
	const struct segment *segment =
		hwclock_segment_at(&dso->segments, address);

	if (!segment || size > segment->size - (address - segment->address))
		return NULL;
	return dso->bytes + segment->offset + (address - segment->address);
}

bool hwclock_segments_address(const struct segments *segments, uint64_t offset,
			      uint64_t *address)
{
	for (size_t i = 0; i < segments->count; i++) {
		const struct segment *segment = &segments->list[i];

		if (offset - segment->offset < segment->size) {
			*address =
				segment->address + (offset - segment->offset);
			return true;
		}
	}
	return false;
}

uint64_t hwclock_elf_first_address(Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type == PT_LOAD)
			return header.p_vaddr & -header.p_align;
	}
	return 0;
}

static bool is_whole(const struct dso *dso)
{
	for (size_t i = 0; i < dso->segments.count; i++) {
		const struct segment *segment = &dso->segments.list[i];

		if (segment->offset > dso->size ||
		    segment->size > dso->size - segment->offset)
			return false;
	}
	return dso->segments.count;
}

Dwfl_Module *hwclock_dso_module(struct dso *dso)
{
	void **user;

	if (dso->dwfl)
		return dso->module;
	dso->dwfl = dwfl_begin(&dso->paths->callbacks);
	if (!dso->dwfl)
		return NULL;
	/* With this start, libdwfl adds nothing to the file's addresses. */
	dso->module = dwfl_report_module(dso->dwfl, dso->path,
					 hwclock_elf_first_address(dso->elf),
					 UINT64_MAX);
	dwfl_report_end(dso->dwfl, NULL, NULL);
	if (dwfl_module_info(dso->module, &user, NULL, NULL, NULL, NULL, NULL,
			     NULL))
		*user = dso;
	return dso->module;
}

/* Takes over @elf, which may be NULL. */
static bool adopt(struct dso *dso, Elf *elf, const char *path,
		  const struct build_id *wanted, struct search_paths *paths)
{
	struct build_id id = hwclock_build_id_of_elf(elf);

	dso->bytes = elf ? (const uint8_t *)elf_rawfile(elf, &dso->size) : NULL;
	if (!dso->bytes || elf_kind(elf) != ELF_K_ELF ||
	    hwclock_segments_read(&dso->segments, elf) || !is_whole(dso)) {
		hwclock_dso_set_problem(dso, HWCLOCK_PROBLEM_DAMAGED_CODE,
					"%s is damaged, or is no ELF program",
					path);
	} else if (wanted->size && !hwclock_build_id_equal(wanted, &id)) {
		hwclock_dso_set_problem(
			dso, HWCLOCK_PROBLEM_OTHER_BUILD,
			"%s is not the file that was recorded, whose build ID is %s",
			path, hwclock_build_id_text(wanted).hex);
	} else {
		dso->path = strdup(path);
	}
	if (!dso->path) {
		elf_end(elf);
		dso->bytes = NULL;
		dso->size = dso->segments.count = 0;
		return false;
	}
	dso->elf = elf;
	dso->paths = paths;
	free(dso->problem);
	dso->problem = NULL;
	return true;
}

Elf *hwclock_elf_map(int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);

	if (elf)
		elf_cntl(elf, ELF_C_FDREAD);
	close(fd);
	return elf;
}

bool hwclock_dso_open_fd(struct dso *dso, int fd, const char *path,
			 const struct build_id *id, struct search_paths *paths)
{
	return fd >= 0 && adopt(dso, hwclock_elf_map(fd), path, id, paths);
}

bool hwclock_dso_open(struct dso *dso, const char *path,
		      const struct build_id *id, struct search_paths *paths)
{
	return hwclock_dso_open_fd(dso, hwclock_open_regular(path), path, id,
				   paths);
}

bool hwclock_dso_open_buffer(struct dso *dso, size_t size, const char *name,
			     const struct build_id *id,
			     struct search_paths *paths)
{
	return adopt(dso, elf_memory(dso->buffer, size), name, id, paths);
}

void hwclock_dso_free(struct dso *dso)
{
	if (dso->dwfl)
		dwfl_end(dso->dwfl);
	elf_end(dso->debug_elf);
	elf_end(dso->elf);
	free(dso->path);
	hwclock_map_free(&dso->by_name);
	hwclock_map_free(&dso->unnamed);
	hwclock_map_free(&dso->lines);
	hwclock_map_free(&dso->rules);
	free(dso->segments.list);
	free(dso->symbols.list);
	free(dso->frames.list);
	free(dso->problem);
	free(dso->buffer);
}
