/* SPDX-License-Identifier: GPL-2.0 */
/* PMUs, as sysfs describes them. */
#ifndef HWCLOCK_RECORD_PMU_H
#define HWCLOCK_RECORD_PMU_H

#include <glob.h>
#include <linux/perf_event.h>

#include "base/util.h"

#define PMU_NAME_MAX 64

/* A term's bits within config, config1 or config2. */
struct pmu_format {
	unsigned int word;
	uint64_t mask;
};

/* Read @dir@file; @dir is empty or ends in a slash. */
bool pmu_read(const char *pmu, const char *dir, const char *file, char *text,
	      size_t size);

/* -1 when there is no such PMU. */
int pmu_type(const char *pmu);

/* A file under caps/, in hexadecimal as intel_pt has them; 0 when absent. */
uint64_t pmu_cap(const char *pmu, const char *name);

/* False when the PMU has no such term. */
bool pmu_format(const char *pmu, const char *term, struct pmu_format *format);

/* The term's bits in config; 0 when there are none. */
uint64_t pmu_config_mask(const char *pmu, const char *term);

int pmu_set_term(const char *pmu, const char *term, uint64_t value,
		 struct perf_event_attr *attr);

/* The paths that match @pattern under the PMUs' directory; for globfree(). */
void pmu_glob(const char *pattern, glob_t *found);

/* The last parts of those paths, separated by commas; "none" for none. */
const char *pmu_list(const char *pattern, char *text, size_t size);

/* The names of the PMUs that count generic hardware events, then NULL. */
const char *const *core_pmus(void);

#endif /* HWCLOCK_RECORD_PMU_H */
