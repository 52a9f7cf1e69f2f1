/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names come from recordings and from users' files, and must stay text
 * wherever they are shown.
 */
#ifndef HWCLOCK_TEXT_H
#define HWCLOCK_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A buffer of this size holds either escaped form of @len bytes. */
#define TEXT_ESCAPED_SIZE(len) (4 * (len) + 4)

/*
 * Copy @text for a terminal. Control characters (C0, DEL, C1 and those that
 * reorder text) and invalid UTF-8 become \n, \r, \t or \xNN; NULL is empty.
 * Gives the length stored, without the final NUL. What does not fit is dropped
 * in whole characters.
 */
size_t text_escape(char *buf, size_t size, const char *text);

/*
 * The same as one CSV field: in quotes where it needs them, and behind an
 * apostrophe where a spreadsheet would take it for a formula.
 */
size_t text_escape_csv(char *buf, size_t size, const char *text);

/* The columns that @text takes once escaped, at one for each character. */
size_t text_width(const char *text);

/* Print @text escaped, then spaces up to @width columns. */
void text_print(FILE *out, const char *text, size_t width);

/*
 * Decode the character at @text, which must not be the final NUL, and give its
 * length. A byte that is not UTF-8 has length 1 and code TEXT_INVALID.
 */
#define TEXT_INVALID UINT32_MAX
size_t text_decode(const char *text, uint32_t *code);

/* Whether a terminal would act on @code rather than show it. */
bool text_is_control(uint32_t code);

#endif /* HWCLOCK_TEXT_H */
