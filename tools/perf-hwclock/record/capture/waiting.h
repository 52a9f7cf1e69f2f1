/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Notes of the followed threads that are waiting already. One that stays so
 * makes no record of its own. A survey goes through them a few in each pass.
 */
#ifndef HWCLOCK_RECORD_WAITING_H
#define HWCLOCK_RECORD_WAITING_H

#include "../host/thread-state.h"
#include "followed.h"
#include "notes.h"
#include "unwinder.h"

/* Set the first three, and zero the rest. */
struct survey {
	const struct followed *followed;
	struct unwinder *unwinder; /* NULL for no stacks */
	bool kernel_frames;

	uint64_t since; /* ticks: from when on switches have been recorded */
	struct surveyed {
		struct task task;
		/* For a second look at one that may have been running. */
		uint64_t runtime, first_look;
	} * threads;
	size_t next, count, capacity;
	struct kernel_names names;
};

static inline bool survey_is_done(const struct survey *survey)
{
	return survey->next == survey->count;
}

int survey_start(struct survey *survey);
int survey_continue(struct survey *survey, struct notes *notes);
void survey_free(struct survey *survey);

#endif /* HWCLOCK_RECORD_WAITING_H */
