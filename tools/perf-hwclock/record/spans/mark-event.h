/* SPDX-License-Identifier: GPL-2.0 */
/* In a file, marks are the samples of an event that the kernel never sees. */
#ifndef HWCLOCK_RECORD_MARK_EVENT_H
#define HWCLOCK_RECORD_MARK_EVENT_H

#include "../capture/pass.h"
#include "open-spans.h"

struct mark_event {
	struct perf_event_attr attr;
	int cpu; /* that its samples claim: it is not known, but "perf report -C" crashes on -1 */
};

/* Make an event that perf accepts in one file with @other. */
void mark_event_init(struct mark_event *event,
		     const struct perf_event_attr *other, int cpu);

/* Append a sample. perf wants those in order of @time, so the mark's own stamps are data. */
void mark_event_add(const struct mark_event *event,
		    struct hwclock_bytes *records, uint64_t time,
		    const struct mark_origin *origin,
		    const struct mark_sample *mark);

#endif /* HWCLOCK_RECORD_MARK_EVENT_H */
