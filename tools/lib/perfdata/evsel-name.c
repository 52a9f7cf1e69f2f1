// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Names for the events of a file that has lost its own, or never had any. */
#include <stdio.h>
#include <event-parse.h>

#include "perfdata/private.h"

static const char *const hardware[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software[] = {
	"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
};

char *hwclock_evsel_default_name(const struct hwclock_perfdata *file,
				 const struct hwclock_evsel *evsel)
{
	unsigned long long config = evsel->attr.config;
	uint32_t type = evsel->attr.type;
	char name[256];

	/* On a hybrid CPU, the upper half of config says which PMU. */
	if (type == PERF_TYPE_HARDWARE &&
	    (uint32_t)config < ARRAY_SIZE(hardware))
		return strdup(hardware[(uint32_t)config]);
	if (type == PERF_TYPE_SOFTWARE && config < ARRAY_SIZE(software))
		return strdup(software[config]);

	if (evsel->tracepoint)
		snprintf(name, sizeof(name), "%s:%s", evsel->tracepoint->system,
			 evsel->tracepoint->name);
	else if (type == PERF_TYPE_TRACEPOINT)
		snprintf(name, sizeof(name), "tracepoint/id=%llu/", config);
	else if (type == PERF_TYPE_RAW)
		snprintf(name, sizeof(name), "r%llx", config);
	else if (file->pt && type == file->pt->pmu_type)
		snprintf(name, sizeof(name), "intel_pt/config=%#llx/", config);
	else
		snprintf(name, sizeof(name), "pmu%u/config=%#llx/", type,
			 config);
	return strdup(name);
}
