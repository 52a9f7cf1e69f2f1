// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"
#include "table.h"

#define READ_STEP 65536

struct name {
	const char *text;
	uint32_t id;
	char storage[];
};

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct name *)a)->text,
		      ((const struct name *)b)->text);
}

static const struct name *intern(struct hwclock_marks *marks, const char *text)
{
	struct name key = { .text = text }, *name;
	struct name **found = tfind(&key, &marks->names, compare_names);
	size_t size;

	if (found)
		return *found;
	size = strlen(text) + 1;
	name = malloc(sizeof(*name) + size);
	if (!name)
		return NULL;
	name->text = memcpy(name->storage, text, size);
	name->id = marks->nr_names++;
	found = tsearch(name, &marks->names, compare_names);
	if (found)
		return *found;
	free(name);
	return NULL;
}

int hwclock_marks_add(struct hwclock_marks *marks, struct hwclock_mark *mark)
{
	const struct name *name = intern(marks, mark->name);
	int err;

	if (!name)
		return hwclock_fail_errno("cannot keep the name");
	err = hwclock_grow(&marks->items, &marks->capacity, marks->count + 1,
			   sizeof(*mark));
	if (err)
		return err;
	mark->name = name->text;
	mark->name_id = name->id;
	marks->items[marks->count++] = *mark;
	return 0;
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
	return b->is_span - a->is_span;
}

static int read_table(FILE *file, char **text)
{
	size_t size = 0, capacity = 0;

	do {
		int err =
			hwclock_grow(text, &capacity, size + READ_STEP + 1, 1);

		if (err)
			return err;
		size += fread(*text + size, 1, READ_STEP, file);
		if (ferror(file))
			return hwclock_fail_errno("cannot read");
		if (size > TABLE_MAX_BYTES)
			return hwclock_fail(HWCLOCK_ELIMIT,
					    "larger than the limit of %lu MiB",
					    TABLE_MAX_BYTES >> 20);
	} while (!feof(file));
	return hwclock_table_decode(text, size);
}

static int load(struct hwclock_marks *marks, hwclock_warn_fn *warn,
		void *context)
{
	FILE *file = fopen(marks->path, "re");
	char *text = NULL;
	int err;

	if (!file)
		return hwclock_fail_errno("cannot open %s", marks->path);
	err = read_table(file, &text);
	fclose(file);
	if (err)
		hwclock_set_error("%s: %s", marks->path, hwclock_error());
	else
		err = hwclock_marks_parse(marks, text, warn, context);
	free(text);

	if (!err && marks->count)
		qsort(marks->items, marks->count, sizeof(*marks->items),
		      compare_marks);
	return err;
}

int hwclock_marks_load(struct hwclock_marks **result, const char *path,
		       hwclock_warn_fn *warn, void *context)
{
	struct hwclock_marks *marks;
	int err;

	if (!result || !path)
		return hwclock_fail(HWCLOCK_EARG, "no marks file was named");
	*result = NULL;
	marks = calloc(1, sizeof(*marks));
	if (marks)
		marks->path = strdup(path);
	if (marks && marks->path)
		err = load(marks, warn, context);
	else
		err = hwclock_fail_errno("cannot load %s", path);

	if (err)
		hwclock_marks_free(marks);
	else
		*result = marks;
	return err;
}

void hwclock_marks_free(struct hwclock_marks *marks)
{
	if (!marks)
		return;
	tdestroy(marks->names, free);
	free(marks->items);
	free(marks->path);
	free(marks);
}

size_t hwclock_marks_count(const struct hwclock_marks *marks)
{
	return marks ? marks->count : 0;
}

const struct hwclock_mark *hwclock_marks_get(const struct hwclock_marks *marks,
					     size_t index)
{
	return index < hwclock_marks_count(marks) ? &marks->items[index] : NULL;
}
