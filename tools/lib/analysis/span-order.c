// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/span-order.h"
#include "marks/internal.h"
#include "timeline/filter.h"

#define MIN_SLOWEST_PER_NAME 3

struct ranked {
	uint64_t ticks;
	uint32_t name_id : 31, is_open : 1;
	uint32_t index; /* of the mark */
};

struct sorter {
	struct span_order *order;
	const struct hwclock_recording *recording;
	const struct hwclock_selection *selection;
	uint32_t index;
};

static int longest_first(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	if (a->ticks != b->ticks)
		return a->ticks > b->ticks ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

static int by_name(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	if (a->name_id != b->name_id)
		return a->name_id < b->name_id ? -1 : 1;
	if (a->is_open != b->is_open)
		return a->is_open ? 1 : -1;
	return longest_first(a, b);
}

static int by_longest_span(const void *left, const void *right)
{
	const struct name_range *a = *(void *const *)left,
				*b = *(void *const *)right;

	if (a->longest != b->longest)
		return a->longest > b->longest ? -1 : 1;
	return strcmp(a->group.name, b->group.name);
}

bool hwclock_mark_is_selected(const struct hwclock_recording *recording,
			      const struct hwclock_selection *given,
			      const struct hwclock_mark *mark)
{
	struct hwclock_selection only;

	if (hwclock_copy_sized(&only, sizeof(only), given))
		return false;
	if (only.start &&
	    hwclock_recording_perf_time(recording, mark->end) < only.start)
		return false;
	if (only.end &&
	    hwclock_recording_perf_time(recording, mark->tsc) > only.end)
		return false;
	if (only.span_id && only.span_id != mark->id)
		return false;
	if (only.span_name && strcmp(only.span_name, mark->name) != 0)
		return false;
	if (mark->tid < 0 || !only.nr_tids)
		return true;
	return hwclock_selection_has_task(&only, &recording->machine, mark->tid,
					  hwclock_recording_time_of(recording,
								    mark->end));
}

static bool is_recorded(const struct hwclock_recording *recording,
			const struct hwclock_mark *mark)
{
	uint64_t start = hwclock_unwrap_tsc(recording->time, mark->tsc);

	return start <= recording->last_ticks &&
	       start + (mark->end - mark->tsc) >= recording->first_ticks;
}

bool hwclock_span_is_selected(const struct hwclock_recording *recording,
			      const struct hwclock_selection *selection,
			      const struct hwclock_mark *mark)
{
	return mark->is_span && is_recorded(recording, mark) &&
	       hwclock_mark_is_selected(recording, selection, mark);
}

static int add_mark(void *context, const struct hwclock_mark *mark)
{
	struct sorter *sorter = context;
	struct span_order *order = sorter->order;
	const struct ranked span = { mark->end - mark->tsc, mark->name_id,
				     mark->is_open, sorter->index++ };
	struct name_range *name;
	uint64_t shown = span.ticks;

	if (!hwclock_mark_is_selected(sorter->recording, sorter->selection,
				      mark))
		return 0;
	order->nr_marks++;
	order->nr_spans += mark->is_span;
	if (!mark->is_span || !is_recorded(sorter->recording, mark))
		return 0;
	name = map_get(&order->ranges, mark->name_id, struct name_range);
	if (!name)
		return HWCLOCK_ESYS;
	if (sorter->recording->info.has_ns)
		shown = hwclock_recording_duration_ns(sorter->recording, shown);
	name->group.name = mark->name;
	name->longest = max_u64(name->longest, span.ticks);
	if (mark->is_open) {
		name->group.nr_open++;
	} else {
		name->group.count++;
		name->group.histogram[shown ? 64 - __builtin_clzll(shown) : 0]++;
	}
	return hwclock_table_add(&order->table, &span);
}

static int per_mille(const struct span_order *order,
		     const struct name_range *name, uint64_t share,
		     uint64_t *ticks)
{
	uint64_t rank =
		name->group.count - (name->group.count * share + 999) / 1000;
	struct ranked span = {};
	int err =
		hwclock_table_read(&order->table, name->first + rank, 1, &span);

	*ticks = span.ticks;
	return err;
}

static int add_name(struct span_order *order, struct name_range *name)
{
	const struct ranked last = { 0,
				     *(const uint32_t *)hwclock_map_key(name),
				     false, UINT32_MAX };
	struct hwclock_span_group *group = &name->group;
	int err = hwclock_table_search(&order->table, &last, &name->first,
				       order->table.count);

	name->first -= group->count;
	order->names[order->nr_names++] = name;
	if (err || !group->count)
		return err;
	return per_mille(order, name, 500, &group->median)	 ?:
		       per_mille(order, name, 990, &group->p99)	 ?:
		       per_mille(order, name, 999, &group->p999) ?:
		       per_mille(order, name, 1000, &group->max);
}

int hwclock_span_order(struct span_order *order,
		       const struct hwclock_recording *recording,
		       const struct hwclock_selection *selection)
{
	struct sorter sorter = { order, recording, selection, 0 };
	struct name_range *name;
	int err;

	*order = (struct span_order){
		.marks = selection->mark_table,
		.table = { .item_size = sizeof(struct ranked),
			   .compare = by_name },
	};
	err = hwclock_marks_each(order->marks, add_mark, &sorter) ?:
		      hwclock_table_sort(&order->table)		  ?:
		      hwclock_calloc(&order->names, order->ranges.count,
				     sizeof(void *));
	map_for_each(&order->ranges, name)
		err = err ?: add_name(order, name);
	if (!err)
		qsort(order->names, order->nr_names, sizeof(void *),
		      by_longest_span);
	return err;
}

void hwclock_span_order_free(struct span_order *order)
{
	hwclock_table_free(&order->table);
	hwclock_map_free(&order->ranges);
	free(order->names);
}

int hwclock_span_at(const struct span_order *order,
		    const struct name_range *name, uint64_t rank,
		    struct hwclock_mark *mark)
{
	struct ranked span;

	return hwclock_table_read(&order->table, name->first + rank, 1, &span) ?:
		       hwclock_table_read(&order->marks->table, span.index, 1,
					  mark);
}

int hwclock_spans_slowest(const struct span_order *order, size_t top,
			  struct hwclock_mark **marks, size_t *count)
{
	size_t share =
		max_u64(top / (order->nr_names ?: 1), MIN_SLOWEST_PER_NAME);
	size_t found = 0, capacity = 0;
	struct ranked *spans = NULL;
	int err = 0;

	for (size_t i = 0; !err && i < min_u64(order->nr_names, top); i++) {
		const struct name_range *name = order->names[i];
		size_t ended = min_u64(name->group.count, share);
		size_t open = min_u64(name->group.nr_open, share);

		err = hwclock_grow(&spans, &capacity, found + ended + open,
				   sizeof(*spans));
		if (!err)
			err = hwclock_table_read(&order->table, name->first,
						 ended, spans + found);
		if (!err)
			err = hwclock_table_read(
				&order->table, name->first + name->group.count,
				open, spans + found + ended);
		found += ended + open;
	}
	if (!err && spans)
		qsort(spans, found, sizeof(*spans), longest_first);
	found = min_u64(found, top);
	err = err ?: hwclock_calloc(marks, found, sizeof(**marks));
	for (*count = 0; !err && spans && *count < found; ++*count)
		err = hwclock_table_read(&order->marks->table,
					 spans[*count].index, 1,
					 &(*marks)[*count]);
	free(spans);
	return err;
}
