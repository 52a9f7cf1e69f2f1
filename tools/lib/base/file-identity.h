/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * How a file with no build ID is recognised.
 *
 * The recorder makes up an ID for such a file, and keeps a copy under that ID in the
 * build-ID cache. The ID goes into the recording's table of build IDs under one of the
 * names below. It cannot go under the file's path, for perf would then refuse the file.
 */
#ifndef HWCLOCK_BASE_FILE_IDENTITY_H
#define HWCLOCK_BASE_FILE_IDENTITY_H

#include "base/build-id.h"

/* As in an MMAP2 record. Zeros are unknown. */
struct file_identity {
	uint32_t major, minor;
	uint64_t inode, generation;
};

/* Whether @fd is that file, although its contents may have changed. */
bool hwclock_file_is(int fd, const struct file_identity *identity);

/* The made-up ID of a program: its device, inode, size and time of change. None on failure. */
struct build_id hwclock_file_stamp(int fd);

/* The made-up ID of a jitdump or a perf map, which grow while they are recorded. */
struct jit_file_id {
	uint64_t old_size; /* so many bytes were written before the recording began */
	uint8_t random[12];
} __attribute__((packed));

/* For what is known to be none of the files that can be found. */
#define NO_FILE_ID ((struct build_id){ .size = 1 })

struct id_name {
	char text[96];
};

/* For the file's real build ID, where its MMAP2 record lacks that. */
struct id_name hwclock_name_of_build_id(const struct file_identity *identity);
/* For the made-up ID of a program or a jitdump, and of a process's perf map. */
struct id_name hwclock_name_of_copy(const struct file_identity *identity);
struct id_name hwclock_name_of_perf_map(int32_t pid);

/* The ID that a process has in its own PID namespace, or @pid if it has gone. */
int32_t hwclock_innermost_pid(int32_t pid);

#endif /* HWCLOCK_BASE_FILE_IDENTITY_H */
