// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/arena.h"

#define SMALL_CHUNK (32 << 10)
/* Past this total a chunk is a huge page, which saves page faults and TLB misses. */
#define SMALL_TOTAL (1 << 20)
#define HUGE_CHUNK (2 << 20)

struct arena_chunk {
	struct arena_chunk *previous;
	_Alignas(16) char bytes[];
};

static int add_chunk(struct arena *arena)
{
	bool is_huge = arena->total >= SMALL_TOTAL;
	size_t size = is_huge ? HUGE_CHUNK : SMALL_CHUNK;
	struct arena_chunk *chunk = is_huge ? aligned_alloc(size, size) :
					      malloc(size);

	if (!chunk)
		return hwclock_fail_errno("cannot allocate memory");
	if (is_huge)
		madvise(chunk, size, MADV_HUGEPAGE);
	chunk->previous = arena->last;
	arena->last = chunk;
	arena->next = chunk->bytes;
	arena->room = size - sizeof(*chunk);
	arena->total += size;
	return 0;
}

void *hwclock_arena_get(struct arena *arena, size_t size)
{
	if (size > arena->room && add_chunk(arena))
		return NULL;
	arena->room -= size;
	arena->next += size;
	return memset(arena->next - size, 0, size);
}

void hwclock_arena_free(struct arena *arena)
{
	for (struct arena_chunk *chunk = arena->last, *previous; chunk;
	     chunk = previous) {
		previous = chunk->previous;
		free(chunk);
	}
	*arena = (struct arena){};
}
