/* SPDX-License-Identifier: GPL-2.0 */
/* A thread of low priority that runs jobs in order, so that the recorder need not wait for them. */
#ifndef HWCLOCK_RECORD_WORKER_H
#define HWCLOCK_RECORD_WORKER_H

#include <pthread.h>
#include <sys/queue.h>

#include "base/util.h"

struct job {
	void (*run)(struct job *job); /* it frees the job too */
	STAILQ_ENTRY(job) link;
};

struct worker {
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	STAILQ_HEAD(, job) jobs;
	size_t nr_jobs;
	bool stopping;
};

int worker_start(struct worker *worker);
/* Waits for all its jobs. */
void worker_stop(struct worker *worker);

void worker_add(struct worker *worker, struct job *job);
/* Whether it has so many jobs that no more should hold a descriptor. With @wait, until it has not. */
bool worker_is_behind(struct worker *worker, bool wait);

#endif /* HWCLOCK_RECORD_WORKER_H */
