// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "marks/text.h"

#define READ_STEP 65536UL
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

char *hwclock_text_from_legacy(const char *text)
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

static int too_large(void)
{
	return hwclock_fail(HWCLOCK_ELIMIT, "larger than the limit of %lu MiB",
			    TEXT_MAX_BYTES >> 20);
}

static int read_raw(struct text_reader *reader)
{
	size_t size = fread(reader->raw + reader->raw_size, 1,
			    READ_STEP - reader->raw_size, reader->file);

	if (ferror(reader->file))
		return hwclock_fail_errno("cannot read");
	reader->raw_size += size;
	reader->total += size;
	return reader->total > TEXT_MAX_BYTES ? too_large() : 0;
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
		return hwclock_fail(HWCLOCK_EDATA,
				    "this file is not text: it has a NUL byte");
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

/* Half a character stays in the raw bytes, until the rest has been read. */
static int append_wide(struct text_reader *reader)
{
	char *in = reader->raw, *narrow = reader->raw + READ_STEP,
	     *out = narrow;
	size_t room = 2 * READ_STEP;

	if (iconv(reader->converter, &in, &reader->raw_size, &out, &room) ==
		    (size_t)-1 &&
	    (errno != EINVAL || reader->ended))
		return hwclock_fail(
			HWCLOCK_EDATA, "cannot read this file as %s: %s",
			reader->encoding,
			errno == EINVAL ? "it is cut short" : strerror(errno));
	memmove(reader->raw, in, reader->raw_size);
	return append(reader, narrow, out - narrow);
}

static int decode(struct text_reader *reader)
{
	int err;

	reader->ended = feof(reader->file);
	if (reader->encoding) {
		err = append_wide(reader);
	} else {
		err = append(reader, reader->raw, reader->raw_size);
		reader->raw_size = 0;
	}
	if (!err && reader->ended && reader->end > reader->at &&
	    reader->end[-1] == DOS_END_OF_FILE)
		*--reader->end = '\0';
	return err;
}

int hwclock_text_open(struct text_reader *reader, FILE *file)
{
	const char *kind, *encoding;
	struct stat st;
	int err;

	*reader = (struct text_reader){ .file = file };
	/* Only a pipe has to be read to know. */
	if (!fstat(fileno(file), &st) && (size_t)st.st_size > TEXT_MAX_BYTES)
		return too_large();
	reader->raw = malloc(3 * READ_STEP);
	if (!reader->raw)
		return hwclock_fail_errno("cannot allocate a buffer");
	err = read_raw(reader);
	if (err)
		return err;
	kind = binary_kind(reader->raw, reader->raw_size);
	if (kind)
		return hwclock_fail(HWCLOCK_EDATA, "this file is %s", kind);
	encoding = wide_encoding(reader->raw, reader->raw_size);
	if (encoding) {
		reader->converter = iconv_open("UTF-8", encoding);
		if ((intptr_t)reader->converter == -1)
			return hwclock_fail_errno("cannot read %s", encoding);
		reader->encoding = encoding;
	}
	return decode(reader) ?: hwclock_text_fill(reader);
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
		err = read_raw(reader) ?: decode(reader);
	return err;
}

void hwclock_text_close(struct text_reader *reader)
{
	if (reader->encoding)
		iconv_close(reader->converter);
	free(reader->buffer);
	free(reader->raw);
}
