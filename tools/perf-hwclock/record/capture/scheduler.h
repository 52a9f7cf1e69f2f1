/* SPDX-License-Identifier: GPL-2.0 */
/* The notes that --waits adds to each pass, from all their sources. */
#ifndef HWCLOCK_RECORD_SCHEDULER_H
#define HWCLOCK_RECORD_SCHEDULER_H

#include "capture.h"
#include "quotas.h"
#include "steal.h"
#include "waiting.h"

/* All zeros notes nothing. */
struct scheduler {
	const struct capture *capture;
	struct notes notes;
	struct steal steal;
	struct quotas quotas;
	struct survey survey;
	struct pacer surveying;
	bool wants_survey;
	bool is_starting; /* it has yet to take its first readings, or to end its first survey */
	uint64_t lost; /* records, up to the last pass */
};

/* @capture is open. Notes will go to @pass. */
int scheduler_open(struct scheduler *scheduler, const struct capture *capture,
		   struct pass *pass);
void scheduler_close(struct scheduler *scheduler);

/* The events have just been switched on. */
void scheduler_enable(struct scheduler *scheduler);
/* Take a sample of an event that is only for the notes. */
void scheduler_take_sample(struct scheduler *scheduler,
			   const struct event *event,
			   const struct perf_event_header *record);
/* Add the notes that are due, once the pass has the kernel's records. */
int scheduler_add_notes(struct scheduler *scheduler);

/* If so, the recording should go on for another pass. */
static inline bool scheduler_is_starting(const struct scheduler *scheduler)
{
	return scheduler->is_starting;
}

/* How soon another pass is wanted, in milliseconds. */
uint64_t scheduler_pass_ms(const struct scheduler *scheduler);

#endif /* HWCLOCK_RECORD_SCHEDULER_H */
