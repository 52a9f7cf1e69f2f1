// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <string.h>

#include "table.h"

/*
 * Padding includes the no-break and zero-width spaces of pasted text, and the
 * byte order mark, which joined files have in the middle too.
 */
static size_t padding_at(const char *text, char separator)
{
	static const char *const wide[] = { "\xc2\xa0", "\xe2\x80\x8b",
					    "\xef\xbb\xbf" };

	if (!(*text & 0x80))
		return (*text == ' ' || *text == '\t') && *text != separator;
	for (size_t i = 0; i < ARRAY_SIZE(wide); i++) {
		if (!strncmp(text, wide[i], strlen(wide[i])))
			return strlen(wide[i]);
	}
	return 0;
}

static char *skip_padding(char *text, char separator)
{
	size_t len;

	while ((len = padding_at(text, separator)))
		text += len;
	return text;
}

static bool ends_field(char c, char separator)
{
	return !c || c == '\n' || c == separator;
}

/* These leave *@text at the separator and give the end of the field's value. */
static char *scan_plain(char **text, char separator)
{
	char *at = *text, *end = at;

	while (!ends_field(*at, separator)) {
		size_t padding = padding_at(at, separator);

		if (padding)
			at += padding;
		else
			end = ++at;
	}
	*text = at;
	return end;
}

static char *scan_quoted(char **text, char separator, uint32_t *lines)
{
	char *end = *text, *at = end + 1;

	while (*at != '"' || *++at == '"') {
		if (!*at) {
			hwclock_set_error("a quote is never closed");
			return NULL;
		}
		*lines += *at == '\n';
		*end++ = *at++;
	}
	*text = skip_padding(at, separator);
	if (!ends_field(**text, separator)) {
		hwclock_set_error(
			"text follows a closing quote; a quote inside quotes is written twice");
		return NULL;
	}
	return end;
}

int hwclock_table_split(char **text, char separator, struct table_row *row)
{
	char *at = *text, after;
	size_t column = 0;

	row->count = 0;
	row->lines = 1;
	do {
		char *field = skip_padding(at, separator), *end;
		bool quoted;

		/* ="123" is how a spreadsheet is told to keep every digit. */
		if (field[0] == '=' && field[1] == '"')
			field++;
		at = field;
		quoted = *at == '"';
		end = quoted ? scan_quoted(&at, separator, &row->lines) :
			       scan_plain(&at, separator);
		if (!end)
			return HWCLOCK_EDATA;
		after = *at;
		at += !!after;
		*end = '\0';

		if (column < TABLE_MAX_COLUMNS)
			row->fields[column] = field;
		else if (*field)
			return hwclock_fail(HWCLOCK_ELIMIT,
					    "more than %d columns",
					    TABLE_MAX_COLUMNS);
		column++;
		if (*field) {
			row->count = column;
			row->ends_quoted = quoted;
		}
	} while (after == separator);
	*text = at;
	return 0;
}
