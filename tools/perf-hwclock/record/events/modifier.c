// SPDX-License-Identifier: GPL-2.0
/* What follows an event's name: its terms and its modifiers. */
#include <stdlib.h>
#include <string.h>

#include "event.h"

#define MAX_PRECISE 3

static int check_modifiers(const char *modifiers, unsigned int *precise)
{
	for (const char *at = modifiers; *at; at++) {
		if (!strchr("ukhGHIDepP", *at))
			return hwclock_fail(
				HWCLOCK_EARG,
				"unknown modifier '%c'; the modifiers are u, k, h, G, H, I, D, e, P, and p up to ppp",
				*at);
		if (*at == 'p')
			++*precise;
		else if (strchr(at + 1, *at))
			return hwclock_fail(HWCLOCK_EARG,
					    "the modifier '%c' is repeated",
					    *at);
	}
	if (*precise > MAX_PRECISE)
		return hwclock_fail(HWCLOCK_EARG,
				    "the highest precise level is 3, 'ppp'");
	return 0;
}

int event_modify(struct event *event, const char *modifiers)
{
	struct perf_event_attr *attr = &event->attr;
	unsigned int precise = 0;
	int err;

	err = check_modifiers(modifiers, &precise);
	if (err)
		return err;
	/* Naming any member of a set excludes the others. */
	event->has_levels = strpbrk(modifiers, "ukh");
	if (event->has_levels) {
		attr->exclude_user = !strchr(modifiers, 'u');
		attr->exclude_kernel = !strchr(modifiers, 'k');
		attr->exclude_hv = !strchr(modifiers, 'h');
	}
	if (strpbrk(modifiers, "GH")) {
		attr->exclude_guest = !strchr(modifiers, 'G');
		attr->exclude_host = !strchr(modifiers, 'H');
	}
	attr->exclude_idle = !!strchr(modifiers, 'I');
	attr->pinned = !!strchr(modifiers, 'D');
	attr->exclusive = !!strchr(modifiers, 'e');
	event->max_precise = strchr(modifiers, 'P');
	attr->precise_ip = event->max_precise ? MAX_PRECISE : precise;
	return 0;
}

static int set_name(struct event *event, const char *name)
{
	size_t len = strlen(name);
	bool quoted = len >= 2 && name[0] == '\'' && name[len - 1] == '\'';

	if (!len)
		return hwclock_fail(HWCLOCK_EARG, "'name' needs a value");
	free(event->name);
	event->name = strndup(name + quoted, len - 2 * quoted);
	return event->name ? 0 : hwclock_fail_errno("cannot keep a name");
}

static int set_period(struct event *event, const char *term, uint64_t value)
{
	if (!value || value > INT64_MAX)
		return hwclock_fail(HWCLOCK_EARG,
				    "'%s' is a positive number below 2^63",
				    term);
	event->attr.freq = !strcmp(term, "freq");
	event->attr.sample_period = value;
	event->has_period = true;
	return 0;
}

static int set_term(struct event *event, char *term)
{
	char *text = strchr(term, '=');
	uint64_t value = 1;

	if (text)
		*text++ = '\0';
	if (!strcmp(term, "name"))
		return set_name(event, text ? text : "");
	if (!strcmp(term, "call-graph"))
		return call_graph_parse(text ?: "", &event->call_graph);
	/* An event in sysfs may leave a term for the user to fill in. */
	if (text && !strcmp(text, "?"))
		return 0;
	if (text && !hwclock_parse_u64(text, &value))
		return hwclock_fail(
			HWCLOCK_EARG,
			"'%s' needs a decimal or 0x hexadecimal number, not '%s'",
			term, text);
	if (!strcmp(term, "period") || !strcmp(term, "freq"))
		return set_period(event, term, value);
	if (!strcmp(term, "stack-size"))
		return call_graph_set_size(&event->call_graph, value);
	return pmu_set_term(event->pmu, term, value, &event->attr);
}

static int set_each(struct event *event, const char *terms,
		    int (*set)(struct event *event, char *term))
{
	char *copy = strdup(terms), *rest = copy, *term;
	int err = copy ? 0 : hwclock_fail_errno("cannot read the terms");

	while (!err && (term = strsep(&rest, ","))) {
		term += strspn(term, " ");
		if (*term)
			err = set(event, term);
	}
	free(copy);
	return err;
}

/* A word with no value may also be one of the PMU's events. */
static int set_term_or_event(struct event *event, char *term)
{
	const char *name = strcmp(term, "cycles") ? term : "cpu-cycles";
	struct pmu_format format;
	char terms[256];

	if (strchr(term, '=') || pmu_format(event->pmu, term, &format))
		return set_term(event, term);
	if (pmu_read(event->pmu, "events/", name, terms, sizeof(terms)))
		return set_each(event, terms, set_term);
	if (term[0] == 'r' && term[1] &&
	    !term[1 + strspn(term + 1, "0123456789abcdefABCDEFx")]) {
		event->attr.config = strtoull(term + 1, NULL, 16);
		return 0;
	}
	return set_term(event, term);
}

int event_set_terms(struct event *event, const char *terms)
{
	return set_each(event, terms, set_term_or_event);
}
