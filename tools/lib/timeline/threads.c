// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "timeline/threads.h"

/* The kernel's limit is 15; kworker names that perf reads from /proc reach 63. */
#define NAME_MAX_SIZE 255

static int by_tid(const void *a, const void *b)
{
	const struct thread *x = a, *y = b;

	return (x->tid > y->tid) - (x->tid < y->tid);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

int hwclock_threads_insert(void **tree, size_t *count, void *item,
			   int (*compare)(const void *, const void *))
{
	int err = 0;

	if (*count == TIMELINE_MAX_THREADS)
		err = hwclock_fail(
			HWCLOCK_ELIMIT,
			"more than the limit of %d threads or thread names",
			TIMELINE_MAX_THREADS);
	else if (!item || !tsearch(item, tree, compare))
		err = hwclock_fail_errno("cannot allocate a thread");
	if (err)
		free(item);
	else
		++*count;
	return err;
}

int hwclock_threads_get(struct threads *threads, int32_t pid, int32_t tid,
			struct thread **result)
{
	struct thread key = { tid, pid, tid ? NULL : "swapper",
			      threads->count };
	struct thread **found = tfind(&key, &threads->by_tid, by_tid), *thread;
	int err;

	if (found) {
		if (pid >= 0)
			(*found)->pid = pid;
		*result = *found;
		return 0;
	}
	thread = malloc(sizeof(*thread));
	if (thread)
		*thread = key;
	err = hwclock_threads_insert(&threads->by_tid, &threads->count, thread,
				     by_tid);
	if (!err)
		*result = thread;
	return err;
}

int hwclock_threads_name(struct threads *threads, const char *text, size_t size,
			 const char **name)
{
	char *copy = strndup(text, size < NAME_MAX_SIZE ? size : NAME_MAX_SIZE);
	char **found = copy ? tfind(copy, &threads->names, by_text) : NULL;
	int err;

	if (found) {
		free(copy);
		*name = *found;
		return 0;
	}
	err = hwclock_threads_insert(&threads->names, &threads->nr_names, copy,
				     by_text);
	if (!err)
		*name = copy;
	return err;
}

void hwclock_threads_reset(struct threads *threads)
{
	tdestroy(threads->by_tid, free);
	threads->by_tid = NULL;
	threads->count = 0;
}

void hwclock_threads_free(struct threads *threads)
{
	hwclock_threads_reset(threads);
	tdestroy(threads->names, free);
}
