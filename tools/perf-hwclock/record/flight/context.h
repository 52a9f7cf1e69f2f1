/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a reader must be told of the passes that it does not get: the names and
 * maps of the tasks, the kernel's new code, who is on each CPU, and where the
 * other threads wait.
 */
#ifndef HWCLOCK_RECORD_CONTEXT_H
#define HWCLOCK_RECORD_CONTEXT_H

#include "../capture/tasks.h"
#include "waiters.h"

/* All zeros is empty. */
struct context {
	struct tasks tasks;
	struct map running; /* the last switch to a task, by its CPU */
	struct waiters waiters;
};

/* Move @context past @pass. */
int context_advance(struct context *context, const struct pass *pass);
/* Fill the empty @copy. */
int context_copy(struct context *copy, struct context *context);
void context_free(struct context *context);

/* Append a switch to each task that is on a CPU, at @time. */
void context_describe_running(const struct context *context, uint64_t time,
			      struct hwclock_bytes *records);

#endif /* HWCLOCK_RECORD_CONTEXT_H */
