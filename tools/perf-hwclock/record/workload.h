/* SPDX-License-Identifier: GPL-2.0 */
/* The command to record, held back until the events are ready. */
#ifndef HWCLOCK_RECORD_WORKLOAD_H
#define HWCLOCK_RECORD_WORKLOAD_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

struct workload {
	char **argv;
	pid_t pid; /* 0 when there is none, or once it has been reaped */
	int channel; /* open until the exec */
	int status; /* for the shell, once it has been reaped */
};

/*
 * Fork, and wait short of the exec. The child gets the signal mask @mask, and
 * with @mute our standard error for its output.
 */
int workload_prepare(struct workload *workload, char **argv,
		     const sigset_t *mask, bool mute);
int workload_start(struct workload *workload);

/* True when it has just ended. */
bool workload_reap(struct workload *workload);

/* Ask it to end, and wait. If @interrupted it may be ending already. */
void workload_stop(struct workload *workload, bool interrupted);

/* Let it run to its own end. */
void workload_wait(struct workload *workload);

#endif /* HWCLOCK_RECORD_WORKLOAD_H */
