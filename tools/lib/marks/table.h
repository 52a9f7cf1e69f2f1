/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Tables of text, as programs, editors and spreadsheets save them. */
#ifndef HWCLOCK_MARKS_TABLE_H
#define HWCLOCK_MARKS_TABLE_H

#include "base/util.h"

#define TABLE_MAX_BYTES (1UL << 30)
#define TABLE_MAX_COLUMNS 256

/*
 * Replace the malloc'ed @size bytes at *@text, which have room for one more,
 * by a string in an encoding that extends ASCII, with lines that end in LF.
 */
int hwclock_table_decode(char **text, size_t size);

/*
 * NULL when @text is UTF-8 or not Windows-1252 either; otherwise a malloc'ed
 * copy in UTF-8.
 */
char *hwclock_table_from_legacy(const char *text);

struct table_row {
	char *fields[TABLE_MAX_COLUMNS];
	int count; /* up to the last that is not empty */
	uint32_t lines; /* more than 1 when quotes hold line breaks */
};

/* Split the row at *@text in place, and advance to the next. */
int hwclock_table_split(char **text, char separator, struct table_row *row);

/*
 * Parse @text as a whole number that is known to have kept all its digits.
 * Gives NULL, or the rest of a sentence that starts with the value.
 */
const char *hwclock_table_number(const char *text, uint64_t *value);

#endif /* HWCLOCK_MARKS_TABLE_H */
