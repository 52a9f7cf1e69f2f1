// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "elf-symbol.h"
#include "options.h"
#include "workload.h"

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

/* After '@', or else the program that is recorded. */
static int choose_file(const struct record_options *options, const char *at,
		       char path[PATH_MAX])
{
	if (at)
		snprintf(path, PATH_MAX, "%s", at + 1);
	else if (options_attach(options))
		snprintf(path, PATH_MAX, "/proc/%d/exe",
			 (options->pids.count ? options->pids : options->tids)
				 .list[0]);
	else if (!options->command ||
		 workload_look_up(options->command[0], path))
		return hwclock_fail(HWCLOCK_EARG,
				    "there is no program to look in");
	return 0;
}

static int add_uprobe(struct events *events,
		      const struct record_options *options, const char *text)
{
	const char *at = strchr(text, '@');
	char path[PATH_MAX], name[1024];
	struct code_range range;
	struct event *event;

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(text, "@"), text);
	if (choose_file(options, at, path) || find_function(path, name, &range))
		return hwclock_fail(
			HWCLOCK_EARG, "--trigger: %s%s", hwclock_error(),
			at ? "" : "; name a file with function:NAME@FILE");
	if (pmu_type("uprobe") < 0)
		return hwclock_fail(
			HWCLOCK_EUNSUPPORTED,
			"--trigger function: needs a kernel with CONFIG_UPROBE_EVENTS");
	snprintf(name, sizeof(name), "function:%s", text);
	event = events_add(events, name, "uprobe");
	if (!event)
		return HWCLOCK_ESYS;
	event->probed_file = strdup(path);
	event->attr.type = pmu_type("uprobe");
	event->attr.uprobe_path = (uintptr_t)event->probed_file;
	event->attr.probe_offset = range.start;
	event->attr.sample_period = 1;
	event->has_period = true;
	/* A child that inherited it would look for the path in its own memory. */
	event->every_task = true;
	return event->probed_file ? 0 :
				    hwclock_fail_errno("cannot keep a trigger");
}

int trigger_add_events(struct events *events,
		       const struct record_options *options)
{
	int err = 0;

	for (size_t i = 0; !err && i < options->nr_triggers; i++) {
		if (!options->triggers[i].is_span)
			err = add_uprobe(events, options,
					 options->triggers[i].name);
	}
	return err;
}
