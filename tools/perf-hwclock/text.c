// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "text.h"

/* One character as it is shown. */
struct glyph {
	char bytes[TEXT_ESCAPED_SIZE(4)];
	size_t len;
	size_t width;
};

size_t text_decode(const char *text, uint32_t *code)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	uint32_t value = bytes[0];
	size_t len;

	*code = value < 0x80 ? value : TEXT_INVALID;
	if (value < 0xc0 || value >= 0xf8)
		return 1;

	len = 2 + (value >= 0xe0) + (value >= 0xf0);
	value &= 0x7f >> len;
	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 1;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < smallest[len] || value > 0x10ffff ||
	    (value >= 0xd800 && value <= 0xdfff))
		return 1;
	*code = value;
	return len;
}

bool text_is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) ||
	       (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

/* Gives the text that follows the character. */
static const char *next_glyph(const char *text, struct glyph *glyph)
{
	static const char controls[] = "\n\r\t", letters[] = "nrt";
	const char *named;
	uint32_t code;
	size_t len = text_decode(text, &code);

	if (code != TEXT_INVALID && !text_is_control(code)) {
		memcpy(glyph->bytes, text, len);
		glyph->len = len;
		glyph->width = 1;
		return text + len;
	}

	named = strchr(controls, *text);
	glyph->len = 0;
	for (size_t i = 0; i < len; i++) {
		char *at = glyph->bytes + glyph->len;

		if (named)
			glyph->len += snprintf(at, 3, "\\%c",
					       letters[named - controls]);
		else
			glyph->len += snprintf(at, 5, "\\x%02x",
					       (unsigned char)text[i]);
	}
	glyph->width = glyph->len;
	return text + len;
}

static size_t copy_escaped(char *buf, size_t room, const char *text, bool csv)
{
	struct glyph glyph;
	size_t len = 0;

	while (*text) {
		/* Nearly all text is plain, and "script" passes much of it. */
		if (*text > '"' && *text <= '~' && len < room) {
			buf[len++] = *text++;
			continue;
		}
		text = next_glyph(text, &glyph);
		if (csv && glyph.bytes[0] == '"')
			glyph.bytes[glyph.len++] = '"';
		if (glyph.len > room - len)
			break;
		memcpy(buf + len, glyph.bytes, glyph.len);
		len += glyph.len;
	}
	return len;
}

size_t text_escape(char *buf, size_t size, const char *text)
{
	size_t len;

	if (!size)
		return 0;
	len = copy_escaped(buf, size - 1, text ? text : "", false);
	buf[len] = '\0';
	return len;
}

size_t text_escape_csv(char *buf, size_t size, const char *text)
{
	bool formula, quoted;
	size_t len = 0;
	char first;

	if (!text || !*text || size < TEXT_ESCAPED_SIZE(0))
		return text_escape(buf, size, "");

	first = text[strspn(text, " ")];
	formula = first && strchr("=+-@", first);
	/* Some locales' spreadsheets split at a semicolon too. */
	quoted = formula || strpbrk(text, ",;\"") || text[0] == ' ' ||
		 text[strlen(text) - 1] == ' ';

	if (quoted)
		buf[len++] = '"';
	if (formula)
		buf[len++] = '\'';
	len += copy_escaped(buf + len, size - len - quoted - 1, text, true);
	if (quoted)
		buf[len++] = '"';
	buf[len] = '\0';
	return len;
}

size_t text_width(const char *text)
{
	struct glyph glyph;
	size_t width = 0;

	while (text && *text) {
		text = next_glyph(text, &glyph);
		width += glyph.width;
	}
	return width;
}

void text_print(FILE *out, const char *text, size_t width)
{
	struct glyph glyph;
	size_t column = 0;

	while (text && *text) {
		text = next_glyph(text, &glyph);
		fwrite(glyph.bytes, 1, glyph.len, out);
		column += glyph.width;
	}
	for (; column < width; column++)
		putc(' ', out);
}
