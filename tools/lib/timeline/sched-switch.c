// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <search.h>
#include <stdlib.h>

#include "perfdata/tracepoint.h"
#include "timeline/sched-switch.h"

/* In prev_state; higher bits only say that the thread was preempted. */
#define TASK_STATE_MASK 0xff

struct alias {
	int32_t kernel_tid;
	struct task task;
};

static int by_kernel_tid(const void *a, const void *b)
{
	const struct alias *x = a, *y = b;

	return (x->kernel_tid > y->kernel_tid) -
	       (x->kernel_tid < y->kernel_tid);
}

static struct alias *find_alias(const struct tid_map *map, int32_t kernel_tid)
{
	struct alias key = { .kernel_tid = kernel_tid };
	struct alias **found = tfind(&key, &map->tree, by_kernel_tid);

	return found ? *found : NULL;
}

static int add_alias(struct tid_map *map, int32_t kernel_tid, struct task task)
{
	struct alias *alias = find_alias(map, kernel_tid);

	if (alias) {
		/* The kernel has given the number to a second thread. */
		if (alias->task.tid != task.tid)
			alias->task = NO_TASK;
		return 0;
	}
	alias = malloc(sizeof(*alias));
	if (alias)
		*alias = (struct alias){ kernel_tid, task };
	return hwclock_threads_insert(&map->tree, &map->count, alias,
				      by_kernel_tid);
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
	while (!err && (map->differs || map->count < 2))
		err = hwclock_cursor_next(&cursor, &record) ?:
			      learn_from(file, map, &record);
	hwclock_cursor_close(&cursor);
	return err == HWCLOCK_END ? 0 : err;
}

static struct task translate(const struct tid_map *map, int32_t kernel_tid)
{
	const struct alias *alias;

	if (!map->differs || !kernel_tid)
		return (struct task){ -1, kernel_tid };
	alias = find_alias(map, kernel_tid);
	return alias ? alias->task : NO_TASK;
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
	tdestroy(map->tree, free);
}
