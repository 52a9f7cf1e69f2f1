// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "lost-exits.h"

void lost_exits_search(struct lost_exits *exits, struct tasks *tasks,
		       uint64_t nr_lost, uint64_t now_ns)
{
	if (nr_lost == exits->nr_lost ||
	    now_ns - exits->searched_ns < NSEC_PER_SEC)
		return;
	exits->nr_lost = nr_lost;
	exits->searched_ns = now_ns;
	for (size_t i = 0; i < tasks->machine.nr_threads; i++) {
		const struct hwclock_thread *thread =
			&tasks->machine.threads[i]->shown;

		if (thread->tid <= 0 || !tasks_is_alive(tasks, thread) ||
		    !kill(thread->tid, 0) || errno != ESRCH)
			continue;
		if (hwclock_grow(&exits->gone, &exits->capacity,
				 exits->count + 1, sizeof(*exits->gone)))
			return;
		exits->gone[exits->count++] =
			(struct task){ thread->pid, thread->tid };
	}
}

int lost_exits_add(struct lost_exits *exits, struct tasks *tasks,
		   struct pass *pass, uint64_t time)
{
	int err = 0;

	while (exits->count && !err) {
		struct task task = exits->gone[--exits->count];
		const struct hwclock_thread *thread = hwclock_machine_thread(
			&tasks->machine, task, UINT64_MAX);
		struct {
			struct perfdata_task exit;
			struct sample_id id;
		} record = {
			.exit.header = { PERF_RECORD_EXIT, MISC_NOT_STORED,
					 sizeof(record) },
			.exit.pid = task.pid,
			.exit.tid = task.tid,
			.id = unbuffered_id(time),
		};

		/* It may have ended after all, or its ID be a new task's. */
		if (!thread || !tasks_is_alive(tasks, thread) ||
		    !kill(task.tid, 0))
			continue;
		hwclock_bytes_add(&pass->records, &record, sizeof(record));
		pass->has_sideband = true;
		err = tasks_add(tasks, &record.exit.header);
	}
	return err;
}

void lost_exits_free(struct lost_exits *exits)
{
	free(exits->gone);
}
