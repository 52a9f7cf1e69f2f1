// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Which thread a CPU's trace belongs to, by the context-switch records. */
#include "timeline/private.h"

#define CURSOR_ITEMS 64

int hwclock_owners_compare(const void *a, const void *b)
{
	const struct owner *x = a, *y = b;

	if (x->cpu != y->cpu)
		return x->cpu < y->cpu ? -1 : 1;
	if (x->ticks != y->ticks)
		return x->ticks < y->ticks ? -1 : 1;
	return (x->pos > y->pos) - (x->pos < y->pos);
}

/* Move @low up to the first owner before @high that sorts after @key. */
static int search(const struct table *table, const struct owner *key,
		  uint64_t *low, uint64_t high)
{
	while (*low < high) {
		uint64_t middle = *low + (high - *low) / 2;
		struct owner owner;
		int err = hwclock_table_read(table, middle, 1, &owner);

		if (err)
			return err;
		if (hwclock_owners_compare(&owner, key) <= 0)
			*low = middle + 1;
		else
			high = middle;
	}
	return 0;
}

static struct owner last_at(int32_t cpu, uint64_t ticks)
{
	return (struct owner){ .cpu = cpu, .ticks = ticks, .pos = UINT64_MAX };
}

int hwclock_owners_index(struct hwclock_timeline *timeline)
{
	struct table *table = &timeline->owners;
	int err = hwclock_table_sort(table);

	for (size_t i = 0; !err && i < timeline->nr_queues; i++) {
		struct queue *queue = &timeline->queues[i];
		struct owner before = last_at(queue->cpu - 1, UINT64_MAX);
		struct owner last = last_at(queue->cpu, UINT64_MAX);

		queue->owners = table;
		err = search(table, &before, &queue->first_owner, table->count);
		if (!err)
			err = search(table, &last, &queue->end_owner,
				     table->count);
	}
	return err;
}

void hwclock_owners_times(const struct queue *queue, uint64_t after,
			  uint64_t times[PT_CUTS])
{
	struct owner key = last_at(queue->cpu, after), owners[PT_CUTS];
	uint64_t first = queue->first_owner, count = 0;

	/* The track reads the same table, and reports a failure. */
	if (first < queue->end_owner &&
	    !search(queue->owners, &key, &first, queue->end_owner))
		count = queue->end_owner - first;
	if (count > PT_CUTS)
		count = PT_CUTS;
	if (count && hwclock_table_read(queue->owners, first, count, owners))
		count = 0;
	for (size_t i = 0; i < PT_CUTS; i++)
		times[i] = i < count ? owners[i].ticks : UINT64_MAX;
}

static int set_thread(struct track *track, struct task task)
{
	track->thread = NULL;
	if (task.tid < 0)
		return 0;
	return hwclock_threads_get(&track->timeline->threads, task.pid,
				   task.tid, &track->thread);
}

static int peek(struct track *track)
{
	const void *item;
	int err = hwclock_table_peek(&track->owners, &item);

	track->next_owner = item;
	return err;
}

int hwclock_owners_start(struct track *track)
{
	const struct queue *queue = track->queue;
	int err;

	track->owners = (struct table_cursor){
		.table = queue->owners,
		.next = queue->first_owner,
		.end = queue->end_owner,
		.buffer_items = CURSOR_ITEMS,
	};
	err = peek(track);
	if (err)
		return err;
	if (!track->next_owner)
		return set_thread(track, (struct task){ -1, queue->tid });
	track->vacant = track->next_owner->before.tid < 0;
	return set_thread(track, track->next_owner->before);
}

/*
 * The kernel writes a switch-out while the old thread still runs, so that one
 * keeps the trace until the switch-in. Where that is missing, the new one has it
 * at once.
 */
int hwclock_owners_step(struct track *track)
{
	struct owner owner = *track->next_owner;
	const struct owner *next;
	int err;

	track->owners.next++;
	err = peek(track);
	if (err)
		return err;
	next = track->next_owner;
	track->vacant = owner.leaves && (owner.after.tid < 0 ||
					 (next && !next->leaves &&
					  next->after.tid == owner.after.tid));
	return set_thread(track, track->vacant ? owner.before : owner.after);
}

/*
 * It also starts a task's trace before it writes the switch-in. So a trace that
 * starts on a vacant CPU belongs to the thread that the next record will name.
 */
int hwclock_owners_anticipate(struct track *track)
{
	const struct owner *next = track->next_owner;

	if (!track->vacant || !next || next->leaves)
		return 0;
	track->vacant = false;
	return set_thread(track, next->after);
}
