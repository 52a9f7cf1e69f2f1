// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, size, result) ((result) = hash_words(key, size))
#define HASH_KEYCMP(a, b, size) keys_differ(a, b, size)
#include <uthash.h>

#include "base/map.h"

struct map_node {
	UT_hash_handle hh;
	uint64_t value[]; /* and then the key */
};

/* Keys are mostly numbers and pointers, for which uthash's own, by the byte, took a sixth of all time. */
static inline __attribute__((always_inline)) unsigned int
hash_words(const void *key, size_t size)
{
	const uint64_t odd = 0x9e3779b97f4a7c15;
	const uint8_t *at = key;
	uint64_t hash = size, word;
	uint32_t half;

	for (; size >= sizeof(word); size -= sizeof(word), at += sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = (hash ^ hash >> 32 ^ word) * odd;
	}
	for (word = 0; size >= sizeof(half);
	     size -= sizeof(half), at += sizeof(half)) {
		memcpy(&half, at, sizeof(half));
		word = half;
	}
	while (size--)
		word = word << 8 | *at++;
	hash = (hash ^ hash >> 32 ^ word) * odd;
	return (hash ^ hash >> 32) * odd >> 32;
}

/* A key has mostly just been stored word by word, and the wide loads of memcmp() would stall. */
static inline __attribute__((always_inline)) bool
keys_differ(const char *a, const char *b, size_t size)
{
	const size_t word = sizeof(uint64_t);

	for (; size >= word; size -= word, a += word, b += word) {
		if (memcmp(a, b, word) != 0)
			return true;
	}
	return size && memcmp(a, b, size) != 0;
}

static const struct map_node *node_of(const void *value)
{
	return (const void *)((const char *)value -
			      offsetof(struct map_node, value));
}

static inline __attribute__((always_inline)) void *
find(const struct map *map, const void *key, size_t key_size)
{
	struct map_node *node;

	HASH_FIND(hh, map->nodes, key, key_size, node);
	return node ? node->value : NULL;
}

/* For the usual sizes, hashing and comparing compile to a few instructions. */
void *hwclock_map_find(const struct map *map, const void *key, size_t key_size)
{
	switch (key_size) {
	case 4:
		return find(map, key, 4);
	case 8:
		return find(map, key, 8);
	case 16:
		return find(map, key, 16);
	case 48:
		return find(map, key, 48);
	default:
		return find(map, key, key_size);
	}
}

/* By itself uthash lets chains grow to ten. Without memory they just stay longer. */
static void shorten_chains(UT_hash_table *table)
{
	bool no_memory = false;

	if (table->num_items > table->num_buckets)
		HASH_EXPAND_BUCKETS(hh, table, no_memory);
	(void)no_memory;
}

void *hwclock_map_get(struct map *map, const void *key, size_t key_size,
		      size_t value_size)
{
	void *found = hwclock_map_find(map, key, key_size);
	struct map_node *node;
	char *copy;

	if (found)
		return found;
	value_size = ROUND_UP(value_size, sizeof(*node->value));
	node = calloc(1, sizeof(*node) + value_size + key_size + 1);
	if (node) {
		copy = memcpy((char *)node->value + value_size, key, key_size);
		HASH_ADD_KEYPTR(hh, map->nodes, copy, key_size, node);
	}
	if (!node || !node->hh.tbl) {
		free(node);
		hwclock_set_errno_error("cannot grow a table");
		return NULL;
	}
	map->count++;
	shorten_chains(node->hh.tbl);
	return node->value;
}

const void *hwclock_map_key(const void *value)
{
	return node_of(value)->hh.key;
}

void *hwclock_map_next(const struct map *map, const void *value)
{
	struct map_node *node = value ? node_of(value)->hh.next : map->nodes;

	return node ? node->value : NULL;
}

void hwclock_map_remove(struct map *map, void *value)
{
	struct map_node *node = value ? (struct map_node *)node_of(value) :
					NULL;

	if (!node)
		return;
	HASH_DELETE(hh, map->nodes, node);
	map->count--;
	free(node);
}

void hwclock_map_free(struct map *map)
{
	struct map_node *node = map->nodes, *next;

	HASH_CLEAR(hh, map->nodes);
	for (; node; node = next) {
		next = node->hh.next;
		free(node);
	}
	map->count = 0;
}
