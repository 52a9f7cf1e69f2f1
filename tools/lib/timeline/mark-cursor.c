// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "marks/internal.h"
#include "timeline/mark-cursor.h"

static int load(struct mark_cursor *cursor, size_t index)
{
	const void *item;
	int err;

	if (cursor->order)
		return hwclock_table_read(cursor->table.table, index, 1,
					  &cursor->mark);
	cursor->table.next = index;
	err = hwclock_table_peek(&cursor->table, &item);
	if (item)
		cursor->mark = *(const struct hwclock_mark *)item;
	return err;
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

	if (selection->mark_table) {
		cursor->table = table_cursor_all(&selection->mark_table->table);
		cursor->count = cursor->table.end;
	}
	if (recording->time->nr_restarts) {
		err = sort(cursor, recording->time);
		if (err)
			return err;
	}
	return hwclock_mark_cursor_step(cursor);
}

void hwclock_mark_cursor_free(struct mark_cursor *cursor)
{
	hwclock_table_cursor_free(&cursor->table);
	free(cursor->order);
}
