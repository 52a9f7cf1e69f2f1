// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "marks/internal.h"
#include "timeline/mark-cursor.h"

static int load(struct mark_cursor *cursor, size_t index)
{
	const struct hwclock_selection *selection = cursor->selection;
	const struct hwclock_timeline_mark *own;
	const void *item;
	int err;

	if (selection->mark_table && cursor->order)
		return hwclock_table_read(cursor->table.table, index, 1,
					  &cursor->mark);
	if (selection->mark_table) {
		cursor->table.next = index;
		err = hwclock_table_peek(&cursor->table, &item);
		if (item)
			cursor->mark = *(const struct hwclock_mark *)item;
		return err;
	}
	own = &selection->marks[index];
	cursor->mark = (struct hwclock_mark){
		.tsc = own->tsc,
		.end = own->end ?: own->tsc,
		.name = own->name,
		.tid = own->tid,
		.is_span = own->end,
	};
	return 0;
}

int hwclock_mark_cursor_step(struct mark_cursor *cursor)
{
	size_t at = cursor->taken;
	int err;

	cursor->ended = at == cursor->count;
	cursor->place.ticks = UINT64_MAX;
	if (cursor->ended)
		return 0;
	cursor->taken++;
	err = load(cursor, cursor->order ? cursor->order[at].index : at);
	cursor->place = cursor->order ?
				cursor->order[at] :
				(struct mark_place){ cursor->mark.tsc, at };
	return err;
}

/* Marks are sorted by their TSC, which is not by time if that restarted. */
static int sort(struct mark_cursor *cursor, const struct hwclock_timebase *time)
{
	struct mark_place *order;
	int err = hwclock_calloc(&order, cursor->count, sizeof(*order));

	for (size_t i = 0; !err && i < cursor->count; i++) {
		err = load(cursor, i);
		order[i] = (struct mark_place){
			hwclock_unwrap_tsc(time, cursor->mark.tsc), i
		};
	}
	cursor->order = order;
	if (!err)
		qsort(order, cursor->count, sizeof(*order),
		      compare_leading_u64);
	return err;
}

int hwclock_mark_cursor_start(struct mark_cursor *cursor,
			      const struct hwclock_recording *recording,
			      const struct hwclock_selection *selection)
{
	int err;

	cursor->selection = selection;
	cursor->count = selection->nr_marks;
	if (selection->mark_table) {
		cursor->table = table_cursor_all(&selection->mark_table->table);
		cursor->count = cursor->table.end;
	}
	err = recording->time->nr_restarts ? sort(cursor, recording->time) : 0;
	return err ?: hwclock_mark_cursor_step(cursor);
}

void hwclock_mark_cursor_free(struct mark_cursor *cursor)
{
	hwclock_table_cursor_free(&cursor->table);
	free(cursor->order);
}
