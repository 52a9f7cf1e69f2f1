// SPDX-License-Identifier: GPL-2.0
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

int trigger_parse(const char *text, struct trigger *trigger)
{
	const char *name = strchr(text, ':'), *end = strrchr(text, '>');

	*trigger = (struct trigger){ .is_span = !strncmp(
					     text, "span:", strlen("span:")) };
	if (trigger->is_span && !end)
		return hwclock_fail(
			HWCLOCK_EARG,
			"write 'span:NAME>50ms', in quotes, or the shell takes the '>'");
	if (!trigger->is_span &&
	    strncmp(text, "function:", strlen("function:")) != 0)
		return hwclock_fail(
			HWCLOCK_EARG,
			"'%s' is not 'span:NAME>50ms', function:NAME or signal",
			text);
	if (trigger->is_span &&
	    parse_duration(end + 1, &trigger->longer_than_ns))
		return HWCLOCK_EARG;
	end = trigger->is_span ? end : strchr(text, '\0');
	name += 1 + strspn(name + 1, " ");
	while (end > name && end[-1] == ' ')
		end--;
	if (end == name)
		return hwclock_fail(HWCLOCK_EARG, "'%s' has no name", text);
	trigger->name = strndup(name, end - name);
	return trigger->name ? 0 : hwclock_fail_errno("cannot keep a trigger");
}
