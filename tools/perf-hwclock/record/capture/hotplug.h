/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When a CPU goes offline, the kernel ends the events that were open on the
 * whole of it, and does not bring them back with the CPU.
 */
#ifndef HWCLOCK_RECORD_HOTPLUG_H
#define HWCLOCK_RECORD_HOTPLUG_H

#include "capture.h"

struct ring_cpu {
	uint64_t generation; /* when its events were last opened */
	int online_state;
};

struct hotplug {
	struct ring_cpu *cpus; /* of each ring */
	struct cpus first, added; /* online at the start, and only since */
	uint64_t checked; /* ticks */
};

int hotplug_start(struct hotplug *hotplug, const struct capture *capture);
/* Reopen the events of CPUs that have come back, and mark the gaps in @pass. */
void hotplug_check(struct hotplug *hotplug, struct capture *capture,
		   struct pass *pass);
void hotplug_free(struct hotplug *hotplug);

#endif /* HWCLOCK_RECORD_HOTPLUG_H */
