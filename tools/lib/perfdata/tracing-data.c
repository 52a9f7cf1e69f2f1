// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The tracepoint formats that perf copied from tracefs. */
#include <regex.h>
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

/*
 * libtraceevent trusts its input, as it may with text from the kernel. Odd
 * lines make it leak or crash, so it gets only those that match this, and never
 * the print format, which is a C expression that it would evaluate.
 */
#define WORD "[A-Za-z_][A-Za-z0-9_]*"
#define NUMBER "[0-9]{1,5}"
#define TYPE WORD "( \\*?" WORD "| ?\\*+)*"
#define LENGTH "\\[[-A-Za-z0-9_ +*/()]*\\]"
#define HEAD "^name: [A-Za-z0-9_]+\nID: (" NUMBER ")\nformat:\n"
#define FIELD                                                        \
	"^\tfield:" TYPE "(\\[\\] " WORD "| " WORD "(" LENGTH ")?);" \
	"\toffset:" NUMBER ";\tsize:" NUMBER ";(\tsigned:[01];)?$"

struct patterns {
	regex_t head, field;
};

/* The common fields come first, and an empty line ends each of the two lists. */
static void copy_fields(FILE *out, char *text, const regex_t *field)
{
	for (int list = 0; list < 2; list++) {
		for (char *line; (line = strsep(&text, "\n")) && *line;) {
			if (!regexec(field, line, 0, NULL, 0))
				fprintf(out, "%s\n", line);
		}
		fputc('\n', out);
	}
}

static int add_event(struct hwclock_perfdata *file,
		     const struct patterns *patterns, const char *system,
		     char *text)
{
	regmatch_t match[2];
	char *clean = NULL;
	unsigned long id;
	size_t size;
	FILE *out;

	if (regexec(&patterns->head, text, ARRAY_SIZE(match), match, 0))
		return 0;
	id = strtoul(text + match[1].rm_so, NULL, 10);
	if (id > UINT16_MAX || !claim_format(file->priv, id))
		return 0;
	out = open_memstream(&clean, &size);
	if (!out)
		return hwclock_fail_errno("%s", file->name);
	fwrite(text, match[0].rm_eo, 1, out);
	copy_fields(out, text + match[0].rm_eo, &patterns->field);
	fputs("print fmt: \"\"\n", out);
	if (fclose(out)) {
		free(clean);
		return hwclock_fail_errno("%s", file->name);
	}
	tep_parse_event(file->priv->tep, clean, size, system);
	free(clean);
	return 0;
}

static int add_system(struct hwclock_perfdata *file,
		      const struct patterns *patterns,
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
		err = add_event(file, patterns, system, text);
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

static int add_systems(struct hwclock_perfdata *file,
		       const struct patterns *patterns,
		       struct perfdata_bytes *bytes)
{
	uint32_t count;
	int err;

	skip_preamble(bytes);
	err = add_system(file, patterns, bytes, "ftrace");
	count = bytes_u32(bytes);
	while (count-- && !err && !bytes->overrun)
		err = add_system(file, patterns, bytes, take_string(bytes));
	return err;
}

int hwclock_perfdata_parse_tracing_data(struct hwclock_perfdata *file,
					struct perfdata_bytes *bytes)
{
	struct perfdata_private *priv = file->priv;
	struct patterns patterns = {};
	int err;

	if (!priv->tep)
		priv->tep = tep_alloc();
	if (!priv->tep || regcomp(&patterns.head, HEAD, REG_EXTENDED) ||
	    regcomp(&patterns.field, FIELD, REG_EXTENDED | REG_NOSUB))
		err = hwclock_fail(HWCLOCK_ESYS, "%s: no memory", file->name);
	else
		err = add_systems(file, &patterns, bytes);
	regfree(&patterns.head);
	regfree(&patterns.field);
	return err;
}
