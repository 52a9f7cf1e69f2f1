/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Work that can fail, and that another thread does while its owner goes on. */
#ifndef HWCLOCK_BASE_SIDE_JOB_H
#define HWCLOCK_BASE_SIDE_JOB_H

#include "base/pool.h"

/* Set the first two, and zero the rest. */
struct side_job {
	int (*run)(struct side_job *job);
	bool in_thread; /* otherwise starting it runs it to its end */

	/* Private. */
	struct pool *pool;
	struct pool_job work;
	bool is_started;
	int error;
	char message[HWCLOCK_MESSAGE_MAX];
};

/* It can be started again after each wait. */
int hwclock_side_job_start(struct side_job *job);
/* Gives the job's failure, with its message. 0 if it was never started. */
int hwclock_side_job_wait(struct side_job *job);
/* Wait for the job if it is running, and end its thread. */
void hwclock_side_job_close(struct side_job *job);

#endif /* HWCLOCK_BASE_SIDE_JOB_H */
