/* SPDX-License-Identifier: GPL-2.0 */
/* From the options to the attrs and the buffer sizes. Opens nothing to keep. */
#ifndef HWCLOCK_RECORD_PLAN_H
#define HWCLOCK_RECORD_PLAN_H

#include "options.h"

struct plan {
	struct events events; /* the user's, then any sideband */
	size_t tracking; /* the event that reports tasks and maps */
	bool sees_all_tasks; /* some events do, so the names and maps of all are needed */
	bool data_maps; /* are recorded, besides those of code */
	bool has_twins; /* some thread may have two of an event; see twins.h */
	struct event *pt; /* NULL without Intel PT */
	struct hwclock_pt_info pt_info; /* less the conversion */
	size_t data_bytes, aux_bytes, snapshot_bytes, backlog_bytes;
};

/* HWCLOCK_EARG means wrong usage. Free @plan->events either way. */
int plan_make(struct plan *plan, struct record_options *options);

/* Why the kernel is bound to refuse @event, or NULL. */
const char *plan_fault(const struct event *event,
		       const struct record_options *options);

/* Whether the kernel opens @attr, on a CPU or on us. */
bool kernel_opens(struct perf_event_attr attr, bool cpu_wide);
/* The same for a dummy event like it. */
bool kernel_accepts(struct perf_event_attr attr, bool cpu_wide);

#endif /* HWCLOCK_RECORD_PLAN_H */
