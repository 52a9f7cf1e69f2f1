// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "machine/threads.h"

/* The kernel's limit is 15; kworker names that perf reads from /proc reach 63. */
#define NAME_MAX_SIZE 255
#define FIRST_SHORTCUTS 128
#define MAX_SHORTCUTS 16384

/* The threads that have had one ID, the earliest first. */
struct lives {
	struct life *list;
	size_t count;
};

static int past_limit(void)
{
	return hwclock_fail(HWCLOCK_ELIMIT,
			    "more than the limit of %d threads or thread names",
			    MACHINE_MAX_THREADS);
}

/* Room for one more. Nearly all of these arrays stay at one or two. */
static int make_room(void *array, size_t count, size_t size)
{
	void *items;

	if (count & (count - 1))
		return 0;
	memcpy(&items, array, sizeof(items));
	items = reallocarray(items, count ? 2 * count : 1, size);
	if (!items)
		return hwclock_fail_errno("cannot allocate a thread");
	memcpy(array, &items, sizeof(items));
	return 0;
}

static bool is_known(struct task task)
{
	return task.tid >= 0 || task.pid > 0;
}

static int32_t key_of(struct task task)
{
	return task.tid >= 0 ? task.tid : -task.pid;
}

int hwclock_machine_intern(struct hwclock_machine *machine, const char *text,
			   size_t size, const char **name)
{
	const void *value = hwclock_map_get(
		&machine->names, text,
		strnlen(text, size < NAME_MAX_SIZE ? size : NAME_MAX_SIZE), 0);

	if (!value)
		return HWCLOCK_ESYS;
	*name = hwclock_map_key(value);
	return machine->names.count > MACHINE_MAX_THREADS ? past_limit() : 0;
}

static int add_name(struct thread *thread, const char *text, uint64_t time)
{
	int err = make_room(&thread->names, thread->nr_names,
			    sizeof(*thread->names));

	if (!err)
		thread->names[thread->nr_names++] =
			(struct thread_name){ time, text };
	return err;
}

static int add_life(struct hwclock_machine *machine, struct lives *lives,
		    struct task task, uint64_t time)
{
	struct thread *thread;
	int err;

	if (machine->nr_threads == MACHINE_MAX_THREADS)
		return past_limit();
	err = make_room(&lives->list, lives->count, sizeof(*lives->list)) ?:
		      make_room(&machine->threads, machine->nr_threads,
				sizeof(void *));
	if (err)
		return err;
	thread = malloc(sizeof(*thread));
	if (!thread)
		return hwclock_fail_errno("cannot allocate a thread");
	*thread = (struct thread){
		.shown = { .pid = -1,
			   .tid = task.tid < 0 ? -1 : task.tid,
			   .index = machine->nr_threads },
	};
	machine->threads[machine->nr_threads++] = thread;
	lives->list[lives->count++] = (struct life){ time, thread };
	return task.tid ? 0 : add_name(thread, "swapper", 0);
}

/* There are only a few until two IDs want the same one. */
static int resize_shortcuts(struct hwclock_machine *machine, size_t count)
{
	struct life *latest;
	int err = hwclock_calloc(&latest, count, sizeof(*latest));

	if (err)
		return err;
	for (size_t i = 0; i < machine->nr_latest; i++) {
		const struct life *old = &machine->latest[i];

		if (old->thread)
			latest[old->thread->shown.tid & (count - 1)] = *old;
	}
	free(machine->latest);
	machine->latest = latest;
	machine->nr_latest = count;
	return 0;
}

static bool is_taken(const struct hwclock_machine *machine, int32_t tid)
{
	const struct thread *holder =
		machine->latest[tid & (machine->nr_latest - 1)].thread;

	return holder && holder->shown.tid != tid;
}

static int set_shortcut(struct hwclock_machine *machine, int32_t tid,
			struct life life)
{
	int err = 0;

	if (!machine->nr_latest)
		err = resize_shortcuts(machine, FIRST_SHORTCUTS);
	else if (machine->nr_latest < MAX_SHORTCUTS && is_taken(machine, tid))
		err = resize_shortcuts(machine, MAX_SHORTCUTS);
	if (!err)
		machine->latest[tid & (machine->nr_latest - 1)] = life;
	return err;
}

