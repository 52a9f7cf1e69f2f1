// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "table.h"

#define SAMPLE_BYTES 512
#define DOS_END_OF_FILE '\x1a'

/* A malloc'ed string of *@size bytes, or NULL and errno. */
static char *to_utf8(const char *encoding, const char *text, size_t *size,
		     size_t growth)
{
	iconv_t converter = iconv_open("UTF-8", encoding);
	size_t left = *size, room = left * growth;
	char *in = (char *)text, *result, *out;

	if ((intptr_t)converter == -1)
		return NULL;
	result = out = malloc(room + 1);
	if (result && iconv(converter, &in, &left, &out, &room) == (size_t)-1) {
		free(result);
		result = NULL;
	} else if (result) {
		*out = '\0';
		*size = out - result;
	}
	iconv_close(converter);
	return result;
}

static bool is_ascii(const char *text)
{
	while (*text && !(*text & 0x80))
		text++;
	return !*text;
}

char *hwclock_table_from_legacy(const char *text)
{
	size_t size = strlen(text);
	char *copy;

	if (is_ascii(text))
		return NULL;
	copy = to_utf8("UTF-8", text, &size, 1);
	if (!copy)
		return to_utf8("WINDOWS-1252", text, &size, 3);
	free(copy);
	return NULL;
}

static bool starts_with(const char *text, size_t size, const char *magic,
			size_t len)
{
	return size >= len && !memcmp(text, magic, len);
}

#define HAS_MAGIC(magic) starts_with(text, size, magic, sizeof(magic) - 1)

static const char *wide_encoding(const char *text, size_t size)
{
	size_t sample = size < SAMPLE_BYTES ? size : SAMPLE_BYTES;
	size_t zeros[2] = { 0, 0 };

	if (HAS_MAGIC("\xff\xfe\0\0") || HAS_MAGIC("\0\0\xfe\xff"))
		return "UTF-32";
	if (HAS_MAGIC("\xff\xfe") || HAS_MAGIC("\xfe\xff"))
		return "UTF-16";

	/* With no byte order mark, digits still leave every other byte 0. */
	for (size_t i = 0; i < sample; i++)
		zeros[i & 1] += !text[i];
	if (zeros[1] > sample / 4 && zeros[0] <= sample / 32)
		return "UTF-16LE";
	if (zeros[0] > sample / 4 && zeros[1] <= sample / 32)
		return "UTF-16BE";
	return NULL;
}

static const char *binary_kind(const char *text, size_t size)
{
	if (HAS_MAGIC("PK\3\4") || HAS_MAGIC("\xd0\xcf\x11\xe0"))
		return "a workbook or an archive; save the sheet as CSV";
	if (HAS_MAGIC("\x1f\x8b") || HAS_MAGIC("\x28\xb5\x2f\xfd"))
		return "compressed; unpack it first";
	if (HAS_MAGIC("PERFILE2"))
		return "a recording, not a table of marks";
	return NULL;
}

static void unify_line_ends(char *text)
{
	char *in = strchr(text, '\r'), *out = in;

	if (!in)
		return;
	while (*in) {
		/* Text mode applied twice on Windows gives CR CR LF. */
		size_t returns = strspn(in, "\r");

		if (in[returns] != '\n') {
			memset(out, '\n', returns);
			out += returns;
		}
		in += returns;
		while (*in && *in != '\r')
			*out++ = *in++;
	}
	*out = '\0';
}

int hwclock_table_decode(char **text, size_t size)
{
	const char *encoding = wide_encoding(*text, size);
	const char *kind = binary_kind(*text, size);

	if (kind)
		return hwclock_fail(HWCLOCK_EDATA, "this file is %s", kind);
	if (encoding) {
		char *narrow = to_utf8(encoding, *text, &size, 2);

		if (!narrow)
			return hwclock_fail(
				errno == ENOMEM ? HWCLOCK_ESYS : HWCLOCK_EDATA,
				"cannot read this file as %s: %s", encoding,
				errno == EINVAL ? "it is cut short" :
						  strerror(errno));
		free(*text);
		*text = narrow;
	}

	if (size && (*text)[size - 1] == DOS_END_OF_FILE)
		size--;
	(*text)[size] = '\0';
	if (strlen(*text) != size)
		return hwclock_fail(HWCLOCK_EDATA,
				    "this file is not text: it has a NUL byte");
	unify_line_ends(*text);
	return 0;
}
