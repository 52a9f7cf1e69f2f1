/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A sorted array of any length in bounded memory: past a few megabytes, it is
 * sorted in runs and merged in a temporary file. So nothing depends on the
 * order that records have in a recording.
 */
#ifndef HWCLOCK_BASE_TABLE_H
#define HWCLOCK_BASE_TABLE_H

#include "base/side-job.h"
#include "base/source.h"

#define TABLE_MAX_ITEM 128

struct table {
	size_t item_size; /* at most TABLE_MAX_ITEM */
	int (*compare)(const void *a, const void *b);
	size_t run_items; /* the most to keep in memory; 0 for the default */
	/* So many items that come far too late stay in memory, to save a merge. Not with a view. */
	size_t max_late;
	bool in_thread; /* another writes the file while items are added */
	uint64_t count;

	/* Private. */
	char *items;
	size_t in_memory, capacity;
	const char **order; /* room for sorting */
	size_t order_capacity;
	uint64_t *run_starts; /* in the file, where an item is before the last */
	size_t nr_runs, runs_capacity;
	bool spilled;
	struct hwclock_source file;
	/* Sorted items on their way to the file. */
	struct side_job writer;
	char *outgoing;
	size_t outgoing_bytes;
	void *view;
	char *late;
	size_t nr_late;
	uint64_t *late_indexes; /* once it is sorted */
};

/* Start with the first fields set and the others zero. */
int hwclock_table_add(struct table *table, const void *item);
/* The same for the batches of a batcher. */
int hwclock_table_add_all(void *table, const char *items, size_t count);
int hwclock_table_sort(struct table *table);
void hwclock_table_free(struct table *table);

/* After sorting: all items as an array, whose pages take memory only once touched. */
int hwclock_table_view(struct table *table, const void **items);

/* After sorting, from any thread. */
int hwclock_table_read(const struct table *table, uint64_t index, size_t count,
		       void *items);

/* Move @low up to the first item before @high that sorts after @key. */
int hwclock_table_search(const struct table *table, const void *key,
			 uint64_t *low, uint64_t high);

/* For reading in order. */
struct table_cursor {
	const struct table *table;
	uint64_t next, end;
	size_t buffer_items;
	/* Private. */
	char *buffer;
	uint64_t buffer_start, buffer_end;
};

static inline struct table_cursor table_cursor_all(const struct table *table)
{
	return (struct table_cursor){ .table = table,
				      .end = table->count,
				      .buffer_items = 4096 };
}

/*
 * The item at cursor->next, valid until the next call, or NULL at the end. The
 * caller steps by raising cursor->next.
 */
int hwclock_table_peek(struct table_cursor *cursor, const void **item);
void hwclock_table_cursor_free(struct table_cursor *cursor);

/* Call @visit for each item in order, until it gives anything but 0. */
static inline int table_each(const struct table *table,
			     int (*visit)(void *context, const void *item),
			     void *context)
{
	struct table_cursor cursor = table_cursor_all(table);
	const void *first;
	int err = 0;

	while (!err && !(err = hwclock_table_peek(&cursor, &first)) && first) {
		uint64_t end = table->spilled ? cursor.buffer_end : cursor.end;
		const char *item = first;

		for (; !err && cursor.next < end; cursor.next++) {
			err = visit(context, item);
			item += table->item_size;
		}
	}
	hwclock_table_cursor_free(&cursor);
	return err;
}

#endif /* HWCLOCK_BASE_TABLE_H */
