// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "marks/internal.h"

int hwclock_marks_add(struct hwclock_marks *marks,
		      const struct hwclock_mark *given)
{
	size_t known = marks->names.count;
	uint32_t *id = hwclock_map_get(&marks->names, given->name,
				       strlen(given->name), sizeof(*id));
	struct hwclock_mark mark = *given;

	if (!id)
		return HWCLOCK_ESYS;
	if (marks->names.count > known)
		*id = known;
	mark.name = hwclock_map_key(id);
	mark.name_id = *id;
	return hwclock_table_add(&marks->table, &mark);
}

/* A total order, so that the order of the rows makes no difference. */
static int compare_marks(const void *left, const void *right)
{
	const struct hwclock_mark *a = left, *b = right;

	if (a->tsc != b->tsc)
		return a->tsc < b->tsc ? -1 : 1;
	if (a->end != b->end)
		return a->end > b->end ? -1 : 1;
	if (a->name != b->name)
		return strcmp(a->name, b->name);
	if (a->tid != b->tid)
		return a->tid < b->tid ? -1 : 1;
	if (a->id != b->id)
		return a->id < b->id ? -1 : 1;
	if (a->is_open != b->is_open)
		return a->is_open - b->is_open;
	return b->is_span - a->is_span;
}

int hwclock_marks_create(struct hwclock_marks **result, const char *path)
{
	struct hwclock_marks *marks = calloc(1, sizeof(*marks));

	*result = marks;
	if (!marks)
		return hwclock_fail_errno("cannot load %s", path);
	marks->table.item_size = sizeof(struct hwclock_mark);
	marks->table.compare = compare_marks;
	marks->path = strdup(path);
	return marks->path ? 0 : hwclock_fail_errno("cannot load %s", path);
}

int hwclock_marks_finish(struct hwclock_marks *marks)
{
	const void *items = NULL;
	int err = hwclock_table_sort(&marks->table) ?:
			  hwclock_table_view(&marks->table, &items);

	marks->items = items;
	return err;
}

int hwclock_marks_each(const struct hwclock_marks *marks,
		       int (*visit)(void *context,
				    const struct hwclock_mark *mark),
		       void *context)
{
	struct table_cursor cursor;
	const void *mark;
	int err;

	if (!marks)
		return 0;
	cursor = table_cursor_all(&marks->table);
	while (!(err = hwclock_table_peek(&cursor, &mark)) && mark &&
	       !(err = visit(context, mark)))
		cursor.next++;
	hwclock_table_cursor_free(&cursor);
	return err;
}

void hwclock_marks_free(struct hwclock_marks *marks)
{
	if (!marks)
		return;
	hwclock_map_free(&marks->names);
	hwclock_table_free(&marks->table);
	free(marks->path);
	free(marks);
}

size_t hwclock_marks_count(const struct hwclock_marks *marks)
{
	return marks ? marks->table.count : 0;
}

const struct hwclock_mark *hwclock_marks_get(const struct hwclock_marks *marks,
					     size_t index)
{
	return index < hwclock_marks_count(marks) ? &marks->items[index] : NULL;
}
