// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "tasks.h"
#include "timeline/code-records.h"

/* A restart takes as long as adding the records that it keeps. */
#define LEAST_RECORDS_BETWEEN_RESTARTS 16384

static struct perf_event_header *copy_of(const struct perf_event_header *record)
{
	struct perf_event_header *copy = malloc(record->size);

	if (!copy) {
		hwclock_set_errno_error("cannot keep track of the tasks");
		return NULL;
	}
	return memcpy(copy, record, record->size);
}

static int add_map(struct tasks *tasks, const struct perf_event_header *record)
{
	struct hwclock_sample sample = {
		.time = record_time(record),
		.body_size = record->size - sizeof(struct sample_id),
	};
	struct perf_event_header *copy;
	size_t index;
	int32_t pid;
	int err;

	err = hwclock_grow_zeroed(&tasks->map_records,
				  &tasks->map_records_capacity,
				  tasks->maps.nr_mappings + 1, sizeof(void *));
	if (err)
		return err;
	copy = copy_of(record);
	if (!copy)
		return HWCLOCK_ESYS;
	/* The model would skip maps of data, which perf's unwinder needs. */
	copy->misc &= ~PERF_RECORD_MISC_MMAP_DATA;
	err = hwclock_code_record(&tasks->maps, copy, &sample, &index, &pid);
	copy->misc = record->misc;
	if (err || index == NO_MAPPING) {
		free(copy);
		return err;
	}
	tasks->map_records[index] = copy;
	return hwclock_maps_place(&tasks->maps, pid, index);
}

static int add_poke(struct tasks *tasks, const struct perf_event_header *record)
{
	const uint64_t *address = (const void *)(record + 1);
	struct perf_event_header **last, *copy = copy_of(record);

	last = copy ? map_get(&tasks->pokes, *address,
			      struct perf_event_header *) :
		      NULL;
	if (!last) {
		free(copy);
		return HWCLOCK_ESYS;
	}
	free(*last);
	*last = copy;
	return 0;
}

/* The model also has threads that were only mentioned, as parents. */
static int note_birth(struct tasks *tasks, struct task task,
		      const struct task *parent)
{
	const struct hwclock_thread *thread =
		hwclock_machine_thread(&tasks->machine, task, UINT64_MAX);
	int err = hwclock_grow_zeroed(&tasks->births, &tasks->births_capacity,
				      tasks->machine.nr_threads,
				      sizeof(*tasks->births));

	if (err || !thread)
		return err;
	tasks->births[thread->index].known = true;
	if (parent)
		tasks->births[thread->index].parent = *parent;
	return 0;
}

static int add_fork(struct tasks *tasks, const struct perfdata_task *fork)
{
	struct task child = { fork->pid, fork->tid };
	struct task parent = { fork->ppid, fork->ptid };
	uint64_t time = record_time(&fork->header);
	int err;

	err = hwclock_machine_fork(&tasks->machine, child, parent, time);
	if (err)
		return err;
	err = hwclock_maps_fork(&tasks->maps, child.pid, parent.pid, time);
	if (err)
		return err;
	return note_birth(tasks, child, &parent);
}

static int add_name(struct tasks *tasks, const struct perfdata_comm *comm)
{
	struct task task = { comm->pid, comm->tid };
	uint64_t time = record_time(&comm->header);
	const char *name;
	int err;

	err = hwclock_machine_intern(&tasks->machine, comm->comm,
				     comm->header.size - sizeof(*comm), &name);
	if (err)
		return err;
	err = hwclock_machine_rename(&tasks->machine, task, name, time);
	if (err)
		return err;
	if (comm->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		err = hwclock_maps_exec(&tasks->maps, task.pid, time);
		if (err)
			return err;
	}
	return note_birth(tasks, task, NULL);
}

static int add(struct tasks *tasks, const struct perf_event_header *record)
{
	const struct perfdata_task *exit = (const void *)record;

	switch (record->type) {
	case PERF_RECORD_FORK:
		return add_fork(tasks, (const void *)record);
	case PERF_RECORD_EXIT:
		return hwclock_machine_see(
			&tasks->machine, (struct task){ exit->pid, exit->tid },
			record_time(record), THREAD_EXITED);
	case PERF_RECORD_COMM:
		return add_name(tasks, (const void *)record);
	case PERF_RECORD_TEXT_POKE:
		return add_poke(tasks, record);
	default:
		return add_map(tasks, record);
	}
}

int tasks_copy(struct tasks *copy, struct tasks *tasks)
{
	struct hwclock_bytes records = { 0 };
	int err = tasks_describe(tasks, 0, &records);

	for_each_record(record, &records) {
		if (err)
			break;
		err = add(copy, record);
		copy->nr_kept++;
	}
	free(records.data);
	return err;
}

static int restart(struct tasks *tasks)
{
	struct tasks fresh = { .restarts = tasks->restarts + 1 };
	int err = tasks_copy(&fresh, tasks);

	tasks_free(tasks);
	*tasks = fresh;
	return err;
}

int tasks_add(struct tasks *tasks, const struct perf_event_header *record)
{
	int err;

	if (!tasks_want(record))
		return 0;
	err = add(tasks, record);
	if (err)
		return err;
	if (++tasks->nr_added > tasks->nr_kept + LEAST_RECORDS_BETWEEN_RESTARTS)
		return restart(tasks);
	return 0;
}

int tasks_add_all(struct tasks *tasks, const struct hwclock_bytes *records)
{
	for_each_record(record, records) {
		int err = tasks_add(tasks, record);

		if (err)
			return err;
	}
	return 0;
}

void tasks_free(struct tasks *tasks)
{
	struct perf_event_header **poke;

	for (size_t i = 0; i < tasks->maps.nr_mappings; i++)
		free(tasks->map_records[i]);
	map_for_each(&tasks->pokes, poke)
		free(*poke);
	free(tasks->map_records);
	free(tasks->births);
	hwclock_map_free(&tasks->pokes);
	hwclock_maps_free(&tasks->maps);
	hwclock_machine_free(&tasks->machine);
	*tasks = (struct tasks){ 0 };
}

struct address_space *tasks_space(struct tasks *tasks, int32_t pid)
{
	return (struct address_space *)hwclock_maps_space(
		&tasks->maps, pid, UINT64_MAX, &ALL_TIME);
}

const struct perfdata_mmap2 *
tasks_map_at(struct tasks *tasks, struct address_space *space, uint64_t address)
{
	const struct mapping *mapping;

	if (hwclock_space_refresh(space))
		return NULL;
	mapping = hwclock_space_find(space, address, UINT64_MAX, false);
	return mapping ? (const void *)tasks->map_records[mapping->index] :
			 NULL;
}
