// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "timeline/notes.h"

#define MAX_GENERATIONS 32

static int compare_rises(const void *a, const void *b)
{
	const struct rise *x = a, *y = b;

	if (x->owner != y->owner)
		return x->owner < y->owner ? -1 : 1;
	return compare_leading_u64(a, b);
}

static size_t index_of(const struct membership *member)
{
	return member->thread ? member->thread->index : SIZE_MAX;
}

static int compare_members(const void *a, const void *b)
{
	const struct membership *x = a, *y = b;

	if (x->thread != y->thread)
		return index_of(x) < index_of(y) ? -1 : 1;
	return compare_leading_u64(a, b);
}

static void sort(void *list, size_t count, size_t size,
		 int (*compare)(const void *a, const void *b))
{
	if (count)
		qsort(list, count, size, compare);
}

/* Two readings overlap by the time that one takes, which goes to the earlier. */
static void sort_rises(struct rises *rises)
{
	sort(rises->list, rises->count, sizeof(*rises->list), compare_rises);
	for (size_t i = 1; i < rises->count; i++) {
		struct rise *rise = &rises->list[i];

		if (rise[-1].owner == rise->owner)
			rise->from = max_u64(rise->from, rise[-1].time);
	}
}

void hwclock_noted_sort(struct noted *noted)
{
	sort(noted->members, noted->nr_members, sizeof(*noted->members),
	     compare_members);
	sort(noted->refills, noted->nr_refills, sizeof(*noted->refills),
	     compare_leading_u64);
	sort_rises(&noted->steal);
	sort_rises(&noted->throttling);
	sort_rises(&noted->moves);
}

void hwclock_noted_free(struct noted *noted)
{
	free(noted->steal.list);
	free(noted->throttling.list);
	free(noted->moves.list);
	free(noted->refills);
	free(noted->members);
}

static const struct membership *
own_membership(const struct noted *noted, const struct hwclock_thread *thread,
	       uint64_t time)
{
	const struct membership key = { .since = time, .thread = thread };
	size_t low = 0, high = noted->nr_members;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_members(&noted->members[middle], &key) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (low && noted->members[low - 1].thread == thread)
		return &noted->members[low - 1];
	return NULL;
}

const uint32_t *hwclock_quotas_of(const struct noted *noted,
				  const struct hwclock_thread *thread,
				  uint64_t time)
{
	/* A new thread is where its parent was. A scan soon finds those that last. */
	for (int i = 0; i < MAX_GENERATIONS; i++) {
		const struct membership *member =
			own_membership(noted, thread, time);
		const struct thread *parent = thread_of(thread)->parent;

		if (member)
			return member->quotas;
		if (!parent || !thread->born)
			break;
		time = thread->born;
		thread = &parent->shown;
	}
	return NULL;
}

uint64_t hwclock_unplaced_since(const struct noted *noted,
				const struct hwclock_thread *thread,
				uint64_t time)
{
	const struct rise *moves = noted->moves.list;
	size_t i =
		last_at_most(moves, noted->moves.count, sizeof(*moves), time);
	const struct membership *found;

	if (i < noted->moves.count && moves[i].time < time)
		i++;
	if (i == noted->moves.count || moves[i].from >= time)
		return time;
	if (thread->died && thread->died <= moves[i].time)
		return moves[i].from;
	/* What a scan finds is dated from the last move, and may be older. */
	found = own_membership(noted, thread, moves[i].time);
	return found && found->since >= time ? moves[i].from : time;
}
