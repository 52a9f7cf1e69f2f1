// SPDX-License-Identifier: GPL-2.0
/*
 * A thread can wake up while we read it. It then has records from before its
 * note, and readers pass the note over.
 */
#include <stdlib.h>

#include "waiting.h"

/* The kernel's buffers wait meanwhile. */
#define NS_PER_PASS (4 * NSEC_PER_MSEC)
/* A running thread's CPU time goes up at each tick, and those are at most 10 ms apart. */
#define SECOND_LOOK_NS (25 * NSEC_PER_MSEC)
#define MAX_KERNEL_FRAMES 64

static int add_thread(struct survey *survey, struct surveyed thread)
{
	int err = hwclock_grow(&survey->threads, &survey->capacity,
			       survey->count + 1, sizeof(thread));

	if (!err)
		survey->threads[survey->count++] = thread;
	return err;
}

static int add_process(struct survey *survey, int pid)
{
	DIR *threads = open_threads(pid);
	int tid, err = 0;

	while ((tid = next_id(threads))) {
		if (!err && followed_has_thread(survey->followed, tid))
			err = add_thread(
				survey,
				(struct surveyed){ .task = { pid, tid } });
	}
	return err;
}

int survey_start(struct survey *survey)
{
	DIR *processes = open_processes();
	int pid, err = 0;

	survey->next = survey->count = 0;
	while ((pid = next_id(processes))) {
		if (!err && followed_has(survey->followed, pid))
			err = add_process(survey, pid);
	}
	return err;
}

/* Put @context before the @count frames that follow @chain[0]. Gives the length. */
static size_t label_frames(uint64_t *chain, uint64_t context, size_t count)
{
	chain[0] = context;
	return count ? count + 1 : 0;
}

static size_t read_chain(struct survey *survey, struct task task,
			 uint64_t *chain)
{
	size_t length = 0, count;

	if (!survey->unwinder)
		return 0;
	if (survey->kernel_frames) {
		count = thread_kernel_frames(task.tid, &survey->names,
					     chain + 1, MAX_KERNEL_FRAMES);
		length = label_frames(chain, PERF_CONTEXT_KERNEL, count);
	}
	count = unwinder_blocked_frames(survey->unwinder, task,
					chain + length + 1);
	return length + label_frames(chain + length, PERF_CONTEXT_USER, count);
}

static int look_at(struct survey *survey, struct notes *notes,
		   struct surveyed thread)
{
	uint64_t chain[2 + MAX_KERNEL_FRAMES + UNWINDER_MAX_FRAMES];
	struct own_sample sample = { .task = thread.task, .chain = chain };
	struct sched_note note = { .kind = NOTE_WAITING };
	int32_t cpu = -1;
	uint64_t runtime;

	switch (thread_state(thread.task.tid, &cpu)) {
	case 0:
	case 'Z':
	case 'X':
		return 0;
	case 'R':
		/* This is also the state of a thread that has a CPU. */
		runtime = thread_runtime(thread.task.tid);
		if (runtime && !thread.runtime)
			return add_thread(
				survey,
				(struct surveyed){ thread.task, runtime,
						   hwclock_read_ticks() });
		if (!runtime || runtime != thread.runtime)
			return 0;
		note.flags = NOTE_PREEMPTED;
		break;
	case 'T':
	case 't':
		note.flags = NOTE_STOPPED;
		break;
	default:
		note.flags = NOTE_BLOCKED;
		break;
	}
	note.waiting.cpu = cpu;
	sample.chain_length = read_chain(survey, thread.task, chain);
	notes_add_now(notes, sample, note, survey->since);
	return 0;
}

int survey_continue(struct survey *survey, struct notes *notes)
{
	uint64_t start = hwclock_read_ticks();

	while (!survey_is_done(survey)) {
		struct surveyed thread = survey->threads[survey->next];
		uint64_t now = hwclock_read_ticks();
		int err;

		if (notes_ns_between(notes, start, now) > NS_PER_PASS ||
		    (thread.runtime &&
		     notes_ns_between(notes, thread.first_look, now) <
			     SECOND_LOOK_NS))
			return 0;
		survey->next++;
		err = look_at(survey, notes, thread);
		if (err)
			return err;
	}
	return 0;
}

void survey_free(struct survey *survey)
{
	kernel_names_free(&survey->names);
	free(survey->threads);
}
