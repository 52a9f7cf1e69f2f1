/* SPDX-License-Identifier: GPL-2.0 */
/* From the options to the attrs and the buffer sizes. Opens nothing to keep. */
#ifndef HWCLOCK_RECORD_PLAN_H
#define HWCLOCK_RECORD_PLAN_H

#include "options.h"

struct plan {
	struct events events; /* the user's, then any sideband */
	size_t tracking; /* the event that reports the followed tasks' maps */
	bool sees_all_tasks; /* the scheduler's events do, and need their names */
	bool data_maps; /* are recorded, besides those of code */
	struct event *pt; /* NULL without Intel PT */
	struct hwclock_pt_info pt_info; /* less the conversion */
	size_t data_bytes, aux_bytes, snapshot_bytes, backlog_bytes;
	size_t default_data_bytes; /* without -m or a limit on locked memory */
};

/* HWCLOCK_EARG means wrong usage. Free @plan->events either way. */
int plan_make(struct plan *plan, struct record_options *options);

/* Why the kernel is bound to refuse @event, or NULL. */
const char *plan_fault(const struct event *event,
		       const struct record_options *options);

#endif /* HWCLOCK_RECORD_PLAN_H */
