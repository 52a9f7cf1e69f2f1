// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "build-id.h"
#include "../host/programs.h"

/* What to put in the cache: a file to link, a file to copy, or memory. */
struct original {
	const char *path;
	bool copy;
	const void *image;
	size_t size;
};

static void add_record(struct build_ids *ids, const char *name, uint16_t mode,
		       const struct build_id *id)
{
	size_t room = ROUND_UP(
		sizeof(struct perfdata_build_id) + strlen(name) + 1, 8);
	struct perfdata_build_id record = {
		.header = { PERFDATA_RECORD_BUILD_ID,
			    mode | PERFDATA_MISC_BUILD_ID_SIZE, room },
		.pid = -1,
		.size = id->size,
	};

	memcpy(record.bytes, id->bytes, sizeof(record.bytes));
	hwclock_bytes_add(&ids->records, &record, sizeof(record));
	hwclock_bytes_add(&ids->records, name, strlen(name));
	hwclock_bytes_add(&ids->records, NULL,
			  room - sizeof(record) - strlen(name));
}

/* Make the directories that lead to @path. */
static void make_parents(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
}

static bool fill(FILE *to, const struct original *original)
{
	char block[1 << 16];
	FILE *from;
	size_t size;

	if (original->image)
		return fwrite(original->image, original->size, 1, to);
	from = fopen(original->path, "re");
	if (!from)
		return false;
	while ((size = fread(block, 1, sizeof(block), from)))
		fwrite(block, 1, size, to);
	fclose(from);
	return !ferror(to);
}

/* Whole or not at all, since another recorder may want the same entry. */
static bool store(const char *path, const struct original *original)
{
	char temporary[PATH_MAX + 8];
	FILE *file;
	bool ok;
	int fd;

	if (original->path && !original->copy)
		return !link(original->path, path) || errno == EEXIST;
	snprintf(temporary, sizeof(temporary), "%s.XXXXXX", path);
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return false;
	file = fdopen(fd, "w");
	ok = file && fill(file, original);
	ok &= !(file ? fclose(file) : close(fd));
	if (ok && !rename(temporary, path))
		return true;
	unlink(temporary);
	return false;
}

/* perf keeps CACHE/NAME/ID/KIND, and finds it by CACHE/.build-id/I/D. */
static bool cache(const char *name, const char *kind, const struct build_id *id,
		  const struct original *original)
{
	const char *dir = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	char root[PATH_MAX / 4], entry[PATH_MAX / 2], path[PATH_MAX];
	struct build_id_text text = hwclock_build_id_text(id);
	const char *hex = text.hex;

	if (dir && *dir)
		snprintf(root, sizeof(root), "%s", dir);
	else if (home && *home)
		snprintf(root, sizeof(root), "%s/.debug", home);
	else
		return false;
	snprintf(path, sizeof(path), "%s/.build-id/%.2s/%s/%s", root, hex,
		 hex + 2, kind);
	if (!access(path, R_OK))
		return true;

	snprintf(entry, sizeof(entry), "../../%s/%s", name + (*name == '/'),
		 hex);
	snprintf(path, sizeof(path), "%s/%s/%s", root, entry + strlen("../../"),
		 kind);
	make_parents(path);
	if (!store(path, original)) {
		*strrchr(path, '/') = '\0';
		rmdir(path);
		return false;
	}
	snprintf(path, sizeof(path), "%s/.build-id/%.2s/%s", root, hex,
		 hex + 2);
	make_parents(path);
	unlink(path);
	return !symlink(entry, path) || errno == EEXIST;
}

static void find_file(struct build_ids *ids, const struct perfdata_mmap2 *map,
		      const char *name, struct build_id *id)
{
	struct mapped_program program;

	*id = build_id_in_map(map);
	if (!open_mapped_program(map, name, &program))
		return;
	*id = program.id;
	if (id->size && !ids->no_cache)
		cache(name, "elf", id,
		      &(struct original){ .path = program.path,
					  .copy = strcmp(program.path, name) !=
						  0 });
	close(program.fd);
}

void build_ids_add_map(struct build_ids *ids, const struct perfdata_mmap2 *map,
		       const char *path)
{
	size_t known = ids->seen.count, size = strnlen(path, PATH_MAX);
	char key[sizeof(map->file) + PATH_MAX];
	struct build_id *id;

	if (ids->off || path[0] != '/' || path[1] == '/')
		return;
	memcpy(mempcpy(key, &map->file, sizeof(map->file)), path, size);
	id = hwclock_map_get(&ids->seen, key, sizeof(map->file) + size,
			     sizeof(*id));
	if (!id || ids->seen.count == known)
		return;
	find_file(ids, map, path, id);
	if (id->size)
		add_record(ids, path, PERF_RECORD_MISC_USER, id);
}

void build_ids_add_vdso(struct build_ids *ids)
{
	struct original original = {};
	char *copy = ids->off || ids->no_cache ?
			     NULL :
			     hwclock_vdso_copy(&original.size);
	struct build_id id;
	Elf *elf;

	if (!copy)
		return;
	elf_version(EV_CURRENT);
	original.image = copy;
	elf = elf_memory(copy, original.size);
	id = hwclock_build_id_of_elf(elf);
	elf_end(elf);
	/* With an ID perf looks only in the cache; without, at its own vdso. */
	if (id.size && cache("[vdso]", "vdso", &id, &original))
		add_record(ids, "[vdso]", PERF_RECORD_MISC_USER, &id);
	free(copy);
}

void build_ids_add_kernel(struct build_ids *ids, bool symbols)
{
	const struct original original = { "/proc/kallsyms", true, NULL, 0 };
	struct build_id id = hwclock_build_id_of_kernel(NULL);

	if (ids->off || !id.size)
		return;
	add_record(ids, KERNEL_NAME, PERF_RECORD_MISC_KERNEL, &id);
	if (symbols && !ids->no_cache)
		cache(KERNEL_NAME, "kallsyms", &id, &original);
}

void build_ids_add_module(struct build_ids *ids, const char *module)
{
	struct build_id id = hwclock_build_id_of_kernel(module);
	char name[256];

	snprintf(name, sizeof(name), "[%s]", module);
	if (!ids->off && id.size)
		add_record(ids, name, PERF_RECORD_MISC_KERNEL, &id);
}

void build_ids_free(struct build_ids *ids)
{
	hwclock_map_free(&ids->seen);
	free(ids->records.data);
}
