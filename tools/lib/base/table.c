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

/*
 * Point the table's order at the items in memory in order. They come nearly so, and
 * unlike qsort() this does next to nothing where they are.
 */
static int find_order(struct table *table)
{
	size_t count = table->in_memory;
	const char **list;

	if (hwclock_grow(&table->order, &table->order_capacity, 2 * count,
			 sizeof(*list)))
		return HWCLOCK_ESYS;
	list = table->order;
	/* Short stretches first, while their items are in the cache. */
	for (size_t end = 1; end <= count; end++) {
		list[end - 1] = table->items + (end - 1) * table->item_size;
		for (size_t half = 1; !(end & half); half *= 2)
			merge_halves(table, list + end - 2 * half, half,
				     2 * half, list + count);
	}
	for (size_t half = 1; half < count; half *= 2) {
		size_t rest = count & (half - 1);

		if (count & half && rest)
			merge_halves(table, list + count - rest - half, half,
				     half + rest, list + count);
	}
	return 0;
}

static void gather(const struct table *table, char *to, const char **order,
		   size_t count)
{
	size_t size = table->item_size;

	for (size_t first = 0, end = 1; end <= count; end++) {
		if (end < count && order[end] == order[end - 1] + size)
			continue;
		memcpy(to + first * size, order[first], (end - first) * size);
		first = end;
	}
}

/* Keep in memory only the @count items of @order, and so. */
static int rearrange(struct table *table, const char **order, size_t count)
{
	const char *end = table->items + count * table->item_size;
	char *items = table->items;

	/* Mostly they are the last to have come, and none is in the way. */
	for (size_t i = 0; i < count && items == table->items; i++) {
		if (order[i] < end &&
		    hwclock_calloc(&items, count, table->item_size))
			return HWCLOCK_ESYS;
	}
	gather(table, items, order, count);
	table->in_memory = count;
	if (items == table->items)
		return 0;
	memcpy(table->items, items, count * table->item_size);
	free(items);
	return 0;
}

static int write_outgoing(struct side_job *job)
{
	struct table *table = container_of(job, struct table, writer);

	return hwclock_source_append(&table->file, table->outgoing,
				     table->outgoing_bytes);
}

