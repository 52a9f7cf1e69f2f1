// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "internal.h"
#include "table.h"

#define READ_STEP 65536

int hwclock_marks_add(struct hwclock_marks *marks, struct hwclock_mark *mark)
{
	size_t known = marks->names.count;
	uint32_t *id = hwclock_map_get(&marks->names, mark->name,
				       strlen(mark->name), sizeof(*id));
	int err;

	if (!id)
		return HWCLOCK_ESYS;
	if (marks->names.count > known)
		*id = known;
	err = hwclock_grow(&marks->items, &marks->capacity, marks->count + 1,
			   sizeof(*mark));
	if (err)
		return err;
	mark->name = hwclock_map_key(id);
	mark->name_id = *id;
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

static int too_large(void)
{
	return hwclock_fail(HWCLOCK_ELIMIT, "larger than the limit of %lu MiB",
			    TABLE_MAX_BYTES >> 20);
}

static int read_table(FILE *file, char **text)
{
	size_t size = 0, capacity = 0;
	struct stat st;

	/* Only a pipe has to be read to know. */
	if (!fstat(fileno(file), &st) && (size_t)st.st_size > TABLE_MAX_BYTES)
		return too_large();
	do {
		int err =
			hwclock_grow(text, &capacity, size + READ_STEP + 1, 1);

		if (err)
			return err;
		size += fread(*text + size, 1, READ_STEP, file);
		if (ferror(file))
			return hwclock_fail_errno("cannot read");
		if (size > TABLE_MAX_BYTES)
			return too_large();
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
	hwclock_map_free(&marks->names);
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
