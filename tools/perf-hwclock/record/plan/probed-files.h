/* SPDX-License-Identifier: GPL-2.0 */
/* Which of the recorded programs and libraries have the name that is to be probed. */
#ifndef HWCLOCK_RECORD_PROBED_FILES_H
#define HWCLOCK_RECORD_PROBED_FILES_H

#include "../host/code-files.h"
#include "../host/name-list.h"
#include "options.h"

struct file_search {
	const char *kind,
		*name; /* for messages, such as "function" and "main" */
	const char *file; /* that the user gave after '@', or NULL */
	/*
	 * Add the probes of the open @file and give 1, or give 0 after offering its
	 * names to @search->nearest, or fail.
	 */
	int (*probe)(struct file_search *search, struct code_file *file);
	struct name_list nearest;
};

/*
 * Programs are searched before libraries. Copies of one file, as containers have,
 * are all probed. It fails if no file has the name, or if different ones do.
 */
int search_files(struct file_search *search,
		 const struct record_options *options);

#endif /* HWCLOCK_RECORD_PROBED_FILES_H */
