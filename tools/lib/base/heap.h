/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A binary heap of pointers for merging, whose comparison gets inlined. */
#ifndef HWCLOCK_BASE_HEAP_H
#define HWCLOCK_BASE_HEAP_H

#include "base/util.h"

typedef bool heap_before_fn(const void *a, const void *b);

/* Move the item at @index down to its place. */
static inline void heap_sift(void **heap, size_t count, size_t index,
			     heap_before_fn *before)
{
	for (size_t child; (child = 2 * index + 1) < count; index = child) {
		void *item = heap[index];

		if (child + 1 < count && before(heap[child + 1], heap[child]))
			child++;
		if (!before(heap[child], item))
			break;
		heap[index] = heap[child];
		heap[child] = item;
	}
}

static inline void heap_build(void **heap, size_t count, heap_before_fn *before)
{
	for (size_t i = count / 2; i--;)
		heap_sift(heap, count, i, before);
}

#endif /* HWCLOCK_BASE_HEAP_H */
