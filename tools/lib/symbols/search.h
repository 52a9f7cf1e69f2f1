/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Finding the very file that a process had mapped, and its debug files. */
#ifndef HWCLOCK_SYMBOLS_SEARCH_H
#define HWCLOCK_SYMBOLS_SEARCH_H

#include <limits.h>

#include "symbols/dso.h"

/* Set paths->symfs first. Afterwards paths->debug_path is to be freed. */
int hwclock_search_paths_init(struct search_paths *paths);

/* Open the right @file for the zeroed @dso, or else set its problem. */
void hwclock_dso_find(struct dso *dso, const struct mapped_file *file,
		      struct search_paths *paths);

/* The debug file that has the build ID of @dso, or NULL. It lasts as long as @dso. */
Elf *hwclock_dso_debug_elf(struct dso *dso);

/* Where a file's recorded path is tried. */
enum place {
	IN_ROOT, /* ours, or the symfs */
	IN_PROCESS, /* the root of a process that had the file, if that is still there */
	NR_PLACES
};

#define PLACE_MAX (2 * PATH_MAX)

/* Open whichever file has the path of @file there. Gives a descriptor and its @path, or -1. */
int hwclock_open_at_place(const struct mapped_file *file, enum place place,
			  const struct search_paths *paths,
			  char path[PLACE_MAX]);

/* The path of a file of this @kind in perf's cache. False without a cache or an ID. */
bool hwclock_cache_path(const struct search_paths *paths,
			const struct build_id *id, const char *kind, char *path,
			size_t size);

#endif /* HWCLOCK_SYMBOLS_SEARCH_H */
