// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pmu.h"
#include "base/sysfs.h"

#define DEVICES "bus/event_source/devices"

bool pmu_read(const char *pmu, const char *dir, const char *file, char *text,
	      size_t size)
{
	return hwclock_sysfs_read(text, size, DEVICES "/%s/%s%s", pmu, dir,
				  file);
}

int pmu_type(const char *pmu)
{
	char text[32];
	uint64_t type;

	if (!pmu_read(pmu, "", "type", text, sizeof(text)) ||
	    !hwclock_parse_u64(text, &type) || type > INT_MAX)
		return -1;
	return type;
}

uint64_t pmu_cap(const char *pmu, const char *name)
{
	char text[32];

	pmu_read(pmu, "caps/", name, text, sizeof(text));
	return strtoull(text, NULL, 16);
}

/* For example "config:0-7,32-35" or "config1:12". */
bool pmu_format(const char *pmu, const char *term, struct pmu_format *format)
{
	char text[128], *at = text + strlen("config");

	if (!pmu_read(pmu, "format/", term, text, sizeof(text)) ||
	    strncmp(text, "config", strlen("config")) != 0)
		return false;
	format->word = strtoul(at, &at, 10);
	format->mask = 0;
	while (*at == ':' || *at == ',') {
		unsigned long bit = strtoul(at + 1, &at, 10);
		unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) :
						  bit;

		for (; bit <= last && bit < 64; bit++)
			format->mask |= 1ULL << bit;
	}
	return format->mask;
}

uint64_t pmu_config_mask(const char *pmu, const char *term)
{
	struct pmu_format format;

	return pmu_format(pmu, term, &format) && !format.word ? format.mask : 0;
}

static int unknown_term(const char *pmu, const char *term)
{
	char pattern[PMU_NAME_MAX + 16], terms[512], events[512];

	snprintf(pattern, sizeof(pattern), "%s/format/*", pmu);
	pmu_list(pattern, terms, sizeof(terms));
	snprintf(pattern, sizeof(pattern), "%s/events/*", pmu);
	pmu_list(pattern, events, sizeof(events));
	return hwclock_fail(
		HWCLOCK_EARG,
		"%s has no term '%s'; besides name, period, freq and config, its terms: %s; its events: %s",
		pmu, term, terms, events);
}

int pmu_set_term(const char *pmu, const char *term, uint64_t value,
		 struct perf_event_attr *attr)
{
	__u64 *words[] = { &attr->config, &attr->config1, &attr->config2 };
	struct pmu_format format = { .mask = UINT64_MAX };
	uint64_t most, bits = 0;

	if (!strcmp(term, "config1") || !strcmp(term, "config2"))
		format.word = term[strlen("config")] - '0';
	else if (strcmp(term, "config") != 0 && !pmu_format(pmu, term, &format))
		return unknown_term(pmu, term);
	if (format.word >= ARRAY_SIZE(words))
		return hwclock_fail(
			HWCLOCK_EUNSUPPORTED,
			"'%s' sets config%u, which perf 6.1 could not read; use 'perf record'",
			term, format.word);
	most = UINT64_MAX >> (64 - __builtin_popcountll(format.mask));
	if (value > most)
		return hwclock_fail(HWCLOCK_EARG, "'%s' is at most %" PRIu64,
				    term, most);
	/* The value's bits fill the mask from the bottom, across its gaps. */
	for (uint64_t left = format.mask; left; left &= left - 1, value >>= 1)
		bits |= value & 1 ? left & -left : 0;
	*words[format.word] = (*words[format.word] & ~format.mask) | bits;
	return 0;
}

void pmu_glob(const char *pattern, glob_t *found)
{
	char path[PATH_MAX];

	memset(found, 0, sizeof(*found));
	snprintf(path, sizeof(path), "%s/" DEVICES "/%s", hwclock_sysfs_root(),
		 pattern);
	glob(path, 0, NULL, found);
}

const char *pmu_list(const char *pattern, char *text, size_t size)
{
	size_t len = 0;
	glob_t found;

	snprintf(text, size, "none");
	pmu_glob(pattern, &found);
	for (size_t i = 0; i < found.gl_pathc && len < size; i++) {
		const char *name = basename(found.gl_pathv[i]);

		/* NAME.unit and NAME.scale describe the event NAME. */
		if (!strchr(name, '.'))
			len += snprintf(text + len, size - len, "%s%s",
					len ? ", " : "", name);
	}
	globfree(&found);
	return text;
}

const char *const *core_pmus(void)
{
	static const char *const known[] = { "cpu", "cpu_core", "cpu_atom",
					     "cpu_lowpower" };
	static const char *present[ARRAY_SIZE(known) + 1];
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (pmu_type(known[i]) >= 0)
			present[count++] = known[i];
	}
	return present;
}
