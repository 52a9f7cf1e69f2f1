// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <sys/mman.h>

#include "base/arena.h"

#define SMALL_CHUNK (128 << 10)
#define NR_SMALL_CHUNKS 8
/* The kernel aligns a mapping of this size, so that it can be one huge page. */
#define LARGE_CHUNK (2 << 20)

struct arena_chunk {
	struct arena_chunk *previous;
	uint32_t size, number;
};

static bool add_chunk(struct arena *arena)
{
	uint32_t number = arena->last ? arena->last->number + 1 : 0;
	bool is_small = number < NR_SMALL_CHUNKS;
	size_t size = is_small ? SMALL_CHUNK : LARGE_CHUNK;
	struct arena_chunk *chunk = mmap(NULL, size, PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_ANONYMOUS |
						 (is_small ? MAP_POPULATE : 0),
					 -1, 0);

	if (chunk == MAP_FAILED) {
		hwclock_set_errno_error("cannot allocate memory");
		return false;
	}
	if (!is_small)
		madvise(chunk, size, MADV_HUGEPAGE);
	*chunk = (struct arena_chunk){ arena->last, size, number };
	*arena = (struct arena){ chunk, sizeof(*chunk), size };
	return true;
}

void *hwclock_arena_get(struct arena *arena, size_t size)
{
	if (arena->size - arena->used < size && !add_chunk(arena))
		return NULL;
	arena->used += size;
	return (char *)arena->last + arena->used - size;
}

void hwclock_arena_free(struct arena *arena)
{
	while (arena->last) {
		struct arena_chunk *chunk = arena->last;

		arena->last = chunk->previous;
		munmap(chunk, chunk->size);
	}
	*arena = (struct arena){};
}
