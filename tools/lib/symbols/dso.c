// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/dso.h"

#define DELETED " (deleted)"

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

bool hwclock_cache_path(const struct search_paths *paths,
			const struct build_id *id, const char *kind, char *path,
			size_t size)
{
	struct build_id_text text = hwclock_build_id_text(id);

	if (!paths->cache || id->size < 2)
		return false;
	snprintf(path, size, "%s/.build-id/%.2s/%s/%s", paths->cache, text.hex,
		 text.hex + 2, kind);
	return true;
}

/* The file is open already, so that libdwfl need not hold a descriptor for each. */
static int give_elf(Dwfl_Module *module __maybe_unused, void **user,
		    const char *name __maybe_unused,
		    Dwarf_Addr base __maybe_unused, char **path, Elf **elf)
{
	struct dso *dso = *user;

	*path = strdup(dso->path);
	*elf = dso->elf;
	return -1;
}

static int find_debug_file(Dwfl_Module *module, void **user, const char *name,
			   Dwarf_Addr base, const char *path, const char *link,
			   GElf_Word crc, char **found)
{
	struct dso *dso = *user;
	Dwarf_Addr bias;
	int fd = dwfl_standard_find_debuginfo(module, user, name, base, path,
					      link, crc, found);

	/* Once it has the debug file, libdwfl asks in the same way for what that refers to. */
	dwfl_module_info(module, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
	if (fd < 0 && dso->cached_debug && bias == (Dwarf_Addr)-1)
		fd = hwclock_open_regular(dso->cached_debug);
	return fd;
}

int hwclock_search_paths_init(struct search_paths *paths)
{
	elf_version(EV_CURRENT);
	paths->callbacks = (Dwfl_Callbacks){
		.find_elf = give_elf,
		.find_debuginfo = find_debug_file,
		.section_address = dwfl_offline_section_address,
		.debuginfo_path = &paths->debug_path,
	};
	if (asprintf(&paths->debug_path, ":.debug:%s/usr/lib/debug",
		     paths->symfs) >= 0)
		return 0;
	paths->debug_path = NULL;
	return hwclock_fail_errno("cannot allocate a path");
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

bool hwclock_dso_address(const struct dso *dso, uint64_t offset,
			 uint64_t *address)
{
	for (size_t i = 0; i < dso->segments.count; i++) {
		const struct segment *segment = &dso->segments.list[i];

		if (offset - segment->offset < segment->size) {
			*address =
				segment->address + (offset - segment->offset);
			return true;
		}
	}
	return false;
}

/* Where libdwfl takes the file to start, so that it adds nothing to its addresses. */
static uint64_t first_address(Elf *elf)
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

static bool attach(struct dso *dso, Elf *elf, const char *path,
		   struct search_paths *paths)
{
	Dwarf_Addr bias;
	void **user;

	dso->path = strdup(path);
	dso->dwfl = dso->path ? dwfl_begin(&paths->callbacks) : NULL;
	dso->module = dso->dwfl ? dwfl_report_module(dso->dwfl, path,
						     first_address(elf),
						     UINT64_MAX) :
				  NULL;
	if (!dso->module) {
		elf_end(elf);
		return false;
	}
	dwfl_report_end(dso->dwfl, NULL, NULL);
	dwfl_module_info(dso->module, &user, NULL, NULL, NULL, NULL, NULL,
			 NULL);
	*user = dso;
	dso->elf = elf;
	return dwfl_module_getelf(dso->module, &bias);
}

static void detach(struct dso *dso)
{
	dwfl_end(dso->dwfl);
	free(dso->path);
	dso->dwfl = NULL;
	dso->module = NULL;
	dso->elf = NULL;
	dso->path = NULL;
	dso->bytes = NULL;
	dso->size = dso->segments.count = 0;
}

/* Takes over @elf, which may be NULL. */
static bool adopt(struct dso *dso, Elf *elf, const char *path,
		  const struct build_id *wanted, struct search_paths *paths)
{
	struct build_id id = hwclock_build_id_of_elf(elf);
	char debug[PATH_MAX];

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
	} else if (attach(dso, elf, path, paths)) {
		if (hwclock_cache_path(paths, &id, "debug", debug,
				       sizeof(debug)))
			dso->cached_debug = strdup(debug);
		free(dso->problem);
		dso->problem = NULL;
		return true;
	} else {
		elf = NULL;
	}
	elf_end(elf);
	detach(dso);
	return false;
}

bool hwclock_dso_open(struct dso *dso, const char *path,
		      const struct build_id *id, struct search_paths *paths)
{
	int fd = hwclock_open_regular(path);
	Elf *elf;

	if (fd < 0)
		return false;
	elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (elf)
		elf_cntl(elf, ELF_C_FDREAD);
	close(fd);
	return adopt(dso, elf, path, id, paths);
}

static bool open_own_vdso(struct dso *dso, const struct mapped_file *file,
			  struct search_paths *paths)
{
	size_t size;

	if (!file->id.size && !paths->same_release)
		return false;
	dso->buffer = hwclock_vdso_copy(&size);
	return dso->buffer && adopt(dso, elf_memory(dso->buffer, size),
				    "this kernel's [vdso]", &file->id, paths);
}

static bool open_by_name(struct dso *dso, const struct mapped_file *file,
			 struct search_paths *paths)
{
	const char *deleted = strstr(file->name, DELETED);
	int length = deleted ? deleted - file->name : PATH_MAX;
	char path[2 * PATH_MAX];

	/* Another file has the name of one that was deleted, unless the ID says otherwise. */
	if (file->name[0] != '/' || (deleted && !file->id.size))
		return false;
	snprintf(path, sizeof(path), "%s%.*s", paths->symfs, length,
		 file->name);
	if (hwclock_dso_open(dso, path, &file->id, paths))
		return true;
	/* A container's file, if the process is still there. */
	snprintf(path, sizeof(path), "/proc/%d/root%.*s", file->pid, length,
		 file->name);
	return file->id.size && hwclock_dso_open(dso, path, &file->id, paths);
}

void hwclock_dso_find(struct dso *dso, const struct mapped_file *file,
		      struct search_paths *paths)
{
	bool vdso = !strcmp(file->name, "[vdso]");
	char path[PATH_MAX];

	if (open_by_name(dso, file, paths) ||
	    (hwclock_cache_path(paths, &file->id, vdso ? "vdso" : "elf", path,
				sizeof(path)) &&
	     hwclock_dso_open(dso, path, &file->id, paths)) ||
	    (vdso && open_own_vdso(dso, file, paths)))
		return;
	hwclock_dso_set_problem(dso, HWCLOCK_PROBLEM_NO_CODE,
				"%s%s cannot be found or read%s%s",
				file->name[0] == '/' ? paths->symfs : "",
				file->name,
				file->id.size ? "; its build ID is " : "",
				hwclock_build_id_text(&file->id).hex);
}

void hwclock_dso_free(struct dso *dso)
{
	detach(dso);
	hwclock_map_free(&dso->by_name);
	hwclock_map_free(&dso->unnamed);
	hwclock_map_free(&dso->lines);
	hwclock_map_free(&dso->rules);
	free(dso->segments.list);
	free(dso->symbols.list);
	free(dso->frames.list);
	free(dso->cached_debug);
	free(dso->problem);
	free(dso->buffer);
}
