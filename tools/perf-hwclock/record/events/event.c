// SPDX-License-Identifier: GPL-2.0
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "event.h"
#include "../host/pt.h"
#include "../host/tracefs.h"

/* "head/terms/modifiers" or "head:modifiers", and the whole of it. */
struct spelling {
	const char *text;
	const char *head;
	const char *terms; /* NULL without slashes */
	const char *modifiers;
};

struct event *events_add(struct events *events, const char *name,
			 const char *pmu)
{
	struct event *event;
	char list[4096];

	if (hwclock_grow(&events->list, &events->capacity, events->count + 1,
			 sizeof(*event)))
		return NULL;
	event = &events->list[events->count];
	*event = (struct event){
		.name = strdup(name),
		.attr.size = sizeof(event->attr),
		.probes.map = -1,
	};
	if (!event->name) {
		hwclock_set_errno_error("cannot add an event");
		return NULL;
	}
	events->count++;
	snprintf(event->pmu, sizeof(event->pmu), "%s", pmu);
	if (pmu_read(pmu, "", "cpus", list, sizeof(list)) ||
	    pmu_read(pmu, "", "cpumask", list, sizeof(list))) {
		event->some_cpus = true;
		cpus_parse(list, &event->cpus);
	}
	return event;
}

static void free_probes(struct uprobes *probes)
{
	for (size_t i = 0; i < probes->count; i++) {
		if (probes->list[i].fd >= 0)
			close(probes->list[i].fd);
		free(probes->list[i].path);
	}
	if (probes->map >= 0)
		close(probes->map);
	free(probes->list);
}

void events_remove(struct events *events, size_t index)
{
	struct event *event = &events->list[index];

	for (size_t i = 0; i < event->nr_counters; i++)
		close(event->counters[i].fd);
	free_probes(&event->probes);
	free(event->counters);
	free(event->name);
	free(event->tracepoint);
	free(event->filter);
	free(event->probed_file);
	events->count--;
	memmove(event, event + 1, (events->count - index) * sizeof(*event));
}

void events_truncate(struct events *events, size_t count)
{
	while (events->count > count)
		events_remove(events, events->count - 1);
}

void events_free(struct events *events)
{
	events_truncate(events, 0);
	free(events->list);
	*events = (struct events){ 0 };
}

struct perf_event_attr event_stored_attr(const struct event *event)
{
	struct perf_event_attr attr = event->attr;

	if (event->is_lean)
		attr.sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
	if (event->is_lean || event_rewrites_stacks(event))
		call_graph_describe(event->call_graph, &attr);
	return attr;
}

bool events_sample_kernel(const struct events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		if (!events->list[i].attr.exclude_kernel)
			return true;
	}
	return false;
}

struct event *events_find(const struct events *events, const char *pmu)
{
	for (size_t i = 0; i < events->count; i++) {
		if (!strcmp(events->list[i].pmu, pmu))
			return &events->list[i];
	}
	return NULL;
}

static int add(struct events *events, const struct spelling *spelling,
	       const char *pmu, uint32_t type, uint64_t config)
{
	struct event *event = events_add(events, spelling->text, pmu);
	int err;

	if (!event)
		return HWCLOCK_ESYS;
	event->attr.type = type;
	event->attr.config = config;
	err = event_set_terms(event, spelling->terms ? spelling->terms : "");
	return err ? err : event_modify(event, spelling->modifiers);
}

/* A hybrid CPU has a PMU for each kind of core, and each needs its event. */
static int add_to_cores(struct events *events, const struct spelling *spelling,
			uint32_t type, uint64_t config)
{
	const char *const *pmus = core_pmus();
	struct spelling each = *spelling;
	char name[512];
	int err = 0;

	if (!pmus[0] || !pmus[1])
		return add(events, spelling, pmus[0] ? pmus[0] : "cpu", type,
			   config);
	each.text = name;
	for (; *pmus && !err; pmus++) {
		uint64_t own = pmu_type(*pmus);

		snprintf(name, sizeof(name), "%s/%s/%s", *pmus, spelling->head,
			 spelling->modifiers);
		if (type == PERF_TYPE_RAW)
			err = add(events, &each, *pmus, own, config);
		else
			err = add(events, &each, *pmus, type,
				  config | own << PERF_PMU_TYPE_SHIFT);
	}
	return err;
}

