/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A task whose EXIT record was lost would stay in the model of the tasks for
 * ever. So after a loss we look for tasks that are no longer there.
 */
#ifndef HWCLOCK_RECORD_LOST_EXITS_H
#define HWCLOCK_RECORD_LOST_EXITS_H

#include "tasks.h"

/* All zeros is empty. */
struct lost_exits {
	struct task *gone;
	size_t count, capacity;
	uint64_t nr_lost; /* records, at the last search */
	uint64_t searched_ns;
};

/*
 * Search before a pass takes its end time, so that any true EXIT record is in
 * that pass. It does nothing unless @nr_lost has grown.
 */
void lost_exits_search(struct lost_exits *exits, struct tasks *tasks,
		       uint64_t nr_lost, uint64_t now_ns);
/* After the pass's records: end those that no record has ended. */
int lost_exits_add(struct lost_exits *exits, struct tasks *tasks,
		   struct pass *pass, uint64_t time);
void lost_exits_free(struct lost_exits *exits);

#endif /* HWCLOCK_RECORD_LOST_EXITS_H */