/* The thread that has the ID now; with @reborn, not one that has been seen. */
static int get_thread(struct hwclock_machine *machine, struct task task,
		      uint64_t time, bool reborn, struct thread **thread)
{
	int32_t key = key_of(task);
	struct lives *lives = map_get(&machine->lives, key, struct lives);
	int err;

	if (!lives)
		return HWCLOCK_ESYS;
	if (!lives->count ||
	    (reborn && lives->list[lives->count - 1].thread->seen)) {
		err = add_life(machine, lives, task, time);
		if (err)
			return err;
	}
	if (task.tid >= 0 &&
	    set_shortcut(machine, task.tid, lives->list[lives->count - 1]))
		return HWCLOCK_ESYS;
	*thread = lives->list[lives->count - 1].thread;
	(*thread)->seen |= time != 0;
	if (task.pid >= 0)
		(*thread)->shown.pid = task.pid;
	return 0;
}

int hwclock_machine_see(struct hwclock_machine *machine, struct task task,
			uint64_t time, enum sighting how)
{
	struct thread *thread = machine_shortcut(machine, task.tid, time);
	int err = 0;

	if (!thread || !thread->seen ||
	    (task.pid >= 0 && thread->shown.pid != task.pid)) {
		if (!is_known(task))
			return 0;
		err = get_thread(machine, task, time, false, &thread);
	}
	if (thread && how == THREAD_SAMPLED)
		thread->sampled = true;
	if (thread && how == THREAD_EXITED)
		thread->shown.died = time;
	return err;
}

int hwclock_machine_fork(struct hwclock_machine *machine, struct task child,
			 struct task parent, uint64_t time)
{
	struct thread *thread, *origin;
	int err;

	if (!is_known(child))
		return 0;
	err = get_thread(machine, child, time, time, &thread);
	if (err)
		return err;
	thread->shown.born = time;
	/* A made-up FORK may follow the COMM of a thread that ran already. */
	if (parent.tid < 0 || (!time && thread->nr_names))
		return 0;
	err = get_thread(machine, parent, time, false, &origin);
	if (err)
		return err;
	if (time)
		thread->parent = origin;
	return add_name(thread, hwclock_thread_name(&origin->shown, time),
			time);
}

int hwclock_machine_rename(struct hwclock_machine *machine, struct task task,
			   const char *name, uint64_t time)
{
	struct thread *thread;

	if (task.tid < 0)
		return 0;
	return get_thread(machine, task, time, false, &thread) ?:
		       add_name(thread, name, time);
}

void hwclock_machine_free(struct hwclock_machine *machine)
{
	struct lives *lives;

	for (size_t i = 0; i < machine->nr_threads; i++) {
		free(machine->threads[i]->names);
		free(machine->threads[i]);
	}
	free(machine->threads);
	free(machine->latest);
	map_for_each(&machine->lives, lives)
		free(lives->list);
	hwclock_map_free(&machine->lives);
	hwclock_map_free(&machine->names);
}

const struct hwclock_thread *
hwclock_machine_search(const struct hwclock_machine *machine, struct task task,
		       uint64_t time)
{
	const struct lives *lives;
	int32_t key;

	if (!is_known(task))
		return NULL;
	key = key_of(task);
	lives = map_find(&machine->lives, key);
	if (!lives || !lives->count)
		return NULL;
	return &lives->list[last_at_most(lives->list, lives->count,
					 sizeof(*lives->list), time)]
			.thread->shown;
}

const char *hwclock_thread_name(const struct hwclock_thread *shown,
				uint64_t time)
{
	const struct thread *thread = shown ? thread_of(shown) : NULL;
	const struct thread_name *name;

	if (!thread || !thread->nr_names)
		return NULL;
	name = &thread->names[thread->nr_names - 1];
	if (name->from > time)
		name = &thread->names[last_at_most(
			thread->names, thread->nr_names, sizeof(*name), time)];
	return name->from <= time ? name->text : NULL;
}

bool hwclock_thread_was_active(const struct hwclock_thread *thread)
{
	return thread_of(thread)->seen;
}
