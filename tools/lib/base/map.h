/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A hash map from keys of any bytes to values of one size. It owns copies of the
 * keys and the room for the values, and neither moves until it is removed.
 */
#ifndef HWCLOCK_BASE_MAP_H
#define HWCLOCK_BASE_MAP_H

#include "base/util.h"

/* All zeros is empty. */
struct map {
	struct map_node *nodes;
	size_t count;
};

/* The value, or NULL. Any number of threads may look at once. */
void *hwclock_map_find(const struct map *map, const void *key, size_t key_size);

/*
 * The value, which is added as @value_size zeros if the key is new. NULL after
 * hwclock_fail() when there is no memory.
 */
void *hwclock_map_get(struct map *map, const void *key, size_t key_size,
		      size_t value_size);

/* The map's copy of @value's key, with a zero byte behind it. */
const void *hwclock_map_key(const void *value);

/* In the order of their adding: the first value for NULL, and NULL at the end. */
void *hwclock_map_next(const struct map *map, const void *value);

/* Its neighbours stay where they are. Takes NULL too. */
void hwclock_map_remove(struct map *map, void *value);

void hwclock_map_free(struct map *map);

/* For keys that are one variable, with no padding in it. */
#define map_find(map, key) hwclock_map_find(map, &(key), sizeof(key))
#define map_get(map, key, type) \
	((type *)hwclock_map_get(map, &(key), sizeof(key), sizeof(type)))

#define map_for_each(map, value) \
	for ((value) = NULL; ((value) = hwclock_map_next(map, value));)

#endif /* HWCLOCK_BASE_MAP_H */
