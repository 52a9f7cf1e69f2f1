/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Reads a text file in pieces, however its lines were ended. */
#ifndef HWCLOCK_MARKS_TEXT_H
#define HWCLOCK_MARKS_TEXT_H

#include <stdio.h>

#include "base/util.h"

#define TEXT_MAX_BYTES (1UL << 30)
#define TEXT_MAX_ROW (1UL << 20)

struct text_reader {
	/* A string with lines that end in LF. */
	char *at;
	bool ended; /* it reaches to the end of the file */

	/* Private. */
	FILE *file;
	char *buffer, *end;
	size_t capacity, total;
	char *raw;
	size_t returns; /* CRs that wait for the next character */
};

/* Close it after a failure too. Messages do not name the file. */
int hwclock_text_open(struct text_reader *reader, FILE *file);
/* Have TEXT_MAX_ROW bytes from reader->at on, or all that is left. It may move. */
int hwclock_text_fill(struct text_reader *reader);
void hwclock_text_close(struct text_reader *reader);

bool hwclock_text_is_utf8(const char *text);

#endif /* HWCLOCK_MARKS_TEXT_H */
