// SPDX-License-Identifier: GPL-2.0
/* The uprobes of --trigger function:, --span function: and --span usdt:. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../host/call-probes.h"
#include "../host/elf-symbol.h"
#include "../host/usdt.h"
#include "probed-files.h"
#include "steps.h"

/* Where the uprobe PMU takes the offset of a semaphore in config. */
#define SEMAPHORE_SHIFT 32
/* In sample_regs_user on x86, whose header other machines lack. */
#define SAMPLE_REG_SP (1 << 7)
#define SAMPLE_REG_R14 (1 << 22)

struct probe_search {
	struct file_search search;
	struct events *events;
	const struct span_option *span; /* NULL for a trigger */
	char event_name[1024];
};

/* NULL after hwclock_fail(). */
static struct event *add_uprobe(struct probe_search *probes,
				const struct code_file *file, uint64_t offset)
{
	struct event *event =
		events_add(probes->events, probes->event_name, "uprobe");

	if (!event)
		return NULL;
	event->probed_file = strdup(file->path);
	if (!event->probed_file) {
		hwclock_set_errno_error("cannot add a probe");
		return NULL;
	}
	event->attr.type = pmu_type("uprobe");
	event->attr.uprobe_path = (uintptr_t)event->probed_file;
	event->attr.probe_offset = offset;
	event->attr.sample_period = 1;
	event->has_period = true;
	/* A child that inherited it would look for the path in its own memory. */
	event->every_task = true;
	event->span = probes->span;
	if (probes->span) {
		event->every_cpu = true;
		event->attr.exclude_kernel = 1;
	}
	return event;
}

static int add_call_probe(struct probe_search *probes,
			  const struct code_file *file,
			  const unsigned int *steps)
{
	struct event *event;
	uint64_t address;

	memcpy(&address, hwclock_map_key(steps), sizeof(address));
	event = add_uprobe(probes, file, code_file_offset(file, address));
	if (!event)
		return HWCLOCK_ESYS;
	event->span_role = *steps;
	event->starts_span = *steps & CALL_ENTERS;
	/* The stack pointer and the return address tell one call from another. */
	event->attr.sample_type = PERF_SAMPLE_REGS_USER |
				  PERF_SAMPLE_STACK_USER;
	event->attr.sample_stack_user = sizeof(uint64_t);
	event->attr.sample_regs_user = SAMPLE_REG_SP;
	/* Go keeps the goroutine there. */
	if (file->dso.is_go)
		event->attr.sample_regs_user |= SAMPLE_REG_R14;
	return 0;
}

static int add_call_probes(struct probe_search *probes, struct code_file *file,
			   uint64_t start)
{
	struct map found = { 0 };
	const unsigned int *steps;
	int err = find_call_probes(&file->dso, start, &found);

	map_for_each(&found, steps) {
		if (!err)
			err = add_call_probe(probes, file, steps);
	}
	hwclock_map_free(&found);
	return err;
}

static int probe_function(struct file_search *search, struct code_file *file)
{
	struct probe_search *probes =
		container_of(search, struct probe_search, search);
	struct code_range range;
	int found =
		find_function_in(file, search->name, &range, &search->nearest);
	int err = 0;

	if (found <= 0)
		return found;
	if (probes->span)
		err = add_call_probes(probes, file, range.start);
	else if (!add_uprobe(probes, file, code_file_offset(file, range.start)))
		err = HWCLOCK_ESYS;
	return err ? err : 1;
}

/* Probe each site of the probe called @name. Gives 1 if it has any. */
static int add_usdt_sites(struct probe_search *probes,
			  const struct code_file *file, const char *name,
			  struct name_list *nearest)
{
	const struct span_option *span = probes->span;
	char wanted[LISTED_NAME_MAX], offered[LISTED_NAME_MAX];
	struct usdt_site site;
	size_t position = 0;
	int found = 0;

	snprintf(wanted, sizeof(wanted), "%s:%s", span->provider, name);
	while (usdt_next(file, &position, &site)) {
		struct event *event;

		snprintf(offered, sizeof(offered), "%s:%s", site.provider,
			 site.name);
		name_list_offer(nearest, wanted, offered);
		if (strcmp(site.provider, span->provider) != 0 ||
		    strcmp(site.name, name) != 0)
			continue;
		event = add_uprobe(probes, file, site.offset);
		if (!event)
			return HWCLOCK_ESYS;
		event->attr.config = site.semaphore << SEMAPHORE_SHIFT;
		event->starts_span = name == span->begin;
		found = 1;
	}
	return found;
}

static int probe_usdt(struct file_search *search, struct code_file *file)
{
	struct probe_search *probes =
		container_of(search, struct probe_search, search);
	const struct span_option *span = probes->span;
	struct name_list nearest = { 0 };
	int found = add_usdt_sites(probes, file, span->begin, &search->nearest);

	if (found <= 0)
		return found;
	found = add_usdt_sites(probes, file, span->end, &nearest);
	if (found)
		return found;
	return hwclock_fail(HWCLOCK_EARG, "%s has no static probe '%s:%s'%s%s",
			    file->name, span->provider, span->end,
			    nearest.count ? "; the nearest are " : "",
			    name_list_text(&nearest));
}

static int add_probes(struct probe_search *probes,
		      const struct record_options *options)
{
	const char *option = probes->span ? "--span" : "--trigger";
	int err = search_files(&probes->search, options);

	if (err)
		return hwclock_fail(err, "%s: %s", option, hwclock_error());
	if (pmu_type("uprobe") < 0)
		return hwclock_fail(
			HWCLOCK_EUNSUPPORTED,
			"%s %s needs a kernel with CONFIG_UPROBE_EVENTS",
			option, probes->event_name);
	return 0;
}

static int add_trigger_probe(struct plan *plan,
			     const struct record_options *options,
			     const char *text)
{
	const char *at = strchr(text, '@');
	char name[1024];
	struct probe_search probes = {
		.search = { "function", name, at ? at + 1 : NULL,
			    probe_function },
		.events = &plan->events,
	};

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(text, "@"), text);
	snprintf(probes.event_name, sizeof(probes.event_name), "function:%s",
		 text);
	return add_probes(&probes, options);
}

int plan_trigger_probes(struct plan *plan, const struct record_options *options)
{
	int err = 0;

	for (size_t i = 0; !err && i < options->nr_triggers; i++) {
		if (!options->triggers[i].is_span)
			err = add_trigger_probe(plan, options,
						options->triggers[i].name);
	}
	return err;
}

static int add_span_probes(struct plan *plan,
			   const struct record_options *options,
			   const struct span_option *span)
{
	struct probe_search probes = { .events = &plan->events, .span = span };
	char *name = probes.event_name;

	if (span->source == SPAN_FUNCTION) {
		snprintf(name, sizeof(probes.event_name), "function:%s",
			 span->function);
		probes.search.kind = "function";
		probes.search.probe = probe_function;
	} else {
		snprintf(name, sizeof(probes.event_name), "usdt:%s:%s",
			 span->provider, span->begin);
		probes.search.kind = "static probe";
		probes.search.probe = probe_usdt;
	}
	probes.search.name = strchr(name, ':') + 1;
	probes.search.file = span->file;
	return add_probes(&probes, options);
}

int plan_span_probes(struct plan *plan, const struct record_options *options)
{
	const struct span_options *spans = &options->spans;
	int err = 0;

	for (size_t i = 0; !err && i < spans->count; i++) {
		if (spans->list[i].source != SPAN_PORT)
			err = add_span_probes(plan, options, &spans->list[i]);
	}
	return err;
}
