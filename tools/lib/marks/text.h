/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Reads a text file in pieces, however it was encoded and its lines were ended. */
#ifndef HWCLOCK_MARKS_TEXT_H
#define HWCLOCK_MARKS_TEXT_H

#include <iconv.h>
#include <stdio.h>

#include "base/util.h"

#define TEXT_MAX_BYTES (1UL << 30)
#define TEXT_MAX_ROW (1UL << 20)

struct text_reader {
	/* A string in an encoding that extends ASCII, with lines that end in LF. */
	char *at;
	bool ended; /* it reaches to the end of the file */

	/* Private. */
	FILE *file;
	char *buffer, *end;
	size_t capacity, total;
	char *raw;
	size_t raw_size, returns;
	const char *encoding; /* of wide text */
	iconv_t converter;
};

/* Close it after a failure too. Messages do not name the file. */
int hwclock_text_open(struct text_reader *reader, FILE *file);
/* Have TEXT_MAX_ROW bytes from reader->at on, or all that is left. It may move. */
int hwclock_text_fill(struct text_reader *reader);
void hwclock_text_close(struct text_reader *reader);

/* NULL when @text is UTF-8 or not Windows-1252 either; otherwise a malloc'ed copy in UTF-8. */
char *hwclock_text_from_legacy(const char *text);

#endif /* HWCLOCK_MARKS_TEXT_H */
