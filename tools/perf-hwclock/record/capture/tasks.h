/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tasks that are alive and their maps, as a stream of records leaves them.
 * The library's model of the machine does the work. This feeds it, and from
 * time to time starts it afresh without the dead, so that memory stays bounded.
 */
#ifndef HWCLOCK_RECORD_TASKS_H
#define HWCLOCK_RECORD_TASKS_H

#include "machine/maps.h"
#include "machine/threads.h"
#include "pass.h"

/* All zeros is empty. */
struct tasks {
	struct hwclock_machine machine;
	struct maps maps;
	/* The records that the model's mappings came from, by their index. */
	struct perf_event_header **map_records;
	size_t map_records_capacity;
	struct birth {
		struct task parent;
		bool known; /* by a record of its own */
	} * births; /* by the thread's index */
	size_t births_capacity;
	struct map pokes; /* the last TEXT_POKE record for each address */
	size_t nr_added, nr_kept; /* records since, and at, the last restart */
	uint64_t restarts; /* each of which ends all pointers into the model */
};

/* Whether @record says something about tasks or maps. */
static inline bool tasks_want(const struct perf_event_header *record)
{
	const uint32_t types = 1 << PERF_RECORD_FORK | 1 << PERF_RECORD_EXIT |
			       1 << PERF_RECORD_COMM | 1 << PERF_RECORD_MMAP2 |
			       1 << PERF_RECORD_KSYMBOL |
			       1 << PERF_RECORD_TEXT_POKE;

	return record->type < 32 && types >> record->type & 1;
}

/* Records must come in order of time. Those not wanted are ignored. */
int tasks_add(struct tasks *tasks, const struct perf_event_header *record);
int tasks_add_all(struct tasks *tasks, const struct hwclock_bytes *records);

/* Append records for whatever is there now and dates from @since or later. */
int tasks_describe(struct tasks *tasks, uint64_t since,
		   struct hwclock_bytes *records);
/* Fill the empty @copy with what is alive in @tasks. */
int tasks_copy(struct tasks *copy, struct tasks *tasks);
void tasks_free(struct tasks *tasks);

bool tasks_is_alive(struct tasks *tasks, const struct hwclock_thread *thread);
/* A process's present maps, or NULL. */
struct address_space *tasks_space(struct tasks *tasks, int32_t pid);
/* The record of what is mapped at @address now, or NULL. */
const struct perfdata_mmap2 *tasks_map_at(struct tasks *tasks,
					  struct address_space *space,
					  uint64_t address);

#endif /* HWCLOCK_RECORD_TASKS_H */
