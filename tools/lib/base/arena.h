/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Memory for many small things that are freed together. */
#ifndef HWCLOCK_BASE_ARENA_H
#define HWCLOCK_BASE_ARENA_H

#include "base/util.h"

/* All zeros is empty. */
struct arena {
	struct arena_chunk *last;
	char *next; /* in that chunk */
	size_t room; /* from there on */
	size_t total; /* of all chunks */
};

/* Zeroed. @size is a multiple of 16, and at most 4096. NULL after hwclock_fail(). */
void *hwclock_arena_get(struct arena *arena, size_t size);
void hwclock_arena_free(struct arena *arena);

#endif /* HWCLOCK_BASE_ARENA_H */
