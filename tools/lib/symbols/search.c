// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/debug-file.h"
#include "symbols/debuginfod.h"
#include "symbols/search.h"

#define DELETED " (deleted)"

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
	/* One more reference, for libdwfl to drop. */
	*elf = elf_begin(-1, ELF_C_READ, dso->elf);
	return -1;
}

static int find_in_root(const char *root, const char *from,
			const struct debug_link *link, char **found)
{
	char inside[PATH_MAX];
	int fd = hwclock_debug_file_find(root, from, link, inside);

	if (fd >= 0 && asprintf(found, "%s%s", root, inside) < 0)
		*found = NULL;
	return fd;
}

/* @from is the path of the file that has the @link, as it was opened. */
static int find_locally(const struct dso *dso, const char *from,
			const struct debug_link *link, char **found)
{
	const char *recorded = dso->file ? dso->file->name : from;
	char path[PATH_MAX];
	int fd = find_in_root(dso->paths->symfs, recorded, link, found);

	if (fd < 0 && (*dso->paths->symfs || strcmp(from, recorded) != 0))
		fd = find_in_root("", from, link, found);
	if (fd < 0 && hwclock_cache_path(dso->paths, &link->id, "debug", path,
					 sizeof(path)))
		fd = hwclock_debug_file_open(path, &link->id);
	if (fd < 0 && dso->file) {
		snprintf(path, sizeof(path), "/proc/%d/root", dso->file->pid);
		fd = find_in_root(path, recorded, link, found);
	}
	return fd;
}

static int find_by_link(const struct dso *dso, const char *from,
			const struct debug_link *link, char **found)
{
	int fd = find_locally(dso, from, link, found);

	/* "perf inject --jit" writes thousands of these, and no server has any. */
	if (fd >= 0 || !fnmatch("*/jitted-*.so", dso->path, 0))
		return fd;
	*found = hwclock_debuginfod_get(dso->paths->servers,
					DOWNLOAD_DEBUG_FILE, &link->id,
					dso->file ? dso->file->name : from);
	return *found ? hwclock_debug_file_open(*found, &link->id) : -1;
}

/* By the build ID in @link. A search can mean a wait for a server, so a vain one is not repeated. */
static int find_own_debug_file(struct dso *dso, const struct debug_link *link,
			       char **found)
{
	int fd = -1;

	if (!dso->has_no_debug_file)
		fd = find_by_link(dso, dso->path, link, found);
	dso->has_no_debug_file = fd < 0;
	return fd;
}

Elf *hwclock_dso_debug_elf(struct dso *dso)
{
	struct debug_link link = hwclock_debug_link(dso->elf);
	char *found = NULL;
	int fd;

	if (dso->debug_elf || !link.id.size)
		return dso->debug_elf;
	fd = find_own_debug_file(dso, &link, &found);
	free(found);
	if (fd >= 0)
		dso->debug_elf = hwclock_elf_map(fd);
	return dso->debug_elf;
}

