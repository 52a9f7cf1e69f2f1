/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Copies the files that name a recording's code to the cache, in the background.
 * Each function here does nothing if @copier is NULL, but for closing what it takes.
 */
#ifndef HWCLOCK_RECORD_COPIER_H
#define HWCLOCK_RECORD_COPIER_H

#include "cache.h"
#include "perfdata/format.h"

struct copier;

/* It takes over @cache. */
int copier_start(struct copier **copier, const struct cache *cache);
/* Wait for all copies, and warn of those that failed. */
void copier_stop(struct copier *copier);

/* The program of @map and its debug files, under @id. It takes @fd. */
void copier_add_program(struct copier *copier, const struct perfdata_mmap2 *map,
			const struct build_id *id, int fd);
/* A file that may still grow, as far as it reaches now. It takes @fd. */
void copier_add_log(struct copier *copier, const struct cache_key *key, int fd);
/* It takes @bytes, which come from malloc(). */
void copier_add_bytes(struct copier *copier, const struct cache_key *key,
		      void *bytes, size_t size);
/* All of /proc/kallsyms for the kernel, or the lines of the module named "[NAME]". */
void copier_add_kallsyms(struct copier *copier, const char *name,
			 const struct build_id *id);

#endif /* HWCLOCK_RECORD_COPIER_H */
