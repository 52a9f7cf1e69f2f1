/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An event that the kernel never sees. What the recorder learns by itself goes
 * into the file as its samples, which stock perf lists like any others.
 */
#ifndef HWCLOCK_RECORD_OWN_EVENT_H
#define HWCLOCK_RECORD_OWN_EVENT_H

#include "../plan/plan.h"
#include "clock/clock.h"
#include "machine/threads.h"
#include "pass.h"

struct own_event {
	struct perf_event_attr attr;
	uint64_t id;
	int cpu; /* that its samples claim, since "perf report -C" crashes on -1 */
};

struct own_sample {
	struct task task;
	uint64_t time; /* perf wants samples in order, to within a pass */
	const uint64_t *chain;
	size_t chain_length;
	const void *raw;
	uint32_t raw_size;
};

/* Make an event that perf accepts in one file with @other. */
void own_event_init(struct own_event *event, uint64_t id,
		    const struct perf_event_attr *other, int cpu);
/* The same for a recording that we make. */
void own_event_for_plan(struct own_event *event, uint64_t id,
			const struct plan *plan,
			const struct record_options *options,
			const struct hwclock_clock *clock);

void own_event_add(const struct own_event *event, struct hwclock_bytes *records,
		   const struct own_sample *sample);

#endif /* HWCLOCK_RECORD_OWN_EVENT_H */
