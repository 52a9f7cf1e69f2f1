/* SPDX-License-Identifier: GPL-2.0 */
/* Which tasks are recorded: those that were named, and what they start. */
#ifndef HWCLOCK_RECORD_FOLLOWED_H
#define HWCLOCK_RECORD_FOLLOWED_H

#include "../host/procfs.h"
#include "perfdata/format.h"

/* All zeros is none. */
struct followed {
	bool all;
	bool no_inherit; /* new threads get no events */
	uint64_t *processes, *threads; /* a bit for each ID */
};

/* Follow @all processes, or else those of @threads. */
int followed_start(struct followed *followed, bool all,
		   const struct ids *threads);
void followed_free(struct followed *followed);

/* Forks must come in order of time. */
void followed_note_fork(struct followed *followed,
			const struct perfdata_task *fork);

bool followed_has(const struct followed *followed, int32_t pid);
/* Whether the events are open on this thread, and not only on others of its process. */
bool followed_has_thread(const struct followed *followed, int32_t tid);

#endif /* HWCLOCK_RECORD_FOLLOWED_H */
