/* SPDX-License-Identifier: GPL-2.0 */
/* Opening a plan's events on every CPU and thread, and joining them to rings. */
#ifndef HWCLOCK_RECORD_COUNTERS_H
#define HWCLOCK_RECORD_COUNTERS_H

#include "../plan/plan.h"
#include "base/map.h"
#include "ring.h"

#define ORIGIN_SHORTCUTS 1024

struct rings {
	struct ring *list;
	size_t count, capacity;
};

/* What the ID in one of the kernel's records stands for. */
struct origin {
	uint64_t id;
	const struct event *event;
	uint64_t stored_id; /* differs once the counter has been opened again */
};

/* All zeros is none. The descriptors themselves are in the plan's events. */
struct counters {
	struct rings rings;
	struct map origins; /* by the kernel's ID */
	const struct origin *shortcuts[ORIGIN_SHORTCUTS]; /* by its low bits */
	bool has_twins; /* some thread may have two of an event; see twins.h */
};

/* NULL for an ID that is none of ours. */
static inline const struct origin *
counters_origin(const struct counters *counters, uint64_t id)
{
	const struct origin *origin =
		counters->shortcuts[id % ORIGIN_SHORTCUTS];

	return origin && origin->id == id ? origin :
					    map_find(&counters->origins, id);
}

/*
 * @threads are the ones to follow, or none for all. Those that start meanwhile
 * are added.
 */
int counters_open(struct counters *counters, struct plan *plan,
		  const struct record_options *options, struct ids *threads);
/* Replace a @counter of a whole CPU with a new one, which starts disabled. */
int counters_reopen(struct counters *counters, struct event *event,
		    struct counter *counter);
void counters_close(struct counters *counters);

/* Send @request to each of the event's descriptors. */
void counters_control(const struct event *event, unsigned long request);

/* How many of its samples the kernel has had no room for; 0 before Linux 6.0. */
uint64_t counter_lost_samples(const struct counter *counter);

/* One of @event's counters that writes to that ring, or NULL. */
const struct counter *counter_in_ring(const struct event *event, size_t ring);
/* The end of a record that we write as if @counter had. */
struct sample_id counter_sample_id(const struct counter *counter,
				   uint64_t time);

#endif /* HWCLOCK_RECORD_COUNTERS_H */
