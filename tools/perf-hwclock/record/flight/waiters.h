/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where each followed thread is waiting and which quotas it is under, as a
 * stream of passes leaves it. A save that starts there gets that as notes.
 */
#ifndef HWCLOCK_RECORD_WAITERS_H
#define HWCLOCK_RECORD_WAITERS_H

#include "../capture/scheduler.h"

/* How to read the passes' samples. */
struct waiter_format {
	const struct scheduler *scheduler; /* NULL without --waits */
	const struct perf_event_attr *switches, *wakeups; /* or NULL */
	struct tracepoint_field prev_pid, prev_state, next_pid, woken_pid;
	/* The tracepoints number threads otherwise than /proc does. */
	bool in_namespace;
};

/* All zeros keeps nothing. */
struct waiters {
	struct waiter_format format;
	struct map threads; /* by the tracepoints' number */
	struct map members; /* the last note of each thread's quotas */
};

int waiters_open(struct waiters *waiters, const struct scheduler *scheduler);
/* Move @waiters past @pass. */
int waiters_advance(struct waiters *waiters, const struct pass *pass);
/* Fill the empty @copy. */
int waiters_copy(struct waiters *copy, const struct waiters *waiters);
void waiters_free(struct waiters *waiters);

/* Append the notes of quotas that date from the time @since or later. */
void waiters_describe_quotas(const struct waiters *waiters, uint64_t since,
			     struct hwclock_bytes *records);
/* Append a note at @time for each thread that waits. */
void waiters_describe(const struct waiters *waiters, uint64_t time,
		      struct hwclock_bytes *records);

#endif /* HWCLOCK_RECORD_WAITERS_H */
