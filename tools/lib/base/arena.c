// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <sys/mman.h>

#include "base/arena.h"

#define CHUNK_SIZE (128 << 10)

struct arena_chunk {
	struct arena_chunk *previous;
	_Alignas(16) char bytes[];
};

void *hwclock_arena_get(struct arena *arena, size_t size)
{
	if (!arena->last ||
	    sizeof(*arena->last) + arena->used + size > CHUNK_SIZE) {
		struct arena_chunk *chunk =
			mmap(NULL, CHUNK_SIZE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

		if (chunk == MAP_FAILED) {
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
		munmap(chunk, CHUNK_SIZE);
	}
}
