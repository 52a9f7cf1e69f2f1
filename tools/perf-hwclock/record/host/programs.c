// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "programs.h"
#include "machine/maps.h"
#include "symbols/dso.h"

static int why_not_runnable(const char *path)
{
	struct stat st;

	if (stat(path, &st) || access(path, X_OK))
		return errno;
	return S_ISDIR(st.st_mode) ? EISDIR : 0;
}

int find_program(const char *name, char path[PATH_MAX])
{
	const char *dirs = getenv("PATH");
	int worst = ENOENT;

	snprintf(path, PATH_MAX, "%s", name);
	if (strchr(name, '/') || !*name)
		return why_not_runnable(name);
	for (dirs = dirs ? dirs : "/bin:/usr/bin";; dirs++) {
		int len = strcspn(dirs, ":"), err;

		snprintf(path, PATH_MAX, "%.*s%s%s", len, dirs, len ? "/" : "",
			 name);
		err = why_not_runnable(path);
		if (!err)
			return 0;
		if (!access(path, F_OK))
			worst = err;
		dirs += len;
		if (!*dirs)
			return worst;
	}
}

struct build_id build_id_in_map(const struct perfdata_mmap2 *map)
{
	struct build_id id = {};

	if (map->header.misc & PERFDATA_MISC_MMAP_BUILD_ID) {
		id.size = min_u64(map->build_id.size, sizeof(id.bytes));
		memcpy(id.bytes, map->build_id.bytes, id.size);
	}
	return id;
}

struct file_identity identity_in_map(const struct perfdata_mmap2 *map)
{
	if (map->header.misc & PERFDATA_MISC_MMAP_BUILD_ID)
		return (struct file_identity){};
	return (struct file_identity){ map->file.major, map->file.minor,
				       map->file.inode, map->file.generation };
}

char *read_vdso(int32_t pid, const struct perfdata_mmap2 *map, size_t *size)
{
	char path[64], *image;
	int fd;

	if (!is_vdso32(map->name, map->start))
		return hwclock_vdso_copy(size);
	snprintf(path, sizeof(path), "/proc/%d/mem", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	*size = map->size;
	image = malloc(*size);
	if (image && pread(fd, image, *size, map->start) != (ssize_t)*size) {
		free(image);
		image = NULL;
	}
	close(fd);
	return image;
}

/* Open @program->path, if that is the file in @map. */
static bool try_path(const struct perfdata_mmap2 *map,
		     struct mapped_program *program)
{
	struct build_id wanted = build_id_in_map(map);
	struct file_identity identity = identity_in_map(map);
	Elf *elf;

	program->fd = hwclock_open_regular(program->path);
	if (program->fd < 0)
		return false;
	elf = elf_begin(program->fd, ELF_C_READ, NULL);
	program->id = hwclock_build_id_of_elf(elf);
	program->is_elf = elf_kind(elf) == ELF_K_ELF;
	elf_end(elf);
	if (wanted.size ? hwclock_build_id_equal(&wanted, &program->id) :
			  hwclock_file_is(program->fd, &identity))
		return true;
	close(program->fd);
	return false;
}

bool open_mapped_program(const struct perfdata_mmap2 *map, const char *name,
			 struct mapped_program *program)
{
	const size_t room = sizeof(program->path);
	char *path = program->path;

	/* Memory without a file has a name like "[heap]" or "//anon". */
	if (name[0] != '/' || name[1] == '/')
		return false;
	elf_version(EV_CURRENT);
	snprintf(path, room, "/proc/%d/root%s", map->pid, name);
	if (try_path(map, program))
		return true;
	snprintf(path, room, "/proc/%d/exe", map->pid);
	if (try_path(map, program))
		return true;
	snprintf(path, room, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
		 map->pid, map->start, map->start + map->size);
	if (try_path(map, program))
		return true;
	/* The process has gone. */
	snprintf(path, room, "%s", name);
	return try_path(map, program);
}
