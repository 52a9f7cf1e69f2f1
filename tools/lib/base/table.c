// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/heap.h"
#include "base/table.h"

#define RUN_BYTES (12 << 20)
#define MERGE_BYTES (8 << 20)
#define FILE_NAME "the table of sorted records"

static void sort_memory(struct table *table)
{
	if (table->in_memory)
		qsort(table->items, table->in_memory, table->item_size,
		      table->compare);
}

static void keep(struct table *table, const void *item)
{
	memcpy(table->items + table->in_memory++ * table->item_size, item,
	       table->item_size);
}

static int write_memory(struct table *table, struct hwclock_source *file)
{
	size_t size = table->in_memory * table->item_size;

	table->in_memory = 0;
	return hwclock_source_append(file, table->items, size);
}

static int spill(struct table *table)
{
	int err = 0;

	if (!table->spilled)
		err = hwclock_source_create(FILE_NAME, &table->file);
	table->spilled = true;
	sort_memory(table);
	return err ?: write_memory(table, &table->file);
}

int hwclock_table_add(struct table *table, const void *item)
{
	int err;

	if (!table->run_items)
		table->run_items = RUN_BYTES / table->item_size;
	err = table->in_memory == table->run_items ?
		      spill(table) :
		      hwclock_grow(&table->items, &table->capacity,
				   table->in_memory + 1, table->item_size);
	if (err)
		return err;
	keep(table, item);
	table->count++;
	return 0;
}

struct run {
	struct table_cursor cursor;
	const void *head;
};

static bool run_is_before(const void *a, const void *b)
{
	const struct run *x = a, *y = b;

	return x->cursor.table->compare(x->head, y->head) < 0;
}

static int merge_heap(struct table *table, void **heap, size_t count,
		      struct hwclock_source *out)
{
	int err = 0;

	heap_build(heap, count, run_is_before);
	while (!err && count) {
		struct run *run = heap[0];

		keep(table, run->head);
		run->cursor.next++;
		err = hwclock_table_peek(&run->cursor, &run->head);
		if (err)
			break;
		if (!run->head)
			heap[0] = heap[--count];
		heap_sift(heap, count, 0, run_is_before);
		if (!count || table->in_memory == table->run_items)
			err = write_memory(table, out);
	}
	return err;
}

static int merge_runs(struct table *table, struct hwclock_source *out)
{
	size_t count = (table->count - 1) / table->run_items + 1, live = 0;
	struct run *runs = calloc(count, sizeof(*runs));
	void **heap = calloc(count, sizeof(*heap));
	int err = runs && heap ? 0 : hwclock_fail_errno("cannot sort records");

	for (size_t i = 0; !err && i < count; i++) {
		runs[i].cursor = (struct table_cursor){
			.table = table,
			.next = i * table->run_items,
			.end = i + 1 < count ? (i + 1) * table->run_items :
					       table->count,
			.buffer_items =
				MERGE_BYTES / table->item_size / count + 1,
		};
		err = hwclock_table_peek(&runs[i].cursor, &runs[i].head);
		if (runs[i].head)
			heap[live++] = &runs[i];
	}
	if (!err)
		err = merge_heap(table, heap, live, out);
	for (size_t i = 0; runs && i < count; i++)
		hwclock_table_cursor_free(&runs[i].cursor);
	free(heap);
	free(runs);
	return err;
}

int hwclock_table_sort(struct table *table)
{
	struct hwclock_source merged;
	int err;

	if (!table->spilled) {
		sort_memory(table);
		return 0;
	}
	err = spill(table);
	if (err)
		return err;
	err = hwclock_source_create(FILE_NAME, &merged) ?:
		      merge_runs(table, &merged);
	hwclock_source_close(&table->file);
	table->file = merged;
	free(table->items);
	table->items = NULL;
	return err;
}

int hwclock_table_view(struct table *table, const void **items)
{
	void *view;

	*items = table->items;
	if (!table->spilled)
		return 0;
	view = mmap(NULL, table->file.size, PROT_READ, MAP_SHARED,
		    table->file.fd, 0);
	if (view == MAP_FAILED)
		return hwclock_fail_errno("cannot map " FILE_NAME);
	*items = table->view = view;
	return 0;
}

void hwclock_table_free(struct table *table)
{
	if (table->view)
		munmap(table->view, table->file.size);
	if (table->spilled)
		hwclock_source_close(&table->file);
	free(table->items);
}

int hwclock_table_read(const struct table *table, uint64_t index, size_t count,
		       void *items)
{
	size_t size = table->item_size;

	if (table->spilled)
		return hwclock_source_read(&table->file, index * size, items,
					   count * size);
	if (count)
		memcpy(items, table->items + index * size, count * size);
	return 0;
}

int hwclock_table_search(const struct table *table, const void *key,
			 uint64_t *low, uint64_t high)
{
	while (*low < high) {
		uint64_t middle = *low + (high - *low) / 2;
		uint64_t item[TABLE_MAX_ITEM / sizeof(uint64_t)];
		int err = hwclock_table_read(table, middle, 1, item);

		if (err)
			return err;
		if (table->compare(item, key) <= 0)
			*low = middle + 1;
		else
			high = middle;
	}
	return 0;
}

static int fill(struct table_cursor *cursor)
{
	uint64_t count = cursor->end - cursor->next;

	if (!cursor->buffer)
		cursor->buffer =
			calloc(cursor->buffer_items, cursor->table->item_size);
	if (!cursor->buffer)
		return hwclock_fail_errno("cannot allocate a buffer");
	if (count > cursor->buffer_items)
		count = cursor->buffer_items;
	cursor->buffer_start = cursor->next;
	cursor->buffer_end = cursor->next + count;
	return hwclock_table_read(cursor->table, cursor->next, count,
				  cursor->buffer);
}

int hwclock_table_peek(struct table_cursor *cursor, const void **item)
{
	const struct table *table = cursor->table;
	int err;

	*item = NULL;
	if (cursor->next >= cursor->end)
		return 0;
	if (!table->spilled) {
		*item = table->items + cursor->next * table->item_size;
		return 0;
	}
	err = cursor->next < cursor->buffer_end ? 0 : fill(cursor);
	if (!err)
		*item = cursor->buffer + (cursor->next - cursor->buffer_start) *
						 table->item_size;
	return err;
}

void hwclock_table_cursor_free(struct table_cursor *cursor)
{
	free(cursor->buffer);
	*cursor = (struct table_cursor){};
}