static int find_debug_file(Dwfl_Module *module, void **user, const char *name,
			   Dwarf_Addr base, const char *path,
			   const char *link_name, GElf_Word crc, char **found)
{
	struct dso *dso = *user;
	struct debug_link link;
	Dwarf_Addr bias;
	int fd;

	/* Once it has the DWARF, libdwfl asks in the same way for what that refers to. */
	dwfl_module_info(module, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
	if (bias == (Dwarf_Addr)-1) {
		link = hwclock_debug_link(dso->elf);
		if (link.id.size)
			return find_own_debug_file(dso, &link, found);
	} else {
		link = hwclock_debug_alt_link(
			dwarf_getelf(dwfl_module_getdwarf(module, &bias)));
		if (link.id.size)
			return find_by_link(dso, path ?: dso->path, &link,
					    found);
	}
	if (!link_name)
		return -1;
	/*
	 * Only the link's checksum can tell, and libdwfl verifies that. Beside the recorder's
	 * copy of a program, its debug file is named "debug".
	 */
	fd = dwfl_standard_find_debuginfo(module, user, name, base, path,
					  "debug", crc, found);
	if (fd >= 0)
		return fd;
	return dwfl_standard_find_debuginfo(module, user, name, base, path,
					    link_name, crc, found);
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

static bool open_own_vdso(struct dso *dso, const struct mapped_file *file,
			  struct search_paths *paths)
{
	size_t size;

	if (strcmp(file->name, VDSO_NAME) != 0 ||
	    (!file->id.size && !paths->same_kernel))
		return false;
	dso->buffer = hwclock_vdso_copy(&size);
	return dso->buffer &&
	       hwclock_dso_open_buffer(dso, size, "this kernel's [vdso]",
				       &file->id, paths);
}

int hwclock_open_at_place(const struct mapped_file *file, enum place place,
			  const struct search_paths *paths,
			  char path[PLACE_MAX])
{
	const char *deleted = strstr(file->name, DELETED);
	int length = deleted ? deleted - file->name : PATH_MAX;

	if (file->name[0] != '/')
		return -1;
	if (place == IN_ROOT)
		snprintf(path, PLACE_MAX, "%s%.*s", paths->symfs, length,
			 file->name);
	else
		snprintf(path, PLACE_MAX, "/proc/%d/root%.*s", file->pid,
			 length, file->name);
	return hwclock_open_regular(path);
}

static bool is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec :
				      a.tv_nsec > b.tv_nsec;
}

static bool has_build_id(int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	bool has = hwclock_build_id_of_elf(elf).size;

	elf_end(elf);
	return has;
}

/* For a @file that has no build ID in the recording. */
static bool is_unchanged(int fd, const struct mapped_file *file,
			 const struct search_paths *paths)
{
	struct build_id stamp = hwclock_file_stamp(fd);
	struct stat st;

	if (file->copy_id.size)
		return hwclock_build_id_equal(&file->copy_id, &stamp);
	if (!hwclock_file_is(fd, &file->identity) || fstat(fd, &st) ||
	    is_later(st.st_mtim, paths->recorded_by))
		return false;
	/*
	 * "cp -p" shows only in the time of the inode's last change. But perf changes that too,
	 * whenever it links a file that has a build ID into its cache.
	 */
	return !is_later(st.st_ctim, paths->recorded_by) || has_build_id(fd);
}

static bool open_by_name(struct dso *dso, const struct mapped_file *file,
			 enum place place, struct search_paths *paths)
{
	/* The user vouches for the files under a symfs, where a build ID cannot. */
	bool trusted = place == IN_ROOT && *paths->symfs &&
		       !strstr(file->name, DELETED);
	char path[PLACE_MAX];
	int fd = hwclock_open_at_place(file, place, paths, path);

	if (fd < 0)
		return false;
	if (file->id.size || trusted || is_unchanged(fd, file, paths))
		return hwclock_dso_open_fd(dso, fd, path, &file->id, paths);
	hwclock_dso_set_problem(
		dso, HWCLOCK_PROBLEM_DAMAGED_CODE,
		"%s has no build ID in the recording, and may not be the file that ran",
		path);
	close(fd);
	return false;
}

/* The copy that the recorder has kept of a file with no build ID. */
static bool open_copy(struct dso *dso, const struct mapped_file *file,
		      struct search_paths *paths)
{
	char path[PATH_MAX];

	return hwclock_cache_path(paths, &file->copy_id, "elf", path,
				  sizeof(path)) &&
	       hwclock_dso_open(dso, path, &file->id, paths);
}

static bool open_cached(struct dso *dso, const struct mapped_file *file,
			struct search_paths *paths)
{
	char path[PATH_MAX];

	return hwclock_cache_path(paths, &file->id,
				  file->name[0] == '[' ? "vdso" : "elf", path,
				  sizeof(path)) &&
	       hwclock_dso_open(dso, path, &file->id, paths);
}

static bool open_downloaded(struct dso *dso, const struct mapped_file *file,
			    struct search_paths *paths)
{
	char *path = hwclock_debuginfod_get(paths->servers, DOWNLOAD_PROGRAM,
					    &file->id, file->name);
	bool opened = path && hwclock_dso_open(dso, path, &file->id, paths);

	free(path);
	return opened;
}

void hwclock_dso_find(struct dso *dso, const struct mapped_file *file,
		      struct search_paths *paths)
{
	dso->file = file;
	if (open_copy(dso, file, paths) ||
	    open_by_name(dso, file, IN_ROOT, paths) ||
	    open_by_name(dso, file, IN_PROCESS, paths) ||
	    open_cached(dso, file, paths) || open_own_vdso(dso, file, paths) ||
	    open_downloaded(dso, file, paths))
		return;
	hwclock_dso_set_problem(dso, HWCLOCK_PROBLEM_NO_CODE,
				"%s%s cannot be found or read%s%s",
				file->name[0] == '/' ? paths->symfs : "",
				file->name,
				file->id.size ? "; its build ID is " : "",
				hwclock_build_id_text(&file->id).hex);
}
