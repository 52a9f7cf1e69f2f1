/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread that starts while we attach may or may not have inherited the
 * events, and nothing says which. So it gets its own too, and only one of each
 * pair is listened to.
 */
#ifndef HWCLOCK_RECORD_TWINS_H
#define HWCLOCK_RECORD_TWINS_H

#include "base/map.h"
#include "pass.h"

/* All zeros but for the counts is empty. */
struct twins {
	struct map chosen; /* a counter's ID for each event and ring, by thread */
	size_t nr_events, nr_rings;
};

/* Whether @record, of that event and ring, is from the second of a pair. */
bool twins_repeats(struct twins *twins, size_t event, size_t ring,
		   const struct perf_event_header *record);
void twins_free(struct twins *twins);

#endif /* HWCLOCK_RECORD_TWINS_H */
