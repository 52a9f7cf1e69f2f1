// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/heap.h"
#include "base/table.h"

#define RUN_BYTES (12 << 20)
#define MERGE_BYTES (8 << 20)
#define FILE_NAME "the table of sorted records"

static void merge_halves(const struct table *table, const char **items,
			 size_t half, size_t count, const char **spare)
{
	size_t left = 0, right = half;

	if (table->compare(items[half - 1], items[half]) <= 0)
		return;
	memcpy(spare, items, half * sizeof(*items));
	for (size_t to = 0; left < half; to++)
		items[to] = right < count && table->compare(items[right],
							    spare[left]) < 0 ?
				    items[right++] :
				    spare[left++];
}

/* Put the items where @order has them, cycle by cycle. */
static void permute(struct table *table, const char **order)
{
	size_t size = table->item_size;
	char first[TABLE_MAX_ITEM];

	for (size_t start = 0; start < table->in_memory; start++) {
		char *hole = table->items + start * size, *origin = hole;
		size_t at = start;

		if (order[at] == hole)
			continue;
		memcpy(first, hole, size);
		while (order[at] != origin) {
			const char *next = order[at];

			order[at] = memcpy(hole, next, size);
			at = (next - table->items) / size;
			hole = table->items + at * size;
		}
		order[at] = memcpy(hole, first, size);
	}
}

/* Items come nearly in order, and unlike qsort() this does next to nothing where they are. */
static int sort_memory(struct table *table)
{
	size_t count = table->in_memory;
	const char **order;

	if (hwclock_calloc(&order, 2 * count + 1, sizeof(*order)))
		return HWCLOCK_ESYS;
	for (size_t i = 0; i < count; i++)
		order[i] = table->items + i * table->item_size;
	for (size_t half = 1; half < count; half *= 2) {
		for (size_t i = 0; i + half < count; i += 2 * half)
			merge_halves(table, order + i, half,
				     min_u64(2 * half, count - i),
				     order + count);
	}
	permute(table, order);
	free(order);
	return 0;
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

/*
 * Write the first @count items in order. What stays takes up the disorder of what
 * follows, so the file is mostly one run and needs no merging.
 */
static int spill(struct table *table, size_t count)
{
	size_t size = table->item_size;
	int err = table->spilled ?
			  0 :
			  hwclock_source_create(FILE_NAME, &table->file);
	uint64_t written = table->count - table->in_memory,
		 last[TABLE_MAX_ITEM / sizeof(uint64_t)];

	table->spilled = true;
	err = err			 ?:
		      sort_memory(table) ?:
		      written ?
		      hwclock_table_read(table, written - 1, 1, last) :
		      0;
	if (!err && (!written || table->compare(last, table->items) > 0)) {
		err = hwclock_grow(&table->run_starts, &table->runs_capacity,
				   table->nr_runs + 1, sizeof(written));
		if (!err)
			table->run_starts[table->nr_runs++] = written;
	}
	err = err   ?:
		      hwclock_source_append(&table->file, table->items,
					    count * size);
	table->in_memory -= count;
	memmove(table->items, table->items + count * size,
		table->in_memory * size);
	return err;
}

int hwclock_table_add(struct table *table, const void *item)
{
	int err;

	if (!table->run_items)
		table->run_items = RUN_BYTES / table->item_size;
	err = table->in_memory == table->run_items ?
		      spill(table, (table->run_items * 2 + 2) / 3) :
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
	size_t count = table->nr_runs, live = 0;
	struct run *runs = calloc(count, sizeof(*runs));
	void **heap = calloc(count, sizeof(*heap));
	int err = runs && heap ? 0 : hwclock_fail_errno("cannot sort records");

	for (size_t i = 0; !err && i < count; i++) {
		runs[i].cursor = (struct table_cursor){
			.table = table,
			.next = table->run_starts[i],
			.end = i + 1 < count ? table->run_starts[i + 1] :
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

	if (!table->spilled)
		return sort_memory(table);
	err = spill(table, table->in_memory);
	if (!err && table->nr_runs > 1) {
		err = hwclock_source_create(FILE_NAME, &merged) ?:
			      merge_runs(table, &merged);
		hwclock_source_close(&table->file);
		table->file = merged;
	}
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
	free(table->run_starts);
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
