// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "build-id.h"
#include "base/sysfs.h"

#define MISC_BUILD_ID_SIZE (1 << 15)

struct build_id {
	uint8_t bytes[20];
	uint8_t size;
	uint8_t reserved[3];
};

struct build_id_record {
	struct perf_event_header header;
	int32_t pid;
	struct build_id id;
};

/* What to put in the cache: a file to link, a file to copy, or memory. */
struct original {
	const char *path;
	bool copy;
	const void *image;
	size_t size;
};

static bool find_in_notes(const char *notes, size_t size, struct build_id *id)
{
	Elf64_Nhdr note;

	for (size_t at = 0; at + sizeof(note) <= size;) {
		size_t name = at + sizeof(note), desc;

		memcpy(&note, notes + at, sizeof(note));
		desc = name + ROUND_UP((size_t)note.n_namesz, 4);
		at = desc + ROUND_UP((size_t)note.n_descsz, 4);
		if (at > size || note.n_type != NT_GNU_BUILD_ID ||
		    note.n_namesz != 4 || memcmp(notes + name, "GNU", 4) != 0)
			continue;
		*id = (struct build_id){ .size = sizeof(id->bytes) };
		if (note.n_descsz < id->size)
			id->size = note.n_descsz;
		memcpy(id->bytes, notes + desc, id->size);
		return id->size;
	}
	return false;
}

/* Takes @elf, which may be NULL, and ends it. */
static bool find_in_elf(Elf *elf, struct build_id *id)
{
	GElf_Phdr segment;
	bool found = false;

	for (int i = 0; elf && !found && gelf_getphdr(elf, i, &segment); i++) {
		Elf_Data *data;

		if (segment.p_type != PT_NOTE)
			continue;
		data = elf_getdata_rawchunk(elf, segment.p_offset,
					    segment.p_filesz, ELF_T_BYTE);
		found = data && find_in_notes(data->d_buf, data->d_size, id);
	}
	elf_end(elf);
	return found;
}

static bool find_in_sysfs(const char *name, struct build_id *id)
{
	char path[PATH_MAX], notes[4096];
	ssize_t size;
	int fd;

	snprintf(path, sizeof(path), "%s/%s", hwclock_sysfs_root(), name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	size = read(fd, notes, sizeof(notes));
	close(fd);
	return size > 0 && find_in_notes(notes, size, id);
}

static void add_record(struct build_ids *ids, const char *name, uint16_t mode,
		       const struct build_id *id)
{
	size_t room =
		ROUND_UP(sizeof(struct build_id_record) + strlen(name) + 1, 8);
	struct build_id_record record = {
		.header = { PERFDATA_RECORD_BUILD_ID, mode | MISC_BUILD_ID_SIZE,
			    room },
		.pid = -1,
		.id = *id,
	};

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
	char hex[2 * sizeof(id->bytes) + 1] = "";

	if (dir && *dir)
		snprintf(root, sizeof(root), "%s", dir);
	else if (home && *home)
		snprintf(root, sizeof(root), "%s/.debug", home);
	else
		return false;
	for (size_t i = 0; i < id->size; i++)
		snprintf(hex + 2 * i, 3, "%02x", id->bytes[i]);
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

static bool is_new(struct build_ids *ids, const char *name)
{
	bool *seen = ids->off ? NULL :
				hwclock_map_get(&ids->seen, name, strlen(name),
						sizeof(*seen));

	if (!seen || *seen)
		return false;
	*seen = true;
	elf_version(EV_CURRENT);
	return true;
}

void build_ids_add_file(struct build_ids *ids, const char *path, uint64_t inode)
{
	const struct original original = { .path = path };
	struct build_id id;
	struct stat st;
	int fd;

	/* By now, or in our mount namespace, the name may be another file's. */
	if (path[0] != '/' || !is_new(ids, path) || stat(path, &st) ||
	    !S_ISREG(st.st_mode) || st.st_ino != inode)
		return;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return;
	if (find_in_elf(elf_begin(fd, ELF_C_READ, NULL), &id)) {
		add_record(ids, path, PERF_RECORD_MISC_USER, &id);
		if (!ids->no_cache)
			cache(path, "elf", &id, &original);
	}
	close(fd);
}

void build_ids_add_vdso(struct build_ids *ids)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	struct original original = { .image = header };
	struct build_id id;
	char *copy;

	if (!header || !is_new(ids, "[vdso]"))
		return;
	original.size = header->e_shoff + header->e_shnum * header->e_shentsize;
	/* libelf wants an image that it may write to. */
	copy = malloc(original.size);
	if (!copy)
		return;
	memcpy(copy, header, original.size);
	/* With an ID perf looks only in the cache; without, at its own vdso. */
	if (find_in_elf(elf_memory(copy, original.size), &id) &&
	    !ids->no_cache && cache("[vdso]", "vdso", &id, &original))
		add_record(ids, "[vdso]", PERF_RECORD_MISC_USER, &id);
	free(copy);
}

void build_ids_add_kernel(struct build_ids *ids, bool symbols)
{
	const struct original original = { "/proc/kallsyms", true, NULL, 0 };
	struct build_id id;

	if (ids->off || !find_in_sysfs("kernel/notes", &id))
		return;
	add_record(ids, KERNEL_NAME, PERF_RECORD_MISC_KERNEL, &id);
	if (symbols && !ids->no_cache)
		cache(KERNEL_NAME, "kallsyms", &id, &original);
}

void build_ids_add_module(struct build_ids *ids, const char *module)
{
	struct build_id id;
	char name[256];

	snprintf(name, sizeof(name), "module/%s/notes/.note.gnu.build-id",
		 module);
	if (ids->off || !find_in_sysfs(name, &id))
		return;
	snprintf(name, sizeof(name), "[%s]", module);
	add_record(ids, name, PERF_RECORD_MISC_KERNEL, &id);
}

void build_ids_free(struct build_ids *ids)
{
	hwclock_map_free(&ids->seen);
	free(ids->records.data);
}