static int add_to_pmu(struct events *events, const struct spelling *spelling)
{
	const char *pmu = spelling->head;
	bool pt = !strcmp(pmu, INTEL_PT);
	int type = strlen(pmu) < PMU_NAME_MAX ? pmu_type(pmu) : -1;
	char pmus[512];

	/* The kernel would open it, and its data would stay in the AUX area. */
	if (!strcmp(pmu, "intel_bts"))
		return hwclock_fail(
			HWCLOCK_EUNSUPPORTED,
			"BTS records have no times, so they cannot go on a timeline; use intel_pt//, or 'perf record --per-thread'");
	if (type >= 0)
		return add(events, spelling, pmu, type,
			   pt ? pt_default_config() : 0);
	if (pt)
		return hwclock_fail(HWCLOCK_EUNSUPPORTED, "not available: %s",
				    pt_why_absent());
	return hwclock_fail(HWCLOCK_EUNSUPPORTED,
			    "this machine has no PMU '%s'; it has %s", pmu,
			    pmu_list("*", pmus, sizeof(pmus)));
}

/* An event that sysfs names, on each PMU that has it. */
static int add_by_name(struct events *events, const struct spelling *spelling)
{
	struct spelling each = *spelling;
	size_t before = events->count;
	char terms[256];
	glob_t pmus;
	int err = 0;

	each.terms = spelling->head;
	pmu_glob("*", &pmus);
	for (size_t i = 0; i < pmus.gl_pathc && !err; i++) {
		each.head = basename(pmus.gl_pathv[i]);
		if (pmu_read(each.head, "events/", spelling->head, terms,
			     sizeof(terms)))
			err = add_to_pmu(events, &each);
	}
	globfree(&pmus);
	if (err || events->count > before)
		return err;
	if (pmu_type(spelling->head) >= 0 || !strcmp(spelling->head, INTEL_PT))
		return hwclock_fail(HWCLOCK_EARG, "that is a PMU; write %s//",
				    spelling->head);
	return hwclock_fail(
		HWCLOCK_EARG,
		"unknown event; give a name from 'perf list hw sw cache', rNNN, pmu/term=value/ or system:tracepoint");
}

static int add_tracepoint(struct events *events,
			  const struct spelling *spelling, const char *path)
{
	struct spelling each = *spelling;
	char name[512];
	uint64_t id;
	int err;

	snprintf(name, sizeof(name), "%s%s%s", path,
		 *spelling->modifiers ? ":" : "", spelling->modifiers);
	name[strcspn(name, "/")] = ':';
	each.text = name;
	err = tracefs_id(path, &id);
	if (!err)
		err = add(events, &each, "tracepoint", PERF_TYPE_TRACEPOINT,
			  id);
	if (err)
		return err;
	events->list[events->count - 1].tracepoint = strdup(path);
	if (!events->list[events->count - 1].tracepoint)
		return hwclock_fail_errno("cannot add an event");
	return 0;
}

static int add_tracepoints(struct events *events,
			   const struct spelling *spelling, const char *name)
{
	glob_t found;
	int err;

	err = tracefs_find(spelling->head, name, &found);
	if (err)
		return err;
	for (size_t i = 0; i < found.gl_pathc && !err; i++)
		err = add_tracepoint(events, spelling, found.gl_pathv[i]);
	globfree(&found);
	return err;
}

static bool raw_event(const char *name, uint64_t *config)
{
	char number[32];

	if (name[0] != 'r' || !name[1] || strlen(name) > 20)
		return false;
	snprintf(number, sizeof(number), "%s%s",
		 strncmp(name, "r0x", 3) ? "0x" : "", name + 1);
	return hwclock_parse_u64(number, config);
}

static bool only_modifiers(const char *text)
{
	return !text[strspn(text, "ukhGHIDepP")];
}

