// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "base/arena.h"

#define CHUNK_SIZE (32 << 10)

struct arena_chunk {
	struct arena_chunk *previous;
	_Alignas(16) char bytes[];
};

void *hwclock_arena_get(struct arena *arena, size_t size)
{
	if (!arena->last ||
	    sizeof(*arena->last) + arena->used + size > CHUNK_SIZE) {
		struct arena_chunk *chunk = calloc(1, CHUNK_SIZE);

		if (!chunk) {
			hwclock_set_errno_error("cannot allocate memory");
			return NULL;
		}
		chunk->previous = arena->last;
		*arena = (struct arena){ chunk, 0 };
	}
	arena->used += size;
	return arena->last->bytes + arena->used - size;
}

void hwclock_arena_free(struct arena *arena)
{
	while (arena->last) {
		struct arena_chunk *chunk = arena->last;

		arena->last = chunk->previous;
		free(chunk);
	}
}
