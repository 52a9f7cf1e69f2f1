// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The threads and their maps, which are found from the sorted entries. */
#include "timeline/code-records.h"
#include "timeline/index.h"

static int tell_machine(void *context, const void *item)
{
	const struct entry *entry = item;
	struct hwclock_recording *recording = context;
	struct hwclock_machine *machine = &recording->machine;
	struct maps *maps = &recording->maps;
	struct task task = entry->task;

	if (entry->fold == FOLD_BLOCK || entry->fold == FOLD_PREEMPTION)
		return hwclock_machine_see(machine, task, entry->time, THREAD_SEEN) ?:
			       hwclock_machine_see(machine, entry->sample.other,
						   entry->time, THREAD_SEEN);
	switch (entry->type) {
	case ENTRY_MAP:
		return hwclock_maps_place(maps, task.pid, entry->mapping);
	case ENTRY_FORK:
		return hwclock_machine_fork(machine, task, entry->parent, entry->time) ?:
			       hwclock_maps_fork(maps, task.pid,
						 entry->parent.pid,
						 entry->time);
	case ENTRY_COMM:
		return hwclock_machine_rename(machine, task, entry->comm.name, entry->time) ?:
			       entry->comm.exec ?
			       hwclock_maps_exec(maps, task.pid, entry->time) :
			       0;
	case ENTRY_SWITCH_OUT:
	case ENTRY_SWITCH_IN:
		return hwclock_machine_see(machine, task, entry->time, THREAD_SEEN) ?:
			       hwclock_machine_see(machine, entry->sched.other,
						   entry->time, THREAD_SEEN);
	case ENTRY_EXIT:
		return hwclock_machine_see(machine, task, entry->time,
					   THREAD_EXITED);
	default:
		return hwclock_machine_see(
			machine, task, entry->time,
			entry->type == ENTRY_SAMPLE &&
					!(entry->flags &
					  HWCLOCK_IS_TRACEPOINT) ?
				THREAD_SAMPLED :
				THREAD_SEEN);
	}
}

int hwclock_find_threads(struct hwclock_recording *recording)
{
	struct hwclock_machine *machine = &recording->machine;
	int err = 0;

	for (size_t i = 0; !err && i < recording->nr_queues; i++)
		err = hwclock_machine_see(
			machine, (struct task){ -1, recording->queues[i].tid },
			0, THREAD_SEEN);
	return err ?:
		       table_each(&recording->entries, tell_machine, recording) ?:
		       hwclock_code_header(&recording->maps, recording->file) ?:
		       hwclock_maps_finish(&recording->maps);
}
