/* SPDX-License-Identifier: GPL-2.0 */
/* Rows whose columns the user has chosen. rows.h has the faster, fixed ones. */
#ifndef HWCLOCK_SCRIPT_FIELDS_H
#define HWCLOCK_SCRIPT_FIELDS_H

#include "../reader.h"

#define FIELDS_MAX 64

/* All zeros is none chosen. */
struct fields {
	uint8_t list[FIELDS_MAX];
	size_t count;
};

/* These give an exit status. */
int fields_parse(struct fields *fields, const char *text);
/* As print_rows(). */
int fields_print(const struct fields *fields, const struct reader *reader,
		 struct hwclock_iterator *events, bool csv, bool *any);

/* For --host: put the column "machine" first, unless the user has placed it. */
void fields_add_machine(struct fields *fields);
bool fields_need_symbols(const struct fields *fields);

#endif /* HWCLOCK_SCRIPT_FIELDS_H */
