/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Who was there at a given time. The kernel gives a thread's ID to another once
 * it has exited, so there is one object for each life of an ID.
 *
 * A machine is told of records in order of time, and after that only asked. Any
 * number of threads may then ask at once. Times are on the recording's clock, and
 * 0 is before it began.
 */
#ifndef HWCLOCK_MACHINE_THREADS_H
#define HWCLOCK_MACHINE_THREADS_H

#include "base/map.h"
#include "perf-hwclock/recording.h"

/* Of threads, and of distinct names. */
#define MACHINE_MAX_THREADS (1 << 22)

/* As a record names it. Either is -1 when unknown. */
struct task {
	int32_t pid, tid;
};

#define NO_TASK ((struct task){ -1, -1 })

struct thread {
	struct hwclock_thread shown; /* to users */
	bool seen; /* in a record that has a time */
	bool sampled; /* by an event that is no tracepoint */
	bool followed; /* one of the tasks that were to be recorded */
	const struct thread *parent; /* if its fork was recorded */
	struct thread_name {
		uint64_t from;
		const char *text;
	} * names;
	size_t nr_names;
};

static inline const struct thread *
thread_of(const struct hwclock_thread *thread)
{
	return container_of(thread, const struct thread, shown);
}

/* All zeros is empty. */
struct hwclock_machine {
	struct thread **threads;
	size_t nr_threads;
	struct map lives, names;
	/* By the low bits of an ID: its latest life, if no other ID has taken the place. */
	struct life {
		uint64_t from;
		struct thread *thread;
	} * latest;
	size_t nr_latest; /* a power of two, or 0 */
};

/* One copy of each name, kept as long as the machine. */
int hwclock_machine_intern(struct hwclock_machine *machine, const char *text,
			   size_t size, const char **name);

enum sighting {
	THREAD_SEEN,
	THREAD_SAMPLED,
	THREAD_EXITED
};

/* A record mentions @task. */
int hwclock_machine_see(struct hwclock_machine *machine, struct task task,
			uint64_t time, enum sighting how);
int hwclock_machine_fork(struct hwclock_machine *machine, struct task child,
			 struct task parent, uint64_t time);
/* @name is an interned one. */
int hwclock_machine_rename(struct hwclock_machine *machine, struct task task,
			   const char *name, uint64_t time);
void hwclock_machine_free(struct hwclock_machine *machine);

const struct hwclock_thread *
hwclock_machine_search(const struct hwclock_machine *machine, struct task task,
		       uint64_t time);

/* The thread that has had @tid since before @time and keeps it, or NULL if that takes a search. */
static inline struct thread *
machine_shortcut(const struct hwclock_machine *machine, int32_t tid,
		 uint64_t time)
{
	const struct life *life;

	if (unlikely(!machine->latest))
		return NULL;
	life = &machine->latest[tid & (machine->nr_latest - 1)];
	return life->thread && life->thread->shown.tid == tid &&
			       life->from <= time ?
		       life->thread :
		       NULL;
}

/* NULL if no record mentions it. */
static inline const struct hwclock_thread *
hwclock_machine_thread(const struct hwclock_machine *machine, struct task task,
		       uint64_t time)
{
	const struct thread *thread = machine_shortcut(machine, task.tid, time);

	return likely(thread) ? &thread->shown :
				hwclock_machine_search(machine, task, time);
}

#endif /* HWCLOCK_MACHINE_THREADS_H */
