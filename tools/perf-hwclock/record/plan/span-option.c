// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "marks/sample.h"
#include "span-option.h"

static const char *const source_names[] = {
	[SPAN_PORT] = "port:",
	[SPAN_FUNCTION] = "function:",
	[SPAN_USDT] = "usdt:",
};

/* Gives -1 if @text starts with none. */
static int source_of(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(source_names); i++) {
		if (!strncmp(text, source_names[i], strlen(source_names[i])))
			return i;
	}
	return -1;
}

bool span_text_has_source(const char *text)
{
	return source_of(text) >= 0;
}

/* Cut the spaces off both ends. NULL counts as empty. */
static char *trim(char *text)
{
	char *end;

	if (!text)
		return "";
	text += strspn(text, " ");
	for (end = strchr(text, '\0'); end > text && end[-1] == ' ';)
		*--end = '\0';
	return text;
}

static int parse_port(struct span_option *span, char *rest, char *name)
{
	uint32_t port;

	if (!hwclock_parse_positive(trim(rest), UINT16_MAX, &port))
		return hwclock_fail(
			HWCLOCK_EARG,
			"write port:N, with a TCP port from 1 to 65535");
	span->port = port;
	snprintf(name, MARK_NAME_MAX + 1, "port:%u", port);
	return 0;
}

static int parse_function(struct span_option *span, char *rest, char *name)
{
	span->function = trim(strsep(&rest, "@"));
	span->file = rest ? trim(rest) : NULL;
	if (!*span->function || (span->file && !*span->file))
		return hwclock_fail(HWCLOCK_EARG,
				    "write function:FUNCTION[@FILE]");
	snprintf(name, MARK_NAME_MAX + 1, "%s", span->function);
	return 0;
}

static int parse_usdt(struct span_option *span, char *rest, char *name)
{
	char *probes = strsep(&rest, "@");

	span->file = rest ? trim(rest) : NULL;
	span->provider = trim(strsep(&probes, ":"));
	span->begin = trim(strsep(&probes, ","));
	span->end = trim(probes);
	if (!*span->provider || !*span->begin || !*span->end ||
	    (span->file && !*span->file))
		return hwclock_fail(HWCLOCK_EARG,
				    "write usdt:PROVIDER:BEGIN,END[@FILE]");
	if (!strcmp(span->begin, span->end))
		return hwclock_fail(HWCLOCK_EARG,
				    "BEGIN and END must be two probes");
	snprintf(name, MARK_NAME_MAX + 1, "%s:%s", span->provider, span->begin);
	return 0;
}

static int parse(struct span_option *span)
{
	char *rest = trim(span->text), default_name[MARK_NAME_MAX + 1];
	const char *name = default_name;
	int source, err;

	/* A function can have an '=' too, as C++'s operators do. */
	if (!span_text_has_source(rest) && strchr(rest, '=')) {
		name = trim(strsep(&rest, "="));
		rest = trim(rest);
	}
	source = source_of(rest);
	if (source < 0)
		return hwclock_fail(
			HWCLOCK_EARG,
			"write port:N, function:FUNCTION[@FILE] or usdt:PROVIDER:BEGIN,END[@FILE]");
	span->source = source;
	rest += strlen(source_names[source]);
	if (source == SPAN_PORT)
		err = parse_port(span, rest, default_name);
	else if (source == SPAN_FUNCTION)
		err = parse_function(span, rest, default_name);
	else
		err = parse_usdt(span, rest, default_name);
	if (err)
		return err;
	if (!*name || strlen(name) > MARK_NAME_MAX)
		return hwclock_fail(HWCLOCK_EARG,
				    "the name before '=' takes 1 to %d bytes",
				    MARK_NAME_MAX);
	span->name = strdup(name);
	return span->name ? 0 : hwclock_fail_errno("cannot keep a name");
}

static bool same_text(const char *a, const char *b)
{
	return a == b || (a && b && !strcmp(a, b));
}

static bool same_source(const struct span_option *a,
			const struct span_option *b)
{
	return a->port == b->port && same_text(a->file, b->file) &&
	       same_text(a->function, b->function) &&
	       same_text(a->provider, b->provider) &&
	       same_text(a->begin, b->begin) && same_text(a->end, b->end);
}

static void drop_last(struct span_options *spans)
{
	spans->count--;
	free(spans->list[spans->count].name);
	free(spans->list[spans->count].text);
}

int span_options_add(struct span_options *spans, const char *text,
		     const char **name)
{
	struct span_option *span, *earlier;
	int err = hwclock_grow(&spans->list, &spans->capacity, spans->count + 1,
			       sizeof(*span));

	if (err)
		return err;
	span = &spans->list[spans->count++];
	*span = (struct span_option){ .text = strdup(text) };
	if (!span->text)
		return hwclock_fail_errno("cannot keep a span");
	err = parse(span);
	if (err)
		return hwclock_fail(err, "'%s': %s", text, hwclock_error());
	for (earlier = spans->list; !same_source(earlier, span);)
		earlier++;
	*name = earlier->name;
	if (earlier == span)
		return 0;
	if (strcmp(earlier->name, span->name) != 0)
		return hwclock_fail(HWCLOCK_EARG,
				    "the spans of '%s' are called '%s' already",
				    text, earlier->name);
	drop_last(spans);
	return 0;
}

void span_options_free(struct span_options *spans)
{
	while (spans->count)
		drop_last(spans);
	free(spans->list);
}
