/* SPDX-License-Identifier: GPL-2.0 */
/* The programs and libraries in which a function or a static probe may be. */
#ifndef HWCLOCK_RECORD_CODE_FILES_H
#define HWCLOCK_RECORD_CODE_FILES_H

#include <sys/types.h>

#include "symbols/dso.h"

struct code_file {
	char *name; /* as its process knows it, perhaps in a container */
	char *path; /* by which we and the kernel can open it */
	int pid; /* of a process that has it, or 0 */
	int rank; /* files of a lower rank are searched first */
	dev_t device;
	ino_t inode;

	/* While it is open. */
	struct dso dso;
	struct mapped_file mapped;
	struct search_paths paths;
};

/* All zeros is empty. A file is in it once, with the lowest rank that it was added with. */
struct code_files {
	struct code_file *list;
	size_t count, capacity;
};

/* Add @name as the process @pid sees it, or with 0 as we do, if it exists. */
int code_files_add(struct code_files *files, const char *name, int pid,
		   int rank);
/* These add a program with @rank, and its libraries with the next. */
int code_files_add_process(struct code_files *files, int pid, int rank);
int code_files_add_command(struct code_files *files, const char *command,
			   int rank);
void code_files_free(struct code_files *files);

/* Read its symbols, and its debug file's. @file must not move until it is closed. */
int code_file_open(struct code_file *file);
void code_file_close(struct code_file *file);

/* Where the byte at @address is in the open @file, or 0 if it is not there. */
uint64_t code_file_offset(const struct code_file *file, uint64_t address);

struct code_range {
	uint64_t start, size;
};

/* The function that has @address, even if it is stripped. Of size 0 if there is none. */
struct code_range function_around(struct dso *dso, uint64_t address);

#endif /* HWCLOCK_RECORD_CODE_FILES_H */
