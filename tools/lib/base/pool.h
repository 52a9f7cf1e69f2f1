/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The threads that all parallel work runs on. One thread, the owner, submits jobs
 * and later claims them. It helps while it waits, and takes back what no worker has
 * started, so the work gets done with any number of workers.
 */
#ifndef HWCLOCK_BASE_POOL_H
#define HWCLOCK_BASE_POOL_H

#include <sys/queue.h>

#include "base/util.h"

struct pool;

struct pool_job {
	/* @thread is 0 for the owner, and less than the pool's number of threads. */
	void (*run)(struct pool_job *job, unsigned int thread);
	/* Private. */
	TAILQ_ENTRY(pool_job) link;
	enum {
		JOB_QUEUED,
		JOB_RUNNING,
		JOB_DONE
	} status;
};

/* @threads counts the owner. */
int hwclock_pool_open(struct pool **pool, unsigned int threads);
/* Waits for the jobs that are running, and forgets the others. Takes NULL. */
void hwclock_pool_close(struct pool *pool);

void hwclock_pool_submit(struct pool *pool, struct pool_job *job);
/* Wait for @job. False if it had not been started, and now never will be. */
bool hwclock_pool_claim(struct pool *pool, struct pool_job *job);

#endif /* HWCLOCK_BASE_POOL_H */
