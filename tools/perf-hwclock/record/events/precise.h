/* SPDX-License-Identifier: GPL-2.0 */
/* Precise sampling: where the kernel sends an event, and what it refuses. */
#ifndef HWCLOCK_RECORD_PRECISE_H
#define HWCLOCK_RECORD_PRECISE_H

#include "event.h"

/* The PMU and the configuration that will do an event's counting. */
struct destination {
	const char *pmu; /* NULL when the machine has none for it */
	uint32_t type;
	uint64_t config;
	const char *mechanism; /* for a precise event, or NULL */
};

bool machine_has_ibs(void);

/* The highest precise level of the core PMU @pmu; 0 for none. */
unsigned int precise_max_level(const char *pmu);

struct destination precise_destination(const struct event *event);

/*
 * Why the kernel refuses the event, and a spelling that works; NULL when that
 * has nothing to do with precise sampling. Valid until the next call.
 */
const char *precise_fault(const struct event *event, bool per_task);

#endif /* HWCLOCK_RECORD_PRECISE_H */
