// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "worker.h"

#define MANY_JOBS 128
#define NICENESS 10

/* NULL once it is to stop. */
static struct job *take_job(struct worker *worker)
{
	struct job *job;

	pthread_mutex_lock(&worker->lock);
	while (!worker->nr_jobs && !worker->stopping)
		pthread_cond_wait(&worker->changed, &worker->lock);
	job = STAILQ_FIRST(&worker->jobs);
	if (job) {
		STAILQ_REMOVE_HEAD(&worker->jobs, link);
		worker->nr_jobs--;
		pthread_cond_broadcast(&worker->changed);
	}
	pthread_mutex_unlock(&worker->lock);
	return job;
}

static void *work(void *worker)
{
	/* Its wake-ups must preempt neither the recorder nor the recorded program. */
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){});
	setpriority(PRIO_PROCESS, gettid(), NICENESS);
	for (struct job *job; (job = take_job(worker));)
		job->run(job);
	return NULL;
}

int worker_start(struct worker *worker)
{
	*worker = (struct worker){ .lock = PTHREAD_MUTEX_INITIALIZER,
				   .changed = PTHREAD_COND_INITIALIZER };
	STAILQ_INIT(&worker->jobs);
	errno = pthread_create(&worker->thread, NULL, work, worker);
	return errno ? hwclock_fail_errno("cannot start a thread") : 0;
}

void worker_stop(struct worker *worker)
{
	pthread_mutex_lock(&worker->lock);
	worker->stopping = true;
	pthread_cond_broadcast(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
	pthread_join(worker->thread, NULL);
}

void worker_add(struct worker *worker, struct job *job)
{
	pthread_mutex_lock(&worker->lock);
	STAILQ_INSERT_TAIL(&worker->jobs, job, link);
	worker->nr_jobs++;
	pthread_cond_broadcast(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
}

bool worker_is_behind(struct worker *worker, bool wait)
{
	bool behind;

	pthread_mutex_lock(&worker->lock);
	while (wait && worker->nr_jobs >= MANY_JOBS)
		pthread_cond_wait(&worker->changed, &worker->lock);
	behind = worker->nr_jobs >= MANY_JOBS;
	pthread_mutex_unlock(&worker->lock);
	return behind;
}
