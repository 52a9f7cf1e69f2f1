// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "name-list.h"

/* The Levenshtein distance, ignoring case. @b is shorter than LISTED_NAME_MAX. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t row[LISTED_NAME_MAX], length = strlen(b);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replaced =
				diagonal + (tolower((unsigned char)*a) !=
					    tolower((unsigned char)b[j - 1]));

			diagonal = row[j];
			row[j] = min_u64(replaced,
					 min_u64(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

static void insert(struct name_list *list, const char *name, size_t distance)
{
	size_t at = 0;

	for (size_t i = 0; i < list->count; i++) {
		if (!strcmp(list->best[i].name, name))
			return;
		at += list->best[i].distance <= distance;
	}
	if (at == NAME_LIST_MAX)
		return;
	list->count = min_u64(list->count + 1, NAME_LIST_MAX);
	memmove(&list->best[at + 1], &list->best[at],
		(list->count - 1 - at) * sizeof(*list->best));
	snprintf(list->best[at].name, LISTED_NAME_MAX, "%s", name);
	list->best[at].distance = distance;
}

void name_list_offer(struct name_list *list, const char *wanted,
		     const char *name)
{
	size_t length = strlen(name), wanted_length = strlen(wanted);
	size_t most = wanted_length / 3 + 1, distance;

	if (length >= LISTED_NAME_MAX)
		return;
	/* People leave out a namespace or a prefix more often than they mistype. */
	if (strcasestr(name, wanted)) {
		insert(list, name, min_u64(length - wanted_length, 2));
		return;
	}
	if (length > wanted_length + most || length + most < wanted_length)
		return;
	distance = edit_distance(wanted, name);
	if (distance <= most)
		insert(list, name, distance);
}

void name_list_add(struct name_list *list, const char *fmt, ...)
{
	char name[LISTED_NAME_MAX];
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(name, sizeof(name), fmt, ap);
	va_end(ap);
	list->others += list->count == NAME_LIST_MAX;
	insert(list, name, 0);
}

const char *name_list_text(struct name_list *list)
{
	char *at = list->text, *end = at + sizeof(list->text);

	*at = '\0';
	for (size_t i = 0; i < list->count; i++)
		at += snprintf(at, end - at, "%s'%s'", i ? ", " : "",
			       list->best[i].name);
	if (list->others)
		snprintf(at, end - at, " and %zu more", list->others);
	return list->text;
}