/* @copy is the spelling's text, to cut up. */
static int add_spelling(struct events *events, const char *text, char *copy)
{
	struct spelling spelling = { .text = text, .modifiers = "" };
	char *rest = copy, *after = NULL;
	uint64_t config;
	uint32_t type;

	spelling.head = strsep(&rest, "/");
	if (rest) {
		spelling.terms = strsep(&rest, "/");
		if (!rest)
			return hwclock_fail(HWCLOCK_EARG,
					    "the closing '/' is missing");
		spelling.modifiers = rest + (*rest == ':');
	}
	after = strchr(copy, ':');
	if (after)
		*after++ = '\0';
	if (after && only_modifiers(after) && spelling.terms)
		return hwclock_fail(HWCLOCK_EARG,
				    "modifiers go after the closing '/'");
	if (after && !spelling.terms)
		spelling.modifiers = after;

	if (generic_event(spelling.head, &type, &config))
		return type == PERF_TYPE_SOFTWARE ?
			       add(events, &spelling, "software", type,
				   config) :
			       add_to_cores(events, &spelling, type, config);
	if (raw_event(spelling.head, &config))
		return add_to_cores(events, &spelling, PERF_TYPE_RAW, config);
	if (after && !only_modifiers(after)) {
		const char *name = strsep(&after, ":");

		if (!spelling.terms)
			spelling.modifiers = after ? after : "";
		return add_tracepoints(events, &spelling, name);
	}
	return spelling.terms ? add_to_pmu(events, &spelling) :
				add_by_name(events, &spelling);
}

static bool is_breakpoint(const char *text)
{
	return !strncmp(text, "mem:", strlen("mem:"));
}

/* "mem:ADDRESS[/LENGTH][:ACCESS][:MODIFIERS]" */
static int add_breakpoint(struct events *events, const char *text, char *copy)
{
	char *rest = copy + strlen("mem:"), *length = strsep(&rest, ":"),
	     *address = strsep(&length, "/");
	const char *access =
		rest && !only_modifiers(rest) ? strsep(&rest, ":") : "rw";
	uint64_t start,
		size = *access == 'x' ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	struct perf_event_attr *attr;
	int err;

	if (!hwclock_parse_u64(address, &start) ||
	    (length && !hwclock_parse_u64(length, &size)) ||
	    access[strspn(access, "rwx")])
		return hwclock_fail(
			HWCLOCK_EARG,
			"write mem:ADDRESS[/LENGTH][:rw|w|x], as in mem:0x404028/8:w");
	err = add(events,
		  &(struct spelling){ .text = text, .modifiers = rest ?: "" },
		  "breakpoint", PERF_TYPE_BREAKPOINT, 0);
	if (err)
		return err;
	attr = &events->list[events->count - 1].attr;
	attr->bp_addr = start;
	attr->bp_len = size;
	attr->bp_type = (strchr(access, 'r') ? HW_BREAKPOINT_R : 0) |
			(strchr(access, 'w') ? HW_BREAKPOINT_W : 0) |
			(strchr(access, 'x') ? HW_BREAKPOINT_X : 0);
	return 0;
}

static int add_group(struct events *events, char *copy)
{
	char *end = strchr(copy, '}');
	size_t first = events->count;

	if (!end || strchr(copy + 1, '{') || (end[1] && end[1] != ':'))
		return hwclock_fail(
			HWCLOCK_EARG,
			"write a group as {a,b} or {a,b}:MODIFIERS");
	*end++ = '\0';
	return events_parse(events, copy + 1) ?:
		       events_group(events, first, end + !!*end);
}

static int parse_one(struct events *events, const char *start, size_t len)
{
	char *text = strndup(start, len), *copy = strndup(start, len);
	int err;

	if (!text || !copy)
		err = hwclock_fail_errno("cannot read the events");
	else if (!len)
		err = hwclock_fail(HWCLOCK_EARG, "the name is empty");
	else if (*text == '{')
		err = add_group(events, copy);
	else if (strpbrk(text, "{}"))
		err = hwclock_fail(HWCLOCK_EARG, "write a group as {a,b}");
	else if (is_breakpoint(text))
		err = add_breakpoint(events, text, copy);
	else
		err = add_spelling(events, text, copy);
	if (err)
		hwclock_set_error("event '%.*s': %s", (int)len, start,
				  hwclock_error());
	free(text);
	free(copy);
	return err;
}

int events_parse(struct events *events, const char *text)
{
	for (;; text++) {
		const char *start = text + strspn(text, " ");
		bool in_terms = false, in_group = false;
		int err;

		for (text = start;
		     *text && (in_terms || in_group || *text != ','); text++) {
			in_group = *text == '{' || (in_group && *text != '}');
			in_terms ^= *text == '/' && !in_group &&
				    !is_breakpoint(start);
		}
		err = parse_one(events, start, text - start);
		if (err || !*text)
			return err;
	}
}
