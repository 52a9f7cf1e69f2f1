// SPDX-License-Identifier: GPL-2.0
/* From the model of the tasks back to records, with their true times. */
#include <stdlib.h>

#include "tasks.h"

struct describer {
	struct tasks *tasks;
	uint64_t since;
	struct hwclock_bytes *records;
	struct map processes; /* that have been described, by their ID */
};

static const struct birth *birth_of(const struct tasks *tasks,
				    const struct hwclock_thread *thread)
{
	static const struct birth unknown;

	return thread->index < tasks->births_capacity ?
		       &tasks->births[thread->index] :
		       &unknown;
}

static uint64_t last_named(const struct hwclock_thread *shown)
{
	const struct thread *thread = thread_of(shown);

	return thread->nr_names ? thread->names[thread->nr_names - 1].from : 0;
}

/* A thread that calls exec takes over the ID of its leader, and ends all others. */
bool tasks_is_alive(struct tasks *tasks, const struct hwclock_thread *thread)
{
	const struct address_space *space = tasks_space(tasks, thread->pid);
	struct task task = { thread->pid, thread->tid };
	uint64_t exec = space ? space->from : 0;

	if (!birth_of(tasks, thread)->known ||
	    hwclock_machine_thread(&tasks->machine, task, UINT64_MAX) != thread)
		return false;
	if (thread->tid == thread->pid)
		return !thread->died || thread->died < exec;
	return !thread->died && thread->born >= exec;
}

static void add_task_record(struct describer *to, uint32_t type,
			    const struct hwclock_thread *thread, uint64_t time)
{
	struct task parent = birth_of(to->tasks, thread)->parent;
	struct sample_id id = unbuffered_id(time);
	struct perfdata_task record = {
		.header.type = type,
		.pid = thread->pid,
		.tid = thread->tid,
		.ppid = parent.pid,
		.ptid = parent.tid,
		.time = time,
	};

	/* The flag stops perf copying the parent's maps, since all maps follow. */
	if (type == PERF_RECORD_FORK)
		record.header.misc = PERF_RECORD_MISC_FORK_EXEC;
	if (time >= to->since)
		add_record(to->records, &record, sizeof(record), NULL, &id);
}

static void add_comm(struct describer *to, const struct hwclock_thread *thread,
		     uint64_t time, uint16_t misc)
{
	struct perfdata_comm record = { { PERF_RECORD_COMM, misc, 0 },
					thread->pid,
					thread->tid };
	const char *name = hwclock_thread_name(thread, time);
	struct sample_id id = unbuffered_id(time);

	if (time >= to->since && (name || misc))
		add_record(to->records, &record, sizeof(record), name ?: "",
			   &id);
}

/* Gives the copy, or NULL if there is none. */
static void *add_copy(struct describer *to,
		      const struct perf_event_header *record, uint64_t time)
{
	struct perf_event_header *copy;

	if (time < to->since)
		return NULL;
	hwclock_bytes_add(to->records, record, record->size);
	if (to->records->failed)
		return NULL;
	copy = (void *)(to->records->data + to->records->size - record->size);
	*sample_id_of(copy) = unbuffered_id(time);
	return copy;
}

/* The parent may be gone, so inherited maps are described as the child's own. */
static int add_maps(struct describer *to, struct address_space *space)
{
	const struct mapping **list;
	size_t count;
	int err = hwclock_space_list(space, &list, &count);

	for (size_t i = 0; !err && i < count; i++) {
		struct perfdata_mmap2 *map =
			add_copy(to, to->tasks->map_records[list[i]->index],
				 max_u64(list[i]->from, space->from));

		if (map && map->header.type == PERF_RECORD_MMAP2)
			map->pid = map->tid = space->pid;
	}
	free(list);
	return err;
}

/* A process lives on after its leader has exited, and keeps its name. */
static int add_process(struct describer *to, int32_t pid)
{
	struct address_space *space = tasks_space(to->tasks, pid);
	const struct hwclock_thread *leader = hwclock_machine_thread(
		&to->tasks->machine, (struct task){ pid, pid }, UINT64_MAX);

	if (leader) {
		bool has_exec = space && space->from > leader->born;

		add_task_record(to, PERF_RECORD_FORK, leader, leader->born);
		if (has_exec)
			add_comm(to, leader, space->from,
				 PERF_RECORD_MISC_COMM_EXEC);
		if (!has_exec || last_named(leader) > space->from)
			add_comm(to, leader, last_named(leader), 0);
		if (leader->died && !tasks_is_alive(to->tasks, leader))
			add_task_record(to, PERF_RECORD_EXIT, leader,
					leader->died);
	}
	return space ? add_maps(to, space) : 0;
}

static int add_thread(struct describer *to, const struct hwclock_thread *thread)
{
	if (!map_find(&to->processes, thread->pid)) {
		int err;

		if (!map_get(&to->processes, thread->pid, bool))
			return HWCLOCK_ESYS;
		err = add_process(to, thread->pid);
		if (err)
			return err;
	}
	if (thread->tid != thread->pid) {
		add_task_record(to, PERF_RECORD_FORK, thread, thread->born);
		add_comm(to, thread, last_named(thread), 0);
	}
	return 0;
}

int tasks_describe(struct tasks *tasks, uint64_t since,
		   struct hwclock_bytes *records)
{
	struct describer to = { tasks, since, records, { 0 } };
	struct perf_event_header **poke;
	int err = add_maps(&to, &tasks->maps.kernel);

	map_for_each(&tasks->pokes, poke)
		add_copy(&to, *poke, record_time(*poke));
	for (size_t i = 0; !err && i < tasks->machine.nr_threads; i++) {
		const struct hwclock_thread *thread =
			&tasks->machine.threads[i]->shown;

		if (tasks_is_alive(tasks, thread))
			err = add_thread(&to, thread);
	}
	hwclock_map_free(&to.processes);
	if (!err && records->failed)
		return hwclock_fail(HWCLOCK_ESYS, "no memory for the tasks");
	return err;
}
