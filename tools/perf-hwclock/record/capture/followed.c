// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "followed.h"

#define PID_LIMIT (1U << 22)

static void set(uint64_t *bits, uint32_t id, bool value)
{
	if (id >= PID_LIMIT)
		return;
	bits[id / 64] &= ~(1ULL << id % 64);
	bits[id / 64] |= (uint64_t)value << id % 64;
}

static bool is_set(const uint64_t *bits, uint32_t id)
{
	return id < PID_LIMIT && bits[id / 64] >> id % 64 & 1;
}

int followed_start(struct followed *followed, bool all,
		   const struct ids *threads)
{
	int err = hwclock_calloc(&followed->processes, PID_LIMIT / 64,
				 sizeof(uint64_t));

	if (!err)
		err = hwclock_calloc(&followed->threads, PID_LIMIT / 64,
				     sizeof(uint64_t));
	followed->all = all;
	for (size_t i = 0; !err && i < threads->count; i++) {
		set(followed->processes, process_of(threads->list[i]), true);
		set(followed->threads, threads->list[i], true);
	}
	return err;
}

void followed_free(struct followed *followed)
{
	free(followed->processes);
	free(followed->threads);
}

void followed_note_fork(struct followed *followed,
			const struct perfdata_task *fork)
{
	if (fork->pid != fork->ppid)
		set(followed->processes, fork->pid,
		    followed_has(followed, fork->ppid));
	set(followed->threads, fork->tid,
	    !followed->no_inherit && followed_has_thread(followed, fork->ptid));
}

bool followed_has(const struct followed *followed, int32_t pid)
{
	return pid > 0 && (followed->all || is_set(followed->processes, pid));
}

bool followed_has_thread(const struct followed *followed, int32_t tid)
{
	return tid > 0 && (followed->all || is_set(followed->threads, tid));
}
