/* SPDX-License-Identifier: GPL-2.0 */
/* Which processes are recorded: those that were named, and what they start. */
#ifndef HWCLOCK_RECORD_FOLLOWED_H
#define HWCLOCK_RECORD_FOLLOWED_H

#include "options.h"
#include "perfdata/format.h"

/* All zeros is none. */
struct followed {
	bool all;
	uint64_t *bits; /* by process ID */
	struct perfdata_task *forks; /* of this pass */
	size_t nr_forks, capacity;
};

int followed_start(struct followed *followed,
		   const struct record_options *options,
		   const struct ids *threads);
void followed_free(struct followed *followed);

/* Each CPU has its own records, so forks count only once the pass has seen them all. */
void followed_note_fork(struct followed *followed,
			const struct perfdata_task *fork);
void followed_end_pass(struct followed *followed);

bool followed_has(const struct followed *followed, int32_t pid);

#endif /* HWCLOCK_RECORD_FOLLOWED_H */
