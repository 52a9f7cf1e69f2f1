// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../host/elf-symbol.h"
#include "../host/programs.h"
#include "steps.h"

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
	else if (!options->command || find_program(options->command[0], path))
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

int plan_trigger_probes(struct plan *plan, const struct record_options *options)
{
	int err = 0;

	for (size_t i = 0; !err && i < options->nr_triggers; i++) {
		if (!options->triggers[i].is_span)
			err = add_uprobe(&plan->events, options,
					 options->triggers[i].name);
	}
	return err;
}
