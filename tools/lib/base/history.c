// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * An item of size class N is at most 2^N long, so it reaches into two aligned cells
 * of that size at most. The items are sorted by class, first cell and time, and a
 * lookup searches two cells of each class.
 */
#include <stdlib.h>

#include "base/history.h"

static unsigned int class_of(const struct history_item *item)
{
	return min_u64(64 - __builtin_clzll((item->end - item->start - 1) | 1),
		       63);
}

/* The items of one class, and the addresses between which they lie. */
struct size_class {
	unsigned int shift;
	size_t first, end;
	uint64_t low, high;
};

static int compare_key(const struct history_item *item, unsigned int shift,
		       uint64_t cell, uint64_t time)
{
	if (item->start >> shift != cell)
		return item->start >> shift < cell ? -1 : 1;
	return (item->from > time) - (item->from < time);
}

static int by_cell(const void *a, const void *b)
{
	const struct history_item *x = a, *y = b;
	int shift = class_of(y);

	return (int)class_of(x) - shift					 ?:
		       compare_key(x, shift, y->start >> shift, y->from) ?:
		       (x->order > y->order) - (x->order < y->order);
}

int hwclock_history_add(struct history *history, struct history_item item)
{
	int err;

	if (item.end <= item.start)
		return 0;
	err = hwclock_grow(&history->items, &history->capacity,
			   history->count + 1, sizeof(item));
	if (err)
		return err;
	item.order = history->count;
	history->items[history->count++] = item;
	return 0;
}

static int find_classes(struct history *history)
{
	struct size_class *class = NULL;

	for (size_t i = 0; i < history->count; i++) {
		const struct history_item *item = &history->items[i];

		if (!class || class->shift != class_of(item)) {
			if (hwclock_grow(&history->classes,
					 &history->classes_capacity,
					 history->nr_classes + 1,
					 sizeof(*class)))
				return HWCLOCK_ESYS;
			class = &history->classes[history->nr_classes++];
			*class = (struct size_class){ .shift = class_of(item),
						      .first = i,
						      .low = item->start };
		}
		class->end = i + 1;
		class->low = min_u64(class->low, item->start);
		class->high = max_u64(class->high, item->end);
	}
	return 0;
}

static int sort_for_lookups(struct history *history)
{
	int err;

	qsort(history->items, history->count, sizeof(*history->items), by_cell);
	history->nr_classes = 0;
	err = find_classes(history);
	history->nr_sorted = err ? 0 : history->count;
	return err;
}

int hwclock_history_finish(struct history *history)
{
	struct history_item *items = history->items;
	uint64_t end = 0, earliest = 0;
	int err = 0;

	if (!history->count)
		return 0;
	/* Of items that overlap, even by way of others, all but the earliest count as changes. */
	qsort(items, history->count, sizeof(*items), compare_leading_u64);
	for (size_t i = 0; !err && i < history->count; i++) {
		if (items[i].start < end) {
			err = hwclock_moments_add(&history->changes,
						  max_u64(earliest,
							  items[i].from));
			earliest = min_u64(earliest, items[i].from);
		} else {
			earliest = items[i].from;
		}
		end = max_u64(end, items[i].end);
	}
	hwclock_moments_sort(&history->changes);
	if (err)
		return err;
	return sort_for_lookups(history);
}

int hwclock_history_refresh(struct history *history)
{
	size_t unsorted = history->count - history->nr_sorted;

	if (unsorted < 16 + history->nr_sorted / 16)
		return 0;
	return sort_for_lookups(history);
}

void hwclock_history_free(struct history *history)
{
	free(history->items);
	free(history->classes);
	free(history->changes.times);
}

/* The index of the first item that sorts after the key. */
static size_t search(const struct history *history,
		     const struct size_class *class, uint64_t cell,
		     uint64_t time)
{
	size_t low = class->first, high = class->end;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_key(&history->items[middle], class->shift, cell,
				time) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Step from @time to later items of the cell, or to earlier ones, until one has @address. */
static const struct history_item *scan(const struct history *history,
				       const struct size_class *class,
				       uint64_t cell, uint64_t address,
				       uint64_t time, bool later)
{
	for (size_t at = search(history, class, cell, time) - !later;
	     at >= class->first && at < class->end; at += later ? 1 : -1) {
		const struct history_item *item = &history->items[at];

		if (item->start >> class->shift != cell)
			break;
		if (address >= item->start && address < item->end)
			return item;
	}
	return NULL;
}

static bool is_newer(const struct history_item *a, const struct history_item *b)
{
	return a->from != b->from ? a->from > b->from : a->order > b->order;
}

static const struct history_item *
find(const struct history *history, uint64_t address, uint64_t time, bool later)
{
	const struct history_item *best = NULL;

	for (size_t i = 0; i < history->nr_classes; i++) {
		const struct size_class *class = &history->classes[i];

		if (address < class->low || address >= class->high)
			continue;
		for (uint64_t back = 0; back < 2; back++) {
			const struct history_item *item =
				scan(history, class,
				     (address >> class->shift) - back, address,
				     time, later);

			if (item && (!best || is_newer(item, best) != later))
				best = item;
		}
	}
	for (size_t i = history->nr_sorted; i < history->count; i++) {
		const struct history_item *item = &history->items[i];

		if (address >= item->start && address < item->end &&
		    (item->from > time) == later &&
		    (!best || is_newer(item, best) != later))
			best = item;
	}
	return best;
}

const struct history_item *hwclock_history_at(const struct history *history,
					      uint64_t address, uint64_t time)
{
	return find(history, address, time, false);
}

const struct history_item *hwclock_history_after(const struct history *history,
						 uint64_t address,
						 uint64_t time)
{
	return find(history, address, time, true);
}

int hwclock_moments_add(struct moments *moments, uint64_t time)
{
	int err = hwclock_grow(&moments->times, &moments->capacity,
			       moments->count + 1, sizeof(time));

	if (!err)
		moments->times[moments->count++] = time;
	return err;
}

void hwclock_moments_sort(struct moments *moments)
{
	if (moments->count)
		qsort(moments->times, moments->count, sizeof(*moments->times),
		      compare_leading_u64);
}

void hwclock_moments_narrow(const struct moments *moments, uint64_t time,
			    struct period *period)
{
	size_t at;

	if (!moments->count)
		return;
	at = last_at_most(moments->times, moments->count, sizeof(time), time);
	if (moments->times[at] <= time)
		period->from = max_u64(period->from, moments->times[at++]);
	if (at < moments->count)
		period->until = min_u64(period->until, moments->times[at]);
}