static int start_writing(struct table *table, const char **order, size_t count)
{
	if (!table->outgoing &&
	    hwclock_calloc(&table->outgoing, table->run_items,
			   table->item_size))
		return HWCLOCK_ESYS;
	gather(table, table->outgoing, order, count);
	table->outgoing_bytes = count * table->item_size;
	table->writer.run = write_outgoing;
	table->writer.in_thread = table->in_thread;
	return hwclock_side_job_start(&table->writer);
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

/* Set aside those of the @count items in @order that belong before @last, if they are few. */
static int keep_late(struct table *table, const void *last, const char **order,
		     size_t count, size_t *kept)
{
	size_t room = table->max_late - table->nr_late, late = 0;

	while (late < count && late <= room &&
	       table->compare(last, order[late]) > 0)
		late++;
	if (!late || late > room)
		return 0;
	if (!table->late &&
	    hwclock_calloc(&table->late, table->max_late, table->item_size))
		return HWCLOCK_ESYS;
	gather(table, table->late + table->nr_late * table->item_size, order,
	       late);
	table->nr_late += *kept = late;
	return 0;
}

/*
 * Write the first @count items in order. What stays takes up the disorder of what
 * follows, so the file is mostly one run and needs no merging.
 */
static int spill(struct table *table, size_t count)
{
	int err = table->spilled ?
			  0 :
			  hwclock_source_create(FILE_NAME, &table->file);
	uint64_t written = table->count - table->in_memory - table->nr_late,
		 last[TABLE_MAX_ITEM / sizeof(uint64_t)];
	const char **order;
	size_t late = 0;

	table->spilled = true;
	err = err ?: find_order(table) ?: hwclock_side_job_wait(&table->writer);
	order = table->order;
	if (!err && written)
		err = hwclock_table_read(table, written - 1, 1, last) ?:
			      keep_late(table, last, order, count, &late);
	if (!err && !late && (!written || table->compare(last, *order) > 0)) {
		err = hwclock_grow(&table->run_starts, &table->runs_capacity,
				   table->nr_runs + 1, sizeof(written));
		if (!err)
			table->run_starts[table->nr_runs++] = written;
	}
	err = err						       ?:
		      start_writing(table, order + late, count - late) ?:
		      rearrange(table, order + count, table->in_memory - count);
	return err;
}

/* For one more item at least. */
static int make_room(struct table *table)
{
	if (!table->run_items)
		table->run_items = RUN_BYTES / table->item_size;
	if (table->in_memory == table->run_items)
		return spill(table, (table->run_items * 2 + 2) / 3);
	if (table->in_memory < table->capacity)
		return 0;
	return hwclock_grow(&table->items, &table->capacity,
			    table->in_memory + 1, table->item_size);
}

int hwclock_table_add_all(void *context, const char *items, size_t count)
{
	struct table *table = context;

	while (count) {
		int err = make_room(table);
		size_t room = min_u64(table->capacity, table->run_items) -
			      table->in_memory;

		if (err)
			return err;
		room = min_u64(room, count);
		memcpy(table->items + table->in_memory * table->item_size,
		       items, room * table->item_size);
		table->in_memory += room;
		table->count += room;
		items += room * table->item_size;
		count -= room;
	}
	return 0;
}

int hwclock_table_add(struct table *table, const void *item)
{
	return hwclock_table_add_all(table, item, 1);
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
					       table->count - table->nr_late,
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

static int place_late(struct table *table)
{
	uint64_t *indexes, at = 0;
	int err = hwclock_calloc(&indexes, table->nr_late, sizeof(*indexes));

	qsort(table->late, table->nr_late, table->item_size, table->compare);
	for (size_t i = 0; !err && i < table->nr_late; i++) {
		err = hwclock_table_search(table,
					   table->late + i * table->item_size,
					   &at, table->count - table->nr_late);
		indexes[i] = at + i;
	}
	table->late_indexes = indexes;
	return err;
}

static void free_order(struct table *table)
{
	free(table->order);
	table->order = NULL;
	table->order_capacity = 0;
}

int hwclock_table_sort(struct table *table)
{
	struct hwclock_source merged;
	int err;

	if (!table->count)
		return 0;
	if (!table->spilled) {
		err = find_order(table) ?:
			      rearrange(table, table->order, table->count);
		free_order(table);
		return err;
	}
	err = spill(table, table->in_memory) ?:
		      hwclock_side_job_wait(&table->writer);
	hwclock_side_job_close(&table->writer);
	if (!err && table->nr_runs > 1) {
		err = hwclock_source_create(FILE_NAME, &merged) ?:
			      merge_runs(table, &merged);
		hwclock_source_close(&table->file);
		table->file = merged;
	}
	if (!err && table->nr_late)
		err = place_late(table);
	if (err)
		return err;
	free(table->items);
	free(table->outgoing);
	table->items = table->outgoing = NULL;
	free_order(table);
	return 0;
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
	hwclock_side_job_close(&table->writer);
	if (table->view)
		munmap(table->view, table->file.size);
	if (table->spilled)
		hwclock_source_close(&table->file);
	free(table->items);
	free(table->outgoing);
	free(table->order);
	free(table->run_starts);
	free(table->late);
	free(table->late_indexes);
}

static int read_with_late(const struct table *table, uint64_t index,
			  uint64_t end, char *items)
{
	const uint64_t *indexes = table->late_indexes;
	size_t size = table->item_size;
	size_t late =
		last_at_most(indexes, table->nr_late, sizeof(*indexes), index);
	int err = 0;

	late += indexes[late] < index;
	for (uint64_t count; !err && index < end;
	     index += count, items += count * size) {
		count = min_u64(late < table->nr_late ? indexes[late] : end,
				end) -
			index;
		if (count) {
			err = hwclock_source_read(&table->file,
						  (index - late) * size, items,
						  count * size);
		} else {
			memcpy(items, table->late + late++ * size, size);
			count = 1;
		}
	}
	return err;
}

int hwclock_table_read(const struct table *table, uint64_t index, size_t count,
		       void *items)
{
	size_t size = table->item_size;

	if (table->late_indexes)
		return read_with_late(table, index, index + count, items);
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
