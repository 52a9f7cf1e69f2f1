// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "followed.h"
#include "synth.h"

#define PID_LIMIT (1U << 22)

static void set(struct followed *followed, uint32_t pid, bool value)
{
	if (pid >= PID_LIMIT)
		return;
	followed->bits[pid / 64] &= ~(1ULL << pid % 64);
	followed->bits[pid / 64] |= (uint64_t)value << pid % 64;
}

int followed_start(struct followed *followed,
		   const struct record_options *options,
		   const struct ids *threads)
{
	int err = hwclock_calloc(&followed->bits, PID_LIMIT / 64,
				 sizeof(*followed->bits));

	followed->all = options->system_wide;
	for (size_t i = 0; !err && i < threads->count; i++)
		set(followed, process_of(threads->list[i]), true);
	return err;
}

void followed_free(struct followed *followed)
{
	free(followed->bits);
	free(followed->forks);
}

void followed_note_fork(struct followed *followed,
			const struct perfdata_task *fork)
{
	if (!followed->all && fork->pid != fork->ppid &&
	    !hwclock_grow(&followed->forks, &followed->capacity,
			  followed->nr_forks + 1, sizeof(*fork)))
		followed->forks[followed->nr_forks++] = *fork;
}

static int compare_forks(const void *left, const void *right)
{
	const struct perfdata_task *a = left, *b = right;

	return compare_leading_u64(&a->time, &b->time);
}

void followed_end_pass(struct followed *followed)
{
	if (followed->nr_forks)
		qsort(followed->forks, followed->nr_forks,
		      sizeof(*followed->forks), compare_forks);
	for (size_t i = 0; i < followed->nr_forks; i++)
		set(followed, followed->forks[i].pid,
		    followed_has(followed, followed->forks[i].ppid));
	followed->nr_forks = 0;
}

bool followed_has(const struct followed *followed, int32_t pid)
{
	return pid > 0 &&
	       (followed->all || (pid < (int32_t)PID_LIMIT &&
				  followed->bits[pid / 64] >> pid % 64 & 1));
}
