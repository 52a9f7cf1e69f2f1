// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "task-context.h"

/* Its "process" has the kernel's code. */
#define KERNEL_PID (-1)

struct kept {
	uint64_t serial;
	struct perf_event_header *record;
};

static void forget(struct map *records, struct kept *kept)
{
	if (kept)
		free(kept->record);
	hwclock_map_remove(records, kept);
}

static void forget_all(struct map *records)
{
	while (records->count)
		forget(records, hwclock_map_next(records, NULL));
}

/* It replaces the last of its type and @subject. Gives the copy, or NULL. */
static void *keep(struct task_context *context, struct map *records,
		  uint64_t subject, const struct perf_event_header *record)
{
	const uint64_t key[] = { record->type, subject };
	struct kept *kept = records ? map_get(records, key, struct kept) : NULL;

	if (!kept)
		return NULL;
	free(kept->record);
	*kept = (struct kept){ context->serial++, malloc(record->size) };
	if (kept->record)
		return memcpy(kept->record, record, record->size);
	hwclock_map_remove(records, kept);
	return NULL;
}

static struct map *process(struct task_context *context, int32_t pid)
{
	return map_get(&context->processes, pid, struct map);
}

static void forget_process(struct task_context *context, int32_t pid)
{
	struct map *records = map_find(&context->processes, pid);

	if (records)
		forget_all(records);
	hwclock_map_remove(&context->processes, records);
}

/* The parent may be gone by the time the child's maps are needed. */
static void add_fork(struct task_context *context,
		     const struct perfdata_task *fork)
{
	const struct map *parent = map_find(&context->processes, fork->ppid);
	const struct kept *kept;

	if (fork->pid != fork->ppid)
		forget_process(context, fork->pid);
	keep(context, process(context, fork->pid), fork->tid, &fork->header);
	if (!parent || fork->pid == fork->ppid)
		return;
	map_for_each(parent, kept) {
		struct perfdata_mmap2 *map = (void *)kept->record;

		if (map->header.type != PERF_RECORD_MMAP2)
			continue;
		map = keep(context, process(context, fork->pid), map->start,
			   &map->header);
		if (!map)
			continue;
		map->pid = map->tid = fork->pid;
		sample_id_of(&map->header)->time =
			sample_id_of(&fork->header)->time;
	}
}

static void add_exit(struct task_context *context,
		     const struct perfdata_task *exit)
{
	struct map *records = map_find(&context->processes, exit->pid);
	const uint64_t name[] = { PERF_RECORD_COMM, exit->tid },
		       birth[] = { PERF_RECORD_FORK, exit->tid };

	if (exit->pid == exit->tid) {
		forget_process(context, exit->pid);
	} else if (records) {
		forget(records, map_find(records, name));
		forget(records, map_find(records, birth));
	}
}

/* An exec is kept apart from later names, since it ends the maps that the file has. */
static void add_name(struct task_context *context,
		     const struct perfdata_comm *comm)
{
	bool exec = comm->header.misc & PERF_RECORD_MISC_COMM_EXEC;

	if (exec)
		forget_process(context, comm->pid);
	keep(context, process(context, comm->pid), exec ? 0 : comm->tid,
	     &comm->header);
}

static void add_switch(struct task_context *context,
		       const struct perf_event_header *record)
{
	const struct sample_id *id = sample_id_of(record);
	const uint64_t key[] = { record->type, id->cpu };

	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
		forget(&context->running, map_find(&context->running, key));
	else
		keep(context, &context->running, id->cpu, record);
}

bool task_context_wants(const struct perf_event_header *record)
{
	const uint32_t types =
		1 << PERF_RECORD_FORK | 1 << PERF_RECORD_EXIT |
		1 << PERF_RECORD_COMM | 1 << PERF_RECORD_MMAP2 |
		1 << PERF_RECORD_KSYMBOL | 1 << PERF_RECORD_TEXT_POKE |
		1 << PERF_RECORD_SWITCH | 1 << PERF_RECORD_SWITCH_CPU_WIDE;

	return record->type < 32 && types >> record->type & 1;
}

void task_context_add(struct task_context *context,
		      const struct perf_event_header *record)
{
	const struct perfdata_mmap2 *map = (const void *)record;
	/* KSYMBOL and TEXT_POKE both start with one. */
	const uint64_t *address = (const void *)(record + 1);

	switch (record->type) {
	case PERF_RECORD_FORK:
		add_fork(context, (const void *)record);
		break;
	case PERF_RECORD_EXIT:
		add_exit(context, (const void *)record);
		break;
	case PERF_RECORD_COMM:
		add_name(context, (const void *)record);
		break;
	case PERF_RECORD_MMAP2:
		keep(context, process(context, map->pid), map->start, record);
		break;
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_TEXT_POKE:
		keep(context, process(context, KERNEL_PID), *address, record);
		break;
	default:
		add_switch(context, record);
	}
}

static void forget_processes(struct task_context *context)
{
	struct map *records;

	map_for_each(&context->processes, records)
		forget_all(records);
	hwclock_map_free(&context->processes);
}

int task_context_write(struct task_context *context,
		       struct hwclock_writer *writer)
{
	struct kept *all, *kept;
	struct map *records;
	size_t count = 0;

	map_for_each(&context->processes, records)
		count += records->count;
	if (hwclock_calloc(&all, count + 1, sizeof(*all)))
		return HWCLOCK_ESYS;
	count = 0;
	map_for_each(&context->processes, records) {
		map_for_each(records, kept)
			all[count++] = *kept;
	}
	qsort(all, count, sizeof(*all), compare_leading_u64);
	for (size_t i = 0; i < count; i++) {
		struct sample_id *id = sample_id_of(all[i].record);

		/* Of no buffer, since it says nothing of what else that buffer had then. */
		*id = (struct sample_id){
			.pid = -1, .tid = -1, .time = id->time, .cpu = -1
		};
		hwclock_writer_write(writer, all[i].record,
				     all[i].record->size);
	}
	free(all);
	forget_processes(context);
	return 0;
}

void task_context_write_running(struct task_context *context,
				struct hwclock_writer *writer, uint64_t time)
{
	struct kept *kept;

	map_for_each(&context->running, kept) {
		sample_id_of(kept->record)->time = time;
		hwclock_writer_write(writer, kept->record, kept->record->size);
	}
}

void task_context_free(struct task_context *context)
{
	forget_processes(context);
	forget_all(&context->running);
}
