// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "marks/text.h"

#define READ_STEP 65536UL
#define DOS_END_OF_FILE '\x1a'

bool hwclock_text_is_utf8(const char *text)
{
	char *in = (char *)text;
	iconv_t converter;
	size_t left;

	while (*in && !(*in & 0x80))
		in++;
	if (!*in)
		return true;
	left = strlen(in);
	converter = iconv_open("UTF-8", "UTF-8");
	if ((intptr_t)converter == -1)
		return false;
	do {
		char copy[256], *out = copy;
		size_t room = sizeof(copy);

		iconv(converter, &in, &left, &out, &room);
	} while (left && errno == E2BIG);
	iconv_close(converter);
	return !left;
}

static bool starts_with(const char *text, size_t size, const char *magic,
			size_t len)
{
	return size >= len && !memcmp(text, magic, len);
}

#define HAS_MAGIC(magic) starts_with(text, size, magic, sizeof(magic) - 1)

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

static int too_large(void)
{
	return hwclock_fail(HWCLOCK_ELIMIT, "larger than the limit of %lu MiB",
			    TEXT_MAX_BYTES >> 20);
}

/* CR CR LF is one line end: text mode applied twice on Windows gives that. */
static int append(struct text_reader *reader, const char *text, size_t size)
{
	size_t start = reader->at - reader->buffer,
	       used = reader->end - reader->buffer;
	int err = hwclock_grow(&reader->buffer, &reader->capacity,
			       used + reader->returns + size + 1, 1);
	char *out = reader->buffer + used;

	if (err)
		return err;
	if (memchr(text, '\0', size))
		return hwclock_fail(
			HWCLOCK_EDATA,
			"this file has a NUL byte, so it is not UTF-8 text; save it as CSV UTF-8, or convert it as in 'iconv -f UTF-16 -t UTF-8'");
	for (const char *end = text + size; text < end;) {
		const char *stop = memchr(text, '\r', end - text) ?: end;

		if (stop == text) {
			reader->returns++;
			text++;
			continue;
		}
		if (*text != '\n')
			out = (char *)memset(out, '\n', reader->returns) +
			      reader->returns;
		reader->returns = 0;
		out = mempcpy(out, text, stop - text);
		text = stop;
	}
	*out = '\0';
	reader->at = reader->buffer + start;
	reader->end = out;
	return 0;
}

static int read_more(struct text_reader *reader)
{
	size_t size = fread(reader->raw, 1, READ_STEP, reader->file);
	const char *kind;
	int err;

	if (ferror(reader->file))
		return hwclock_fail_errno("cannot read");
	kind = reader->total ? NULL : binary_kind(reader->raw, size);
	if (kind)
		return hwclock_fail(HWCLOCK_EDATA, "this file is %s", kind);
	reader->total += size;
	if (reader->total > TEXT_MAX_BYTES)
		return too_large();
	reader->ended = feof(reader->file);
	err = append(reader, reader->raw, size);
	if (err)
		return err;
	if (reader->ended && reader->end > reader->at &&
	    reader->end[-1] == DOS_END_OF_FILE)
		*--reader->end = '\0';
	return 0;
}

int hwclock_text_open(struct text_reader *reader, FILE *file)
{
	struct stat st;
	int err;

	*reader = (struct text_reader){ .file = file };
	/* Only a pipe has to be read to know. */
	if (!fstat(fileno(file), &st) && (size_t)st.st_size > TEXT_MAX_BYTES)
		return too_large();
	reader->raw = malloc(READ_STEP);
	if (!reader->raw)
		return hwclock_fail_errno("cannot allocate a buffer");
	err = read_more(reader);
	if (err)
		return err;
	return hwclock_text_fill(reader);
}

int hwclock_text_fill(struct text_reader *reader)
{
	size_t left = reader->end - reader->at;
	int err = 0;

	if (reader->ended || left >= TEXT_MAX_ROW)
		return 0;
	reader->at = memmove(reader->buffer, reader->at, left + 1);
	reader->end = reader->at + left;
	while (!err && !reader->ended &&
	       (size_t)(reader->end - reader->at) < 2 * TEXT_MAX_ROW)
		err = read_more(reader);
	return err;
}

void hwclock_text_close(struct text_reader *reader)
{
	free(reader->buffer);
	free(reader->raw);
}
