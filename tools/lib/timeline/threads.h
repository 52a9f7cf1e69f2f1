/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The threads of a recording, and their names. */
#ifndef HWCLOCK_TIMELINE_THREADS_H
#define HWCLOCK_TIMELINE_THREADS_H

#include "util.h"

/* Of threads, and of distinct names. */
#define TIMELINE_MAX_THREADS (1 << 22)

struct task {
	int32_t pid, tid;
};

#define NO_TASK ((struct task){ -1, -1 })

struct thread {
	int32_t tid, pid;
	const char *comm;
	size_t index; /* in order of appearance */
};

struct threads {
	void *by_tid, *names;
	size_t count, nr_names;
};

/* Find or add a thread. It stays in place until hwclock_threads_reset(). */
int hwclock_threads_get(struct threads *threads, int32_t pid, int32_t tid,
			struct thread **thread);
/* One copy of each name, kept until hwclock_threads_free(). */
int hwclock_threads_name(struct threads *threads, const char *text, size_t size,
			 const char **name);
/* Add to a tsearch() tree, up to the limit. Takes over @item, even NULL. */
int hwclock_threads_insert(void **tree, size_t *count, void *item,
			   int (*compare)(const void *, const void *));
void hwclock_threads_reset(struct threads *threads);
void hwclock_threads_free(struct threads *threads);

#endif /* HWCLOCK_TIMELINE_THREADS_H */
