// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file-identity.h"
#include "symbols/jit-files.h"
#include "symbols/jitdump.h"
#include "symbols/search.h"

#define PERF_MAP_PATH "/tmp/perf-%d.map"

/* The copy that the recorder has kept under @id, or -1. */
static int open_copy(struct jit *jit, const struct build_id *id,
		     const char *kind, const struct search_paths *paths)
{
	struct jit_file_id made;
	char path[PATH_MAX];

	jit->old_size = 0;
	if (!id)
		return -1;
	memcpy(&made, id->bytes, sizeof(made));
	jit->old_size = made.old_size;
	if (!hwclock_cache_path(paths, id, kind, path, sizeof(path)))
		return -1;
	return hwclock_open_regular(path);
}

/* Closes @fd, which may be -1. */
static bool take_file(struct jit *jit, int fd)
{
	struct stat st;
	void *text;

	if (fd < 0)
		return false;
	if (jit->text)
		munmap(jit->text, jit->size);
	jit->size = fstat(fd, &st) ? 0 : st.st_size;
	text = mmap(NULL, jit->size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	jit->text = text == MAP_FAILED ? NULL : text;
	if (!jit->text)
		jit->size = 0;
	return true;
}

/* A later run, or another container, can have left a dump of the same name. */
static int open_dump(const struct mapped_file *file,
		     const struct search_paths *paths)
{
	char path[PLACE_MAX];

	for (int place = 0; place < NR_PLACES; place++) {
		int fd = hwclock_open_at_place(file, place, paths, path);

		if (fd < 0)
			continue;
		if ((place == IN_ROOT && *paths->symfs) ||
		    hwclock_file_is(fd, &file->identity))
			return fd;
		close(fd);
	}
	return -1;
}

static void load_dump(struct jit *jit, const struct mapping *mapping,
		      const struct hwclock_timebase *time,
		      const struct search_paths *paths)
{
	const struct mapped_file *file = mapping->file;

	if (!take_file(jit, open_copy(jit, &file->copy_id, "jitdump", paths)) &&
	    !take_file(jit, open_dump(file, paths))) {
		hwclock_dso_set_problem(&jit->dso, HWCLOCK_PROBLEM_NO_CODE,
					"%s cannot be found or read",
					file->name);
		return;
	}
	jit->dso.name = file->name;
	hwclock_jitdump_read(jit, mapping->from, time);
}

/* Lines are "START SIZE NAME", in hexadecimal. */
static void read_map(struct jit *jit)
{
	char *text = strndup(jit->text ? jit->text : "", jit->size);

	jit->dso.buffer = text;
	jit->untimed = true;
	for (char *rest = text; rest;) {
		char *line = strsep(&rest, "\r\n");
		size_t offset = line - text;
		struct jit_code code = {};

		code.symbol.start = strtoull(line, &line, 16);
		code.symbol.end = code.symbol.start + strtoull(line, &line, 16);
		code.symbol.name = line + strspn(line, " \t");
		if (*code.symbol.name)
			hwclock_jit_add(jit, &code, offset, 0);
	}
}

/* A process that is still there says where its map is. The host may have another of that name. */
static int open_map(int32_t pid, const struct search_paths *paths)
{
	char path[PLACE_MAX];
	int fd = -1;

	snprintf(path, sizeof(path), "/proc/%d/root" PERF_MAP_PATH, pid,
		 hwclock_innermost_pid(pid));
	if (!*paths->symfs)
		fd = hwclock_open_regular(path);
	if (fd >= 0)
		return fd;
	snprintf(path, sizeof(path), "%s" PERF_MAP_PATH, paths->symfs, pid);
	return hwclock_open_regular(path);
}

static void load_map(struct jit *jit, const struct maps *maps, int32_t pid,
		     const struct search_paths *paths)
{
	const struct build_id *id =
		hwclock_maps_id_of(maps, hwclock_name_of_perf_map(pid).text);
	char name[64];

	snprintf(name, sizeof(name), PERF_MAP_PATH, pid);
	if (!take_file(jit, open_copy(jit, id, "perf-map", paths)) &&
	    !take_file(jit, open_map(pid, paths)))
		return;
	jit->dso.path = strdup(name);
	if (jit->dso.path)
		jit->dso.name = jit->dso.path;
	read_map(jit);
}

void hwclock_jit_load(struct jit *jit, const struct maps *maps,
		      const struct address_space *space,
		      const struct hwclock_timebase *time,
		      const struct search_paths *paths)
{
	jit->dso.name = "//anon";
	if (space->jitdump)
		load_dump(jit, space->jitdump, time, paths);
	if (!jit->history.count)
		load_map(jit, maps, space->pid, paths);
	if (!jit->history.count)
		hwclock_dso_set_problem(
			&jit->dso, HWCLOCK_PROBLEM_NO_JIT_SYMBOLS,
			"process %d ran code that is in no file, and left no names in a jitdump or in /tmp/perf-%d.map",
			space->pid, space->pid);
	/* Any code of a child may cover some of its parent's. */
	for (size_t i = 0; space->parent && i < jit->history.count; i++)
		hwclock_moments_add(&jit->history.changes,
				    jit->history.items[i].from);
	hwclock_history_finish(&jit->history);
}
