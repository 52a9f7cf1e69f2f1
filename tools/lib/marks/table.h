/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Tables of text, as programs, editors and spreadsheets save them. */
#ifndef HWCLOCK_MARKS_TABLE_H
#define HWCLOCK_MARKS_TABLE_H

#include "base/util.h"

#define TABLE_MAX_COLUMNS 256

struct table_row {
	char *fields[TABLE_MAX_COLUMNS];
	int count; /* up to the last that is not empty */
	bool ends_quoted; /* that last field was in quotes */
	uint32_t lines; /* more than 1 when quotes hold line breaks */
};

/* Split the row at *@text in place, and advance to the next. */
int hwclock_table_split(char **text, char separator, struct table_row *row);

/*
 * Parse @text as a whole number that is known to have kept all its digits.
 * Gives NULL, or the rest of a sentence that starts with the value.
 */
const char *hwclock_table_number(const char *text, uint64_t *value);

/* True for the likes of 1.234 and 1,234: the mark may be a decimal point. */
bool hwclock_table_is_ambiguous(const char *text);

#endif /* HWCLOCK_MARKS_TABLE_H */
