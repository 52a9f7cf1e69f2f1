// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "base/lanes.h"

/* The file is read in pages of so many items, and no extent reaches into the next page. */
#define PAGE_ITEMS 256
#define FILE_NAME "the schedule"

/* Items of one lane that lie side by side. */
struct extent {
	uint64_t time; /* of the first */
	uint64_t first : 48, count : 16;
};

struct lane {
	struct extent *extents;
	uint32_t count, capacity;
	/* While sorting: how many items it has in memory, and then where the next one goes. */
	uint32_t place;
	/* Where the last search ended. */
	uint32_t last_extent, last_item;
};

static uint64_t time_of(const struct lanes *lanes, const char *items,
			size_t index)
{
	return *(const uint64_t *)(items + index * lanes->item_size);
}

/* For a few words, this is faster than a call of memcpy(). */
static inline void copy_item(char *to, const char *from, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(uint64_t))
		memcpy(to + at, from + at, sizeof(uint64_t));
}

static size_t batch_items(const struct lanes *lanes)
{
	return ROUND_UP(lanes->memory / lanes->item_size, PAGE_ITEMS);
}

/* Most lanes have a few extents and some have very many, so they grow in small steps. */
static int grow_lane(struct lane *lane)
{
	size_t capacity = lane->capacity + lane->capacity / 8ULL + 2;
	struct extent *extents = NULL;

	if (capacity <= UINT32_MAX)
		extents =
			reallocarray(lane->extents, capacity, sizeof(*extents));
	if (!extents)
		return hwclock_fail_errno("cannot allocate " FILE_NAME);
	lane->extents = extents;
	lane->capacity = capacity;
	return 0;
}

/* The sorted items from @first up to @end are @lane's. */
static int add_extents(struct lanes *lanes, struct lane *lane, size_t first,
		       size_t end)
{
	while (first < end) {
		size_t count =
			min_u64(end - first, PAGE_ITEMS - first % PAGE_ITEMS);
		int err = lane->count == lane->capacity ? grow_lane(lane) : 0;

		if (err)
			return err;
		lane->extents[lane->count++] =
			(struct extent){ time_of(lanes, lanes->sorted, first),
					 lanes->nr_stored + first, count };
		first += count;
	}
	return 0;
}

static int write_sorted(struct lanes *lanes, size_t count)
{
	if (!lanes->spilled) {
		int err = hwclock_source_create(FILE_NAME, &lanes->file);

		lanes->spilled = true;
		if (err)
			return err;
	}
	lanes->nr_stored += count;
	return hwclock_source_append(&lanes->file, lanes->sorted,
				     count * lanes->item_size);
}

static uint64_t lane_of(const char *item, size_t size)
{
	return *(const uint64_t *)(item + size);
}

/* Give each lane its place among the sorted items. */
static int find_places(struct lanes *lanes, const char *item, size_t count)
{
	size_t size = lanes->item_size, first = 0;

	for (; count--; item += size + sizeof(uint64_t)) {
		uint64_t lane = lane_of(item, size);

		if (unlikely(lane >= lanes->nr_lanes) &&
		    hwclock_grow_zeroed(&lanes->lanes, &lanes->nr_lanes,
					lane + 1, sizeof(*lanes->lanes)))
			return HWCLOCK_ESYS;
		lanes->lanes[lane].place++;
	}
	for (size_t i = 0; i < lanes->nr_lanes; i++) {
		count = lanes->lanes[i].place;
		lanes->lanes[i].place = first;
		first += count;
	}
	return 0;
}

/* A counting sort by lane. */
static int sort_batch(struct lanes *lanes, const char *item, size_t count)
{
	size_t size = lanes->item_size, first = 0;
	int err = find_places(lanes, item, count);
	struct lane *list = lanes->lanes;
	char *sorted = lanes->sorted;

	if (err)
		return err;
	for (; count--; item += size + sizeof(uint64_t))
		copy_item(sorted + list[lane_of(item, size)].place++ * size,
			  item, size);
	for (size_t i = 0; !err && i < lanes->nr_lanes; i++) {
		err = add_extents(lanes, &list[i], first, list[i].place);
		first = list[i].place;
		list[i].place = 0;
	}
	return err;
}

/* If the first batch is not full, there is no need for a file. */
static int take_batch(void *context, const char *items, size_t count)
{
	struct lanes *lanes = context;
	int err;

	if (!lanes->sorted &&
	    hwclock_calloc(&lanes->sorted, count, lanes->item_size))
		return HWCLOCK_ESYS;
	err = sort_batch(lanes, items, count);
	if (err || (!lanes->spilled && count < batch_items(lanes)))
		return err;
	return write_sorted(lanes, count);
}

