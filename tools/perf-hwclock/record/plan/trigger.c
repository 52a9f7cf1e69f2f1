// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "trigger.h"

#define MAX_DURATION_NS 1e15

int parse_duration(const char *text, uint64_t *ns)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "ns", 1 },
		      { "us", 1e3 },
		      { "µs", 1e3 },
		      { "ms", 1e6 },
		      { "s", 1e9 } };
	char *unit;
	double count = strtod(text, &unit);

	for (size_t i = 0; unit > text && i < ARRAY_SIZE(units); i++) {
		if (strcmp(unit + strspn(unit, " "), units[i].name) != 0 ||
		    !(count >= 0 && count * units[i].ns < MAX_DURATION_NS))
			continue;
		*ns = count * units[i].ns;
		return 0;
	}
	return hwclock_fail(
		HWCLOCK_EARG,
		"'%s' is not a duration such as 50ms; the units are ns, us, ms and s",
		text);
}

/* The '>' before a duration, or NULL. A C++ name can have others. */
static const char *find_limit(const char *text)
{
	const char *sign = strrchr(text, '>');

	if (sign && isdigit((unsigned char)sign[1 + strspn(sign + 1, " .")]))
		return sign;
	return NULL;
}

/* The name is the text from @start to @end, without the spaces around it. */
static int set_name(struct trigger *trigger, const char *start, const char *end)
{
	start += strspn(start, " ");
	while (end > start && end[-1] == ' ')
		end--;
	if (end <= start)
		return hwclock_fail(HWCLOCK_EARG, "the condition has no name");
	trigger->name = strndup(start, end - start);
	return trigger->name ? 0 : hwclock_fail_errno("cannot keep a trigger");
}

static int add_source(struct trigger *trigger, const char *text,
		      const char *end, struct span_options *spans)
{
	char *source = strndup(text, end - text);
	const char *name;
	int err;

	if (!source)
		return hwclock_fail_errno("cannot keep a trigger");
	err = span_options_add(spans, source, &name);
	free(source);
	if (err)
		return err;
	return set_name(trigger, name, strchr(name, '\0'));
}

int trigger_parse(const char *text, struct trigger *trigger,
		  struct span_options *spans)
{
	bool names_span = !strncmp(text, "span:", strlen("span:"));
	const char *limit = names_span ? strrchr(text, '>') : find_limit(text);
	int err;

	*trigger = (struct trigger){ .is_span = limit };
	if (!limit && !strncmp(text, "function:", strlen("function:")))
		return set_name(trigger, text + strlen("function:"),
				strchr(text, '\0'));
	if (!names_span && !span_text_has_source(text))
		return hwclock_fail(
			HWCLOCK_EARG,
			"'%s' is not 'span:NAME>50ms', 'function:NAME>50ms', function:NAME or signal",
			text);
	if (!limit)
		return hwclock_fail(
			HWCLOCK_EARG,
			"write '%s>50ms', in quotes, or the shell takes the '>'",
			names_span ? "span:NAME" : text);
	err = parse_duration(limit + 1, &trigger->longer_than_ns);
	if (err)
		return err;
	if (names_span)
		return set_name(trigger, text + strlen("span:"), limit);
	return add_source(trigger, text, limit, spans);
}
