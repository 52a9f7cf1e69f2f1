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

/* In sample_regs_user on x86, whose header other machines lack. */
#define SAMPLE_REG_SP (1 << 7)
#define SAMPLE_REG_R14 (1 << 22)

struct probe_search {
	struct file_search search;
	struct events *events;
	const struct span_option *span; /* NULL for a trigger */
	char event_name[1024];
};

static int add_trigger_event(struct probe_search *probes,
			     const struct code_file *file, uint64_t address)
{
	struct event *event =
		events_add(probes->events, probes->event_name, "uprobe");

	if (!event)
		return HWCLOCK_ESYS;
	event->probed_file = strdup(file->path);
	if (!event->probed_file)
		return hwclock_fail_errno("cannot keep a trigger");
	event->attr.type = pmu_type("uprobe");
	event->attr.uprobe_path = (uintptr_t)event->probed_file;
	event->attr.probe_offset = code_file_offset(file, address);
	event->attr.sample_period = 1;
	event->has_period = true;
	/* A child that inherited it would look for the path in its own memory. */
	event->every_task = true;
	return 0;
}

/*
 * The event that takes the hits of such probes; NULL after hwclock_fail(). Starts have
 * their own, so that the kernel counts how many of them it drops.
 */
static struct event *span_event(struct probe_search *probes, bool starts_span,
				uint64_t registers)
{
	struct events *events = probes->events;
	struct event *event;

	for (size_t i = 0; i < events->count; i++) {
		event = &events->list[i];
		if (event->span == probes->span &&
		    event->starts_span == starts_span &&
		    event->attr.sample_regs_user == registers)
			return event;
	}
	event = events_add(events, probes->event_name, "software");
	if (!event)
		return NULL;
	event->span = probes->span;
	event->starts_span = starts_span;
	event->every_task = event->every_cpu = true;
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	event->attr.sample_period = 1;
	event->attr.exclude_kernel = 1;
	if (!registers)
		return event;
	event->attr.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER |
				  PERF_SAMPLE_STACK_USER;
	event->attr.sample_regs_user = registers;
	event->attr.sample_stack_user = sizeof(uint64_t);
	return event;
}

/* @event may be NULL after a failure. */
static int add_uprobe(struct event *event, const struct code_file *file,
		      struct uprobe probe)
{
	struct uprobes *list = event ? &event->probes : NULL;

	if (!list || hwclock_grow(&list->list, &list->capacity, list->count + 1,
				  sizeof(probe)))
		return HWCLOCK_ESYS;
	probe.fd = -1;
	probe.path = strdup(file->path);
	list->list[list->count++] = probe;
	return probe.path ? 0 : hwclock_fail_errno("cannot add a probe");
}

static int add_call_probe(struct probe_search *probes,
			  const struct code_file *file,
			  const unsigned int *steps)
{
	/* Calls are told apart by these and the return address. Go has its goroutine in R14. */
	uint64_t registers = SAMPLE_REG_SP |
			     (file->dso.is_go ? SAMPLE_REG_R14 : 0);
	struct uprobe probe = { .steps = *steps };
	uint64_t address;

	memcpy(&address, hwclock_map_key(steps), sizeof(address));
	probe.offset = code_file_offset(file, address);
	return add_uprobe(span_event(probes, *steps & CALL_ENTERS, registers),
			  file, probe);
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
	int err;

	if (found <= 0)
		return found;
	if (probes->span)
		err = add_call_probes(probes, file, range.start);
	else
		err = add_trigger_event(probes, file, range.start);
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
		struct uprobe probe = { .offset = site.offset,
					.semaphore = site.semaphore };
		int err;

		snprintf(offered, sizeof(offered), "%s:%s", site.provider,
			 site.name);
		name_list_offer(nearest, wanted, offered);
		if (strcmp(site.provider, span->provider) != 0 ||
		    strcmp(site.name, name) != 0)
			continue;
		err = add_uprobe(span_event(probes, name == span->begin, 0),
				 file, probe);
		if (err)
			return err;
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
		.search = { .kind = "function",
			    .name = name,
			    .file = at ? at + 1 : NULL,
			    .probe = probe_function },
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
