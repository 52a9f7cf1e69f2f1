/* SPDX-License-Identifier: GPL-2.0 */
/* In a file, marks are the samples of the recorder's own event MARK_EVENT_ID. */
#ifndef HWCLOCK_RECORD_MARK_EVENT_H
#define HWCLOCK_RECORD_MARK_EVENT_H

#include "../capture/own-event.h"
#include "open-spans.h"

/* Append a sample. perf wants those in order of @time, so the mark's own stamps are data. */
static inline void mark_event_add(const struct own_event *event,
				  struct hwclock_bytes *records, uint64_t time,
				  const struct mark_origin *origin,
				  const struct mark_sample *mark)
{
	const struct own_sample sample = {
		.task = { origin->pid, origin->tid },
		.time = time,
		.raw = mark,
		.raw_size = sizeof(*mark) + mark->name_size,
	};

	own_event_add(event, records, &sample);
}

#endif /* HWCLOCK_RECORD_MARK_EVENT_H */
