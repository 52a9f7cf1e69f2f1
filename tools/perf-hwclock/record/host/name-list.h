/* SPDX-License-Identifier: GPL-2.0 */
/* A few names for an error message: the nearest to a wrong one, or candidates. */
#ifndef HWCLOCK_RECORD_NAME_LIST_H
#define HWCLOCK_RECORD_NAME_LIST_H

#include "base/util.h"

#define NAME_LIST_MAX 5
#define LISTED_NAME_MAX 128

/* All zeros is empty. */
struct name_list {
	struct {
		char name[LISTED_NAME_MAX];
		size_t distance;
	} best[NAME_LIST_MAX];
	size_t count;
	size_t others; /* candidates for which there was no room */
	char text[NAME_LIST_MAX * (LISTED_NAME_MAX + 4) + 32];
};

/* Keep @name if it is among the most like @wanted so far. */
void name_list_offer(struct name_list *list, const char *wanted,
		     const char *name);
/* Keep a candidate, or count it if the list is full. */
__printf(2, 3) void name_list_add(struct name_list *list, const char *fmt, ...);

/* The names, in quotes and separated by commas. */
const char *name_list_text(struct name_list *list);

#endif /* HWCLOCK_RECORD_NAME_LIST_H */
