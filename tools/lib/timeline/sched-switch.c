// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "perfdata/tracepoint.h"
#include "timeline/sched-switch.h"

/* In prev_state; higher bits only say that the thread was preempted. */
#define TASK_STATE_MASK 0xff

static int add_alias(struct tid_map *map, int32_t kernel_tid, struct task task)
{
	size_t known = map->aliases.count;
	struct task *alias = map_get(&map->aliases, kernel_tid, struct task);

	if (!alias)
		return HWCLOCK_ESYS;
	if (map->aliases.count > known)
		*alias = task;
	/* The kernel has given the number to a second thread. */
	else if (alias->tid != task.tid)
		*alias = NO_TASK;
	return 0;
}

/* A sample is taken in the thread that leaves, so it has both its numbers. */
static int learn_from(const struct hwclock_perfdata *file, struct tid_map *map,
		      const struct hwclock_record *record)
{
	struct hwclock_sample sample;
	struct hwclock_field prev;

	if (record->header->type != PERF_RECORD_SAMPLE ||
	    hwclock_sample_parse(file, record, &sample) || sample.tid < 0 ||
	    !hwclock_tracepoint_field(&sample, "prev_pid", &prev) ||
	    !prev.value)
		return 0;
	map->differs |= (int32_t)prev.value != sample.tid;
	return add_alias(map, prev.value,
			 (struct task){ sample.pid, sample.tid });
}

/* A thread is switched in before it is switched out, so this reads ahead. */
static int learn(const struct hwclock_perfdata *file, struct tid_map *map)
{
	struct hwclock_cursor cursor;
	struct hwclock_record record;
	int err = 0;

	map->learnt = true;
	hwclock_cursor_init(&cursor, file, 0, file->size);
	/* One thread may have the same two numbers by chance, but not two. */
	while (!err && (map->differs || map->aliases.count < 2))
		err = hwclock_cursor_next(&cursor, &record) ?:
			      learn_from(file, map, &record);
	hwclock_cursor_close(&cursor);
	return err == HWCLOCK_END ? 0 : err;
}

static struct task translate(const struct tid_map *map, int32_t kernel_tid)
{
	const struct task *alias;

	if (!map->differs || !kernel_tid)
		return (struct task){ -1, kernel_tid };
	alias = map_find(&map->aliases, kernel_tid);
	return alias ? *alias : NO_TASK;
}

int hwclock_sched_switch_parse(const struct hwclock_perfdata *file,
			       struct tid_map *map,
			       const struct hwclock_sample *sample,
			       struct sched_switch *result)
{
	struct hwclock_field next, state;
	int err;

	if (!hwclock_tracepoint_field(sample, "next_pid", &next) ||
	    !hwclock_tracepoint_field(sample, "prev_state", &state))
		return HWCLOCK_END;
	err = map->learnt ? 0 : learn(file, map);
	result->next = translate(map, next.value);
	result->preempted = !(state.value & TASK_STATE_MASK);
	return err;
}

void hwclock_tid_map_free(struct tid_map *map)
{
	hwclock_map_free(&map->aliases);
}
