// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * libiberty does the work, except for the escapes in Rust's older scheme, which is still
 * the one that rustc uses by default. libiberty stops decoding a name at its first
 * letter that is not ASCII.
 */
/* This defines ARRAY_SIZE() too. */
#include <libiberty/demangle.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/demangle.h"

#define HASH_PREFIX "::h"
#define HASH_DIGITS 16
/* By default libiberty refuses C++ names of over 1 KiB. It takes 64 bytes of stack for each byte. */
#define MAX_CXX_SYMBOL 8192

/* Where the hash that ends a Rust path starts, or NULL if @path has none. */
static char *find_hash(char *path)
{
	size_t size = strlen(HASH_PREFIX) + HASH_DIGITS, length = strlen(path);
	char *hash;

	if (length <= size)
		return NULL;
	hash = path + length - size;
	if (strncmp(hash, HASH_PREFIX, strlen(HASH_PREFIX)) != 0 ||
	    strspn(hash + strlen(HASH_PREFIX), "0123456789abcdef") !=
		    HASH_DIGITS)
		return NULL;
	return hash;
}

static char *put_utf8(char *to, unsigned long code)
{
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*to++ = more ? (0xff80 >> more) | code >> (6 * more) : code;
	while (more--)
		*to++ = 0x80 | (code >> (6 * more) & 0x3f);
	return to;
}

/* The character that an escape such as "$LT$" or "$u20$" stands for, or 0. */
static unsigned long read_escape(const char *text)
{
	static const struct {
		char escape[5];
		char meaning;
	} escapes[] = { { "$SP$", '@' }, { "$BP$", '*' }, { "$RF$", '&' },
			{ "$LT$", '<' }, { "$GT$", '>' }, { "$LP$", '(' },
			{ "$RP$", ')' }, { "$C$", ',' } };
	unsigned long code;
	char *end;

	for (size_t i = 0; i < ARRAY_SIZE(escapes); i++) {
		if (!strncmp(text, escapes[i].escape,
			     strlen(escapes[i].escape)))
			return escapes[i].meaning;
	}
	if (strncmp(text, "$u", 2) != 0)
		return 0;
	code = strtoul(text + 2, &end, 16);
	return *end == '$' && code <= 0x10ffff ? code : 0;
}

/* In place, since no escape is shorter than its meaning. */
static void unescape(char *path)
{
	bool starts_name = true;
	char *to = path;

	for (const char *from = path; *from;) {
		unsigned long code = read_escape(from);

		if (code) {
			from = strchr(from + 1, '$') + 1;
			to = put_utf8(to, code);
		} else if (!strncmp(from, "..", 2)) {
			from += 2;
			to = mempcpy(to, "::", 2);
		} else if (starts_name && !strncmp(from, "_$", 2)) {
			/* The underscore is there only to make an identifier. */
			from++;
		} else {
			*to++ = *from++;
		}
		starts_name = to == path || to[-1] == ':';
	}
	*to = '\0';
}

char *hwclock_demangle(const char *symbol)
{
	char *name, *hash;

	if (!strncmp(symbol, "_R", 2))
		return rust_demangle(symbol, DMGL_NO_OPTS);
	if (strncmp(symbol, "_Z", 2) != 0 &&
	    strncmp(symbol, "_GLOBAL_", 8) != 0)
		return NULL;
	if (strlen(symbol) > MAX_CXX_SYMBOL)
		return NULL;
	name = cplus_demangle_v3(symbol, DMGL_NO_RECURSE_LIMIT);
	hash = name ? find_hash(name) : NULL;
	if (hash) {
		*hash = '\0';
		unescape(name);
	}
	return name;
}
