/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
#ifndef HWCLOCK_BASE_UTIL_H
#define HWCLOCK_BASE_UTIL_H

#include "perf-hwclock/base.h"

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define ROUND_UP(n, step) (((n) + (step)-1) / (step) * (step))
#define NSEC_PER_SEC 1000000000ULL
#define HWCLOCK_MESSAGE_MAX 1024

#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#define __printf(a, b) __attribute__((format(printf, a, b)))
#define __maybe_unused __attribute__((unused))
#define container_of(ptr, type, member) \
	((type *)((char *)(ptr)-offsetof(type, member)))

__printf(1, 2) void hwclock_set_errno_error(const char *fmt, ...);

/* Set hwclock_error() and give @status. Both keep errno. */
#define hwclock_fail(status, ...) (hwclock_set_error(__VA_ARGS__), (status))
/* The same for HWCLOCK_ESYS, with errno's text appended. */
#define hwclock_fail_errno(...) \
	(hwclock_set_errno_error(__VA_ARGS__), HWCLOCK_ESYS)

/* After hwclock_fail(), which leaves HWCLOCK_PROBLEM_OTHER. */
void hwclock_set_problem(enum hwclock_problem problem);

/* Does nothing when @fn is NULL. */
__printf(3, 4) void hwclock_warn(hwclock_warn_fn *fn, void *context,
				 const char *fmt, ...);

/* All of @text as decimal or 0x hexadecimal: no sign, space or overflow. */
bool hwclock_parse_u64(const char *text, uint64_t *value);

/* The same, from 1 to @max. */
bool hwclock_parse_positive(const char *text, uint32_t max, uint32_t *result);
/* "N:D", both from 1 to 2^32 - 1. */
bool hwclock_parse_tsc_art_ratio(const char *text, uint32_t *n, uint32_t *d);

/* Point *@array at @count zeroed elements, to be freed even if there are none. */
int hwclock_calloc(void *array, size_t count, size_t size);

/*
 * Make room for @need elements in the malloc'ed array that @array points to.
 * The new ones are not initialised. On failure the array is unchanged.
 */
int hwclock_grow(void *array, size_t *capacity, size_t need, size_t size);

/* The same, but they are zeros. */
int hwclock_grow_zeroed(void *array, size_t *capacity, size_t need,
			size_t size);

/*
 * Copy a caller's struct that starts with its size, or NULL. Members that it
 * lacks are zero, and so must be those that @to lacks.
 */
int hwclock_copy_sized(void *to, size_t size, const void *from);

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* The length that two ranges, each without its end, have in common. */
static inline uint64_t overlap_u64(uint64_t start, uint64_t end, uint64_t from,
				   uint64_t to)
{
	from = max_u64(start, from);
	to = min_u64(end, to);
	return to > from ? to - from : 0;
}

/* For qsort() and bsearch() on structs that start with a uint64_t. */
static inline int compare_leading_u64(const void *a, const void *b)
{
	const uint64_t *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

/* Of @count such structs in order, the last whose own is at most @value, or 0. */
static inline size_t last_at_most(const void *items, size_t count, size_t size,
				  uint64_t value)
{
	size_t low = 0;

	while (count > 1) {
		size_t half = count / 2;
		const void *item = (const char *)items + (low + half) * size;

		if (*(const uint64_t *)item <= value)
			low += half;
		count -= half;
	}
	return low;
}

/* Whether a selection's list of CPUs or threads has @id. An empty one has all. */
static inline bool id_selected(const int32_t *ids, size_t count, int32_t id)
{
	for (size_t i = 0; i < count; i++)
		if (ids[i] == id)
			return true;
	return !count;
}

#endif /* HWCLOCK_BASE_UTIL_H */
