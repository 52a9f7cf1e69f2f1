// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "timeline/owners.h"

#define CURSOR_ITEMS 64

int hwclock_owners_compare(const void *a, const void *b)
{
	const struct handover *x = a, *y = b;

	if (x->cpu != y->cpu)
		return x->cpu < y->cpu ? -1 : 1;
	if (x->ticks != y->ticks)
		return x->ticks < y->ticks ? -1 : 1;
	return (x->pos > y->pos) - (x->pos < y->pos);
}

static struct handover last_at(int32_t cpu, uint64_t ticks)
{
	return (struct handover){ .cpu = cpu,
				  .ticks = ticks,
				  .pos = UINT64_MAX };
}

int hwclock_owners_index(struct hwclock_recording *recording)
{
	struct table *table = &recording->owners;
	int err = hwclock_table_sort(table);

	for (size_t i = 0; !err && i < recording->nr_queues; i++) {
		struct queue *queue = &recording->queues[i];
		struct handover before = last_at(queue->cpu - 1, UINT64_MAX);
		struct handover last = last_at(queue->cpu, UINT64_MAX);

		queue->owners = table;
		err = hwclock_table_search(table, &before, &queue->first_owner,
					   table->count);
		if (!err)
			err = hwclock_table_search(
				table, &last, &queue->end_owner, table->count);
	}
	return err;
}

void hwclock_owners_times(const struct queue *queue, uint64_t after,
			  uint64_t times[PT_CUTS])
{
	struct handover key = last_at(queue->cpu, after), owners[PT_CUTS];
	uint64_t first = queue->first_owner, count = 0;

	/* The track reads the same table, and reports a failure. */
	if (first < queue->end_owner &&
	    !hwclock_table_search(queue->owners, &key, &first,
				  queue->end_owner))
		count = queue->end_owner - first;
	if (count > PT_CUTS)
		count = PT_CUTS;
	if (count && hwclock_table_read(queue->owners, first, count, owners))
		count = 0;
	for (size_t i = 0; i < PT_CUTS; i++)
		times[i] = i < count ? owners[i].ticks : UINT64_MAX;
}

const struct hwclock_thread *
hwclock_owner_at(const struct hwclock_recording *recording,
		 const struct queue *queue, uint64_t ticks,
		 struct period *period)
{
	struct handover key = last_at(queue->cpu, ticks),
			last = { .leaves = true },
			next = { .leaves = true, .before = NO_TASK };
	uint64_t at = queue->first_owner;
	struct task task;

	if (at == queue->end_owner)
		return hwclock_machine_thread(
			&recording->machine, (struct task){ -1, queue->tid },
			hwclock_recording_time_of(recording, ticks));
	if (hwclock_table_search(queue->owners, &key, &at, queue->end_owner))
		return NULL;
	if (at < queue->end_owner &&
	    !hwclock_table_read(queue->owners, at, 1, &next))
		period->until = min_u64(period->until, next.ticks);
	if (at > queue->first_owner &&
	    !hwclock_table_read(queue->owners, at - 1, 1, &last))
		task = last.after;
	else
		task = next.before;
	if (task.tid < 0 && last.leaves) {
		task = next.leaves ? next.before : next.after;
		last.time = next.time;
	}
	return task.tid < 0 ? NULL :
			      hwclock_machine_thread(&recording->machine, task,
						     last.time ?: next.time);
}

static void set_thread(struct owner_cursor *cursor, struct task task,
		       uint64_t time)
{
	cursor->thread = task.tid < 0 ? NULL :
					hwclock_machine_thread(cursor->machine,
							       task, time);
}

static int peek(struct owner_cursor *cursor)
{
	const void *item;
	int err = hwclock_table_peek(&cursor->table, &item);

	cursor->next = item;
	return err;
}

static struct table_cursor between(const struct table *table, uint64_t first,
				   uint64_t end)
{
	return (struct table_cursor){
		.table = table,
		.next = first,
		.end = end,
		.buffer_items = CURSOR_ITEMS,
	};
}

int hwclock_owners_start(struct owner_cursor *cursor,
			 const struct hwclock_recording *recording,
			 const struct queue *queue)
{
	int err;

	*cursor = (struct owner_cursor){
		.machine = &recording->machine,
		.table = between(queue->owners, queue->first_owner,
				 queue->end_owner),
	};
	err = peek(cursor);
	if (cursor->next) {
		cursor->vacant = cursor->next->before.tid < 0;
		set_thread(cursor, cursor->next->before, cursor->next->time);
	} else {
		set_thread(cursor, (struct task){ -1, queue->tid }, 0);
	}
	return err;
}

int hwclock_owners_resume(struct owner_cursor *cursor)
{
	cursor->table = between(cursor->table.table, cursor->table.next,
				cursor->table.end);
	return peek(cursor);
}

/*
 * The kernel writes a switch-out while the old thread still runs, so that one
 * keeps the trace until the switch-in. Where that is missing, the new one has it
 * at once.
 */
int hwclock_owners_step(struct owner_cursor *cursor)
{
	struct handover owner = *cursor->next;
	const struct handover *next;
	int err;

	cursor->table.next++;
	err = peek(cursor);
	next = cursor->next;
	cursor->vacant = owner.leaves && (owner.after.tid < 0 ||
					  (next && !next->leaves &&
					   next->after.tid == owner.after.tid));
	set_thread(cursor, cursor->vacant ? owner.before : owner.after,
		   owner.time);
	return err;
}

/* It also starts a task's trace before it writes the switch-in. */
void hwclock_owners_anticipate(struct owner_cursor *cursor)
{
	const struct handover *next = cursor->next;

	if (!cursor->vacant || !next || next->leaves)
		return;
	cursor->vacant = false;
	set_thread(cursor, next->after, next->time);
}
