// SPDX-License-Identifier: GPL-2.0
/* The names of the events that the kernel defines for every machine. */
#include <string.h>

#include "event.h"

/* In the order of their config values; spaces separate synonyms. */
static const char *const hardware[] = {
	"cpu-cycles cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branch-instructions branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend idle-cycles-frontend",
	"stalled-cycles-backend idle-cycles-backend",
	"ref-cycles",
	NULL,
};

static const char *const software[] = {
	"cpu-clock",
	"task-clock",
	"page-faults faults",
	"context-switches cs",
	"cpu-migrations migrations",
	"minor-faults",
	"major-faults",
	"alignment-faults",
	"emulation-faults",
	"dummy",
	"bpf-output",
	"cgroup-switches",
	NULL,
};

static const char *const caches[] = {
	"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node", NULL,
};

/* For each operation, its accesses and then its misses. */
static const char *const cache_counts[] = {
	"loads",      "load-misses",	 "stores", "store-misses",
	"prefetches", "prefetch-misses", NULL,
};

static int find(const char *const *table, const char *name, size_t len)
{
	for (int i = 0; table[i]; i++) {
		for (const char *at = table[i]; *at; at += strspn(at, " ")) {
			size_t word = strcspn(at, " ");

			if (word == len && !strncasecmp(at, name, len))
				return i;
			at += word;
		}
	}
	return -1;
}

static int find_cache(const char *name)
{
	for (const char *dash = name; (dash = strchr(dash, '-')); dash++) {
		int cache = find(caches, name, dash - name);
		int count = find(cache_counts, dash + 1, strlen(dash + 1));

		if (cache >= 0 && count >= 0)
			return cache | count / 2 << 8 | count % 2 << 16;
	}
	return -1;
}

bool generic_event(const char *name, uint32_t *type, uint64_t *config)
{
	int found = find(hardware, name, strlen(name));

	*type = PERF_TYPE_HARDWARE;
	if (found < 0) {
		found = find(software, name, strlen(name));
		*type = PERF_TYPE_SOFTWARE;
	}
	if (found < 0) {
		found = find_cache(name);
		*type = PERF_TYPE_HW_CACHE;
	}
	*config = found;
	return found >= 0;
}
