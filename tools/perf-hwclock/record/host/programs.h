/* SPDX-License-Identifier: GPL-2.0 */
/* The files of programs and libraries. */
#ifndef HWCLOCK_RECORD_PROGRAMS_H
#define HWCLOCK_RECORD_PROGRAMS_H

#include <limits.h>
#include <time.h>

#include "base/file-identity.h"
#include "perfdata/format.h"

/* Find a command as execvp() does. Gives 0 or an errno value. */
int find_program(const char *name, char path[PATH_MAX]);

/* A file that is known to be the one that a process mapped. */
struct mapped_program {
	int fd;
	char path[PATH_MAX + 32]; /* by which it was opened */
	struct build_id id; /* of size 0 if it has none */
	bool is_elf;
};

/*
 * Open the file of @map, which the process knows as @name. By now, or in our
 * mount namespace, that name may be another file's, so the build ID or else
 * the identity must match. The caller closes @program->fd.
 */
bool open_mapped_program(const struct perfdata_mmap2 *map, const char *name,
			 struct mapped_program *program);

/* The build ID that the kernel put in @map, or one of size 0. */
struct build_id build_id_in_map(const struct perfdata_mmap2 *map);
/* Zeros if it has a build ID instead. */
struct file_identity identity_in_map(const struct perfdata_mmap2 *map);

/* A copy of the vdso that @pid has in @map, to be freed. NULL if that of a 32-bit process cannot be read. */
char *read_vdso(int32_t pid, const struct perfdata_mmap2 *map, size_t *size);

/* A file's time in nanoseconds. */
static inline uint64_t wall_time_of(struct timespec time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

#endif /* HWCLOCK_RECORD_PROGRAMS_H */