void hwclock_lanes_start(struct lanes *lanes)
{
	lanes->added = (struct batcher){
		.item_size = lanes->item_size + sizeof(uint64_t),
		.batch_items = batch_items(lanes),
		.take = take_batch,
		.context = lanes,
		.in_thread = lanes->in_thread,
	};
}

int hwclock_lanes_add(struct lanes *lanes, uint32_t lane, const void *item)
{
	void *room;
	int err = lanes_append(lanes, lane, &room);

	if (!err)
		copy_item(room, item, lanes->item_size);
	return err;
}

int hwclock_lanes_finish(struct lanes *lanes)
{
	int err = hwclock_batcher_finish(&lanes->added);

	if (err || !lanes->spilled)
		return err;
	free(lanes->sorted);
	lanes->sorted = NULL;
	/* More than a batch fits, so a pass through time reads each page about once. */
	for (lanes->nr_pages = 1;
	     lanes->nr_pages <= batch_items(lanes) / PAGE_ITEMS;)
		lanes->nr_pages *= 2;
	err = hwclock_calloc(&lanes->page_numbers, lanes->nr_pages,
			     sizeof(uint64_t));
	if (err)
		return err;
	return hwclock_calloc(&lanes->pages, lanes->nr_pages,
			      PAGE_ITEMS * lanes->item_size);
}

void hwclock_lanes_free(struct lanes *lanes)
{
	hwclock_batcher_free(&lanes->added);
	for (size_t i = 0; i < lanes->nr_lanes; i++)
		free(lanes->lanes[i].extents);
	if (lanes->spilled)
		hwclock_source_close(&lanes->file);
	free(lanes->lanes);
	free(lanes->sorted);
	free(lanes->pages);
	free(lanes->page_numbers);
}

/* NULL after a failure. */
static inline const char *items_of(struct lanes *lanes,
				   const struct extent *extent)
{
	uint64_t number = extent->first / PAGE_ITEMS,
		 first = number * PAGE_ITEMS;
	size_t size = lanes->item_size, slot;
	char *page;

	if (!lanes->spilled)
		return lanes->sorted + extent->first * size;
	if (lanes->error)
		return NULL;
	slot = number & (lanes->nr_pages - 1);
	page = lanes->pages + slot * PAGE_ITEMS * size;
	if (lanes->page_numbers[slot] != number + 1) {
		lanes->page_numbers[slot] = number + 1;
		lanes->error = hwclock_source_read(
			&lanes->file, first * size, page,
			min_u64(lanes->nr_stored - first, PAGE_ITEMS) * size);
		if (lanes->error)
			return NULL;
	}
	return page + (extent->first - first) * size;
}

/* As last_at_most(), but it first tries the few items around @guess. */
static inline size_t search_near(const char *items, size_t count, size_t size,
				 uint64_t value, size_t guess)
{
	const size_t tries = 6;

	guess = min_u64(guess, count - 1);
	for (size_t i = 0; i < tries; i++) {
		const char *item = items + guess * size;

		if (guess && *(const uint64_t *)item > value)
			guess--;
		else if (guess + 1 < count &&
			 *(const uint64_t *)(item + size) <= value)
			guess++;
		else
			return guess;
	}
	return last_at_most(items, count, size, value);
}

const void *hwclock_lanes_before(struct lanes *lanes, uint32_t number,
				 uint64_t time)
{
	struct lane *lane;
	const struct extent *extent;
	const char *items;

	if (number >= lanes->nr_lanes)
		return NULL;
	lane = &lanes->lanes[number];
	if (!lane->count || lane->extents->time >= time)
		return NULL;
	extent = &lane->extents[lane->last_extent];
	if (extent->time >= time ||
	    (lane->last_extent + 1 < lane->count && extent[1].time < time)) {
		lane->last_extent = search_near((const char *)lane->extents,
						lane->count, sizeof(*extent),
						time - 1, lane->last_extent);
		lane->last_item = PAGE_ITEMS;
		extent = &lane->extents[lane->last_extent];
	}
	items = items_of(lanes, extent);
	if (!items)
		return NULL;
	lane->last_item = search_near(items, extent->count, lanes->item_size,
				      time - 1, lane->last_item);
	return items + lane->last_item * lanes->item_size;
}
