/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Finding the very file that a process had mapped, and its debug files. */
#ifndef HWCLOCK_SYMBOLS_SEARCH_H
#define HWCLOCK_SYMBOLS_SEARCH_H

#include "symbols/dso.h"

/* Set paths->symfs first. Afterwards paths->debug_path is to be freed. */
int hwclock_search_paths_init(struct search_paths *paths);

/* Open the right @file for the zeroed @dso, or else set its problem. */
void hwclock_dso_find(struct dso *dso, const struct mapped_file *file,
		      struct search_paths *paths);

/* The path of a file of this @kind in perf's cache. False without a cache or an ID. */
bool hwclock_cache_path(const struct search_paths *paths,
			const struct build_id *id, const char *kind, char *path,
			size_t size);

#endif /* HWCLOCK_SYMBOLS_SEARCH_H */
