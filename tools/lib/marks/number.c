// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <string.h>
#include <strings.h>

#include "table.h"

#define DIGITS "0123456789"
#define EXACT_IN_DOUBLE (1ULL << 53)

static const char rounded[] =
	"has been rounded, probably by a spreadsheet; use the original file, or import the column as text";
static const char not_a_number[] =
	"is not a whole number in decimal or 0x hexadecimal";
static const char too_large[] = "does not fit in 64 bits";

static bool only(const char *text, const char *allowed)
{
	return *text && !text[strspn(text, allowed)];
}

static bool is_scientific(const char *text)
{
	size_t len = strspn(text, DIGITS ".,");
	const char *exponent = text + len + 1;

	if (!len || (text[len] != 'e' && text[len] != 'E'))
		return false;
	/* 12e4 with no point or sign is more likely hexadecimal without 0x. */
	if (*exponent == '+' || *exponent == '-')
		return only(exponent + 1, DIGITS);
	return strpbrk(text, ".,") && only(exponent, DIGITS);
}

/* Rewrite 1.234E+3 as 1234, if it has every digit down to the units. */
static bool expand_scientific(char *text)
{
	size_t decimals = strspn(text + 2, DIGITS);
	const char *exponent = text + 2 + decimals;
	uint64_t power;

	if (!strchr(".,", text[1]) || !strchr("eE", *exponent++) ||
	    !hwclock_parse_u64(exponent + (*exponent == '+'), &power) ||
	    power != decimals)
		return false;
	memmove(text + 1, text + 2, decimals);
	text[1 + decimals] = '\0';
	return true;
}

/* Cut the ".0" off a number that was printed as floating point. */
static bool cut_zero_fraction(char *text)
{
	char *point = text + strlen(text);
	size_t zeros = 0;

	for (; point > text && point[-1] == '0'; point--)
		zeros++;
	if (!zeros || point == text || !strchr(".,", *--point) ||
	    strchr(text, *point) != point)
		return false;
	*point = '\0';
	return true;
}

/* Remove the separators from 1,234,567 and its like in other locales. */
static bool ungroup(char *text)
{
	static const char *const separators[] = {
		",",
		".",
		" ",
		"'",
		"_",
		"\xc2\xa0",
		"\xe2\x80\xaf",
		"\xe2\x80\x99",
	};
	size_t lead = strspn(text, DIGITS), len;
	char *in = text + lead, *out = in;
	const char *separator = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(separators); i++) {
		if (!strncmp(in, separators[i], strlen(separators[i])))
			separator = separators[i];
	}
	if (!separator || !lead || lead > 3 || *text == '0')
		return !*in;

	len = strlen(separator);
	for (; !strncmp(in, separator, len); in += len + 3) {
		if (strspn(in + len, DIGITS) != 3)
			return false;
		memmove(out, in + len, 3);
		out += 3;
	}
	if (*in)
		return false;
	*out = '\0';
	return true;
}

/* Take off what makes a spreadsheet treat a number as text. */
static void unwrap(char *number, const char *text, size_t len)
{
	if (len > 3 && !strncmp(text, "=\"", 2) && text[len - 1] == '"') {
		text += 2;
		len -= 3;
	} else if (*text == '\'' || *text == '+') {
		text++;
		len--;
	}
	while (len && text[len - 1] == ' ')
		len--;
	memcpy(number, text, len);
	number[len] = '\0';
}

bool hwclock_table_is_ambiguous(const char *text)
{
	size_t lead;

	/* Nearly every number ends here, and strspn() is slow to start. */
	if (!strchr(text, '.') && !strchr(text, ','))
		return false;
	text += strspn(text, " '+=\"");
	lead = strspn(text, DIGITS);
	if (!lead || lead > 3 || (text[lead] != '.' && text[lead] != ','))
		return false;
	text += lead + 1;
	return strspn(text, DIGITS) == 3 && !text[3 + strspn(text + 3, " \"")];
}

const char *hwclock_table_number(const char *text, uint64_t *value)
{
	bool was_float;
	char number[64] = "";

	if (hwclock_parse_u64(text, value))
		return NULL;
	text += strspn(text, " ");
	if (strlen(text) >= sizeof(number))
		return only(text, DIGITS) ? too_large : not_a_number;
	unwrap(number, text, strlen(text));
	if (hwclock_parse_u64(number, value))
		return NULL;

	was_float = is_scientific(number);
	if (was_float && !expand_scientific(number))
		return rounded;
	if (number[0] == '-' && only(number + 1, DIGITS))
		return "is negative";
	if (!strncasecmp(number, "0x", 2))
		return only(number + 2, DIGITS "abcdefABCDEF") ? too_large :
								 not_a_number;
	if (!only(number, DIGITS) && only(number, DIGITS "abcdefABCDEF"))
		return "is not decimal; hexadecimal needs 0x in front";

	was_float |= cut_zero_fraction(number);
	if (!ungroup(number) || !only(number, DIGITS))
		return not_a_number;
	if (!hwclock_parse_u64(number, value))
		return too_large;
	return was_float && *value >= EXACT_IN_DOUBLE ? rounded : NULL;
}
