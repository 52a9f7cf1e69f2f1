// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The tracepoint formats that perf copied from tracefs. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <event-parse.h>

#include "perfdata/private.h"

#define MAX_FORMAT (64 << 10)

static const char magic[] = "\x17\x08\x44tracing";

static const char *take_string(struct perfdata_bytes *bytes)
{
	const char *text =
		bytes_take(bytes, strnlen(bytes->at, bytes->left) + 1);

	return text ? text : "";
}

static const char *take_block(struct perfdata_bytes *bytes, uint64_t *size)
{
	*size = bytes_u64(bytes);
	return bytes_take(bytes, *size);
}

/* True at most once for an event's tracepoint, which bounds the work. */
static bool claim_format(struct perfdata_private *priv, unsigned int id)
{
	uint8_t *byte = &priv->wanted_formats[id / 8], bit = 1 << id % 8;
	bool wanted = *byte & bit;

	*byte &= ~bit;
	return wanted;
}

static bool is_name(const char *text, size_t len)
{
	if (!len || isdigit((unsigned char)text[0]))
		return false;
	while (len--) {
		if (!isalnum((unsigned char)text[len]) && text[len] != '_')
			return false;
	}
	return true;
}

static const char *plain_type(const char *text)
{
	if (strchr(text, '*'))
		return "void *";
	if (strstr(text, "unsigned char"))
		return "int";
	return strstr(text, "char ") || strstr(text, "char[") ? "char" : "int";
}

/* "TYPE NAME" or "TYPE NAME[LENGTH]", reduced to what decides the meaning. */
static void put_declaration(FILE *out, char *text)
{
	char *bracket = strchr(text, '[');
	bool array = bracket && text[strlen(text) - 1] == ']';
	const char *type = plain_type(text), *name;

	if (array)
		*bracket = '\0';
	for (name = text + strlen(text); name > text; name--) {
		if (name[-1] == ' ' || name[-1] == '*')
			break;
	}
	if (!is_name(name, strlen(name)))
		name = "unnamed";

	if (!strncmp(text, "__data_loc ", 11) ||
	    !strncmp(text, "__rel_loc ", 10))
		fprintf(out, "%.*s %s[] %s", (int)strcspn(text, " "), text,
			strcmp(type, "char") ? "u8" : type, name);
	else if (array)
		fprintf(out, "%s %s[%u]", type, name,
			(uint16_t)strtoul(bracket + 1, NULL, 10));
	else
		fprintf(out, "%s %s", type, name);
}

static bool number_after(const char *line, const char *key, unsigned int *value)
{
	const char *at = strstr(line, key);
	unsigned long number;

	if (!at || !isdigit((unsigned char)at[strlen(key)]))
		return false;
	number = strtoul(at + strlen(key), NULL, 10);
	*value = number;
	return number <= UINT16_MAX;
}

static void put_field(FILE *out, char *line)
{
	unsigned int offset, size, is_signed = 0;
	char *text = strstr(line, "field:"), *end;

	end = text ? strchr(text, ';') : NULL;
	if (!end || !number_after(end, "offset:", &offset) ||
	    !number_after(end, "size:", &size))
		return;
	number_after(end, "signed:", &is_signed);
	*end = '\0';
	text += strlen("field:");
	if (strstr(text, " common_"))
		return;
	fputs("\tfield:", out);
	put_declaration(out, text + strspn(text, " "));
	fprintf(out, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", offset, size,
		!!is_signed);
}

/*
 * libtraceevent trusts its input, as it may with text from the kernel: odd
 * declarations make it leak or crash, and the print format is a C expression
 * that it evaluates. So it gets the fields alone, spelt in a few known ways.
 */
static void put_format(FILE *out, char *text, unsigned int id)
{
	char *line;

	fprintf(out, "name: event\nID: %u\nformat:\n", id);
	fputs("\tfield:int common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n",
	      out);
	while ((line = strsep(&text, "\n")) &&
	       strncmp(line, "print fmt:", 10) != 0)
		put_field(out, line);
	fputs("\nprint fmt: \"\"\n", out);
}

static int add_event(struct hwclock_perfdata *file, const char *system,
		     char *text)
{
	struct tep_event *event = NULL;
	char *clean = NULL, *name;
	unsigned int id;
	size_t size;
	FILE *out;

	if (strncmp(text, "name: ", 6) != 0 ||
	    !number_after(text, "\nID: ", &id) || !claim_format(file->priv, id))
		return 0;
	name = strndup(text + 6, strcspn(text + 6, "\n"));
	out = name ? open_memstream(&clean, &size) : NULL;
	if (out)
		put_format(out, text, id);
	if (!out || fclose(out)) {
		free(name);
		free(clean);
		return hwclock_fail_errno("%s", file->name);
	}
	tep_parse_format(file->priv->tep, &event, clean, size, system);
	free(clean);
	if (event) {
		free(event->name);
		event->name = name;
	} else {
		free(name);
	}
	return 0;
}

static int add_system(struct hwclock_perfdata *file,
		      struct perfdata_bytes *bytes, const char *system)
{
	uint32_t count = bytes_u32(bytes);
	int err = 0;

	while (count-- && !err) {
		uint64_t size;
		const char *format = take_block(bytes, &size);
		char *text;

		if (bytes->overrun)
			break;
		text = strndup(format, size < MAX_FORMAT ? size : MAX_FORMAT);
		if (!text)
			return hwclock_fail_errno("%s", file->name);
		err = add_event(file, system, text);
		free(text);
	}
	return err;
}

static void skip_preamble(struct perfdata_bytes *bytes)
{
	const char *start = bytes_take(bytes, sizeof(magic) - 1);
	uint64_t size;

	if (!bytes->overrun && memcmp(start, magic, sizeof(magic) - 1) != 0)
		bytes->left = 0;
	take_string(bytes); /* version */
	bytes_take(bytes, 6); /* byte order, size of a long, size of a page */
	/* ftrace's page and event headers, which perf's samples do not have */
	for (int i = 0; i < 2; i++) {
		take_string(bytes);
		take_block(bytes, &size);
	}
}

int hwclock_perfdata_parse_tracing_data(struct hwclock_perfdata *file,
					struct perfdata_bytes *bytes)
{
	struct perfdata_private *priv = file->priv;
	uint32_t count;
	int err;

	if (!priv->tep)
		priv->tep = tep_alloc();
	if (!priv->tep)
		return hwclock_fail_errno("%s", file->name);
	skip_preamble(bytes);
	err = add_system(file, bytes, "ftrace");
	count = bytes_u32(bytes);
	while (count-- && !err && !bytes->overrun)
		err = add_system(file, bytes, take_string(bytes));
	return err;
}
