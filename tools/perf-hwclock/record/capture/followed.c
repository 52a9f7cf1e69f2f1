// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "followed.h"

#define PID_LIMIT (1U << 22)

static void set(struct followed *followed, uint32_t pid, bool value)
{
	if (pid >= PID_LIMIT)
		return;
	followed->bits[pid / 64] &= ~(1ULL << pid % 64);
	followed->bits[pid / 64] |= (uint64_t)value << pid % 64;
}

int followed_start(struct followed *followed, bool all,
		   const struct ids *threads)
{
	int err = hwclock_calloc(&followed->bits, PID_LIMIT / 64,
				 sizeof(*followed->bits));

	followed->all = all;
	for (size_t i = 0; !err && i < threads->count; i++)
		set(followed, process_of(threads->list[i]), true);
	return err;
}

void followed_free(struct followed *followed)
{
	free(followed->bits);
}

void followed_note_fork(struct followed *followed,
			const struct perfdata_task *fork)
{
	if (fork->pid != fork->ppid)
		set(followed, fork->pid, followed_has(followed, fork->ppid));
}

bool followed_has(const struct followed *followed, int32_t pid)
{
	return pid > 0 &&
	       (followed->all || (pid < (int32_t)PID_LIMIT &&
				  followed->bits[pid / 64] >> pid % 64 & 1));
}
