/* SPDX-License-Identifier: GPL-2.0 */
/* Opening a plan's events on every CPU and thread, and joining them to rings. */
#ifndef HWCLOCK_RECORD_COUNTERS_H
#define HWCLOCK_RECORD_COUNTERS_H

#include "plan.h"
#include "ring.h"

struct rings {
	struct ring *list;
	size_t count, capacity;
};

/* @threads are the ones to follow, or none for all. Those that start meanwhile are added. */
int counters_open(struct plan *plan, const struct record_options *options,
		  struct ids *threads, struct rings *rings);

/* Send @request to each of the event's descriptors. */
void counters_control(const struct event *event, unsigned long request);

void rings_free(struct rings *rings);

#endif /* HWCLOCK_RECORD_COUNTERS_H */
