// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "base/pool.h"

struct pool {
	pthread_mutex_t lock; /* for what follows, and the status of jobs */
	pthread_cond_t job_queued, job_done;
	TAILQ_HEAD(, pool_job) queue;
	bool closing;
	unsigned int nr_numbered, nr_workers;
	pthread_t workers[];
};

/* Called and left with the lock held. */
static void run_or_wait(struct pool *pool, unsigned int thread,
			pthread_cond_t *event)
{
	struct pool_job *job = TAILQ_FIRST(&pool->queue);

	if (!job) {
		pthread_cond_wait(event, &pool->lock);
		return;
	}
	TAILQ_REMOVE(&pool->queue, job, link);
	job->status = JOB_RUNNING;
	pthread_mutex_unlock(&pool->lock);
	job->run(job, thread);
	pthread_mutex_lock(&pool->lock);
	job->status = JOB_DONE;
	pthread_cond_signal(&pool->job_done);
}

static void *work(void *arg)
{
	struct pool *pool = arg;
	unsigned int thread;

	pthread_mutex_lock(&pool->lock);
	thread = ++pool->nr_numbered;
	while (!pool->closing)
		run_or_wait(pool, thread, &pool->job_queued);
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

int hwclock_pool_open(struct pool **result, unsigned int threads)
{
	struct pool *pool =
		calloc(1, sizeof(*pool) + threads * sizeof(*pool->workers));
	sigset_t all, old;

	*result = pool;
	if (!pool)
		return hwclock_fail_errno("cannot allocate threads");
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->job_queued, NULL);
	pthread_cond_init(&pool->job_done, NULL);
	TAILQ_INIT(&pool->queue);

	/* Signals are for the application's threads. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	while (pool->nr_workers + 1 < threads &&
	       !pthread_create(&pool->workers[pool->nr_workers], NULL, work,
			       pool))
		pool->nr_workers++;
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return 0;
}

void hwclock_pool_close(struct pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->job_queued);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned int i = 0; i < pool->nr_workers; i++)
		pthread_join(pool->workers[i], NULL);
	pthread_cond_destroy(&pool->job_done);
	pthread_cond_destroy(&pool->job_queued);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

void hwclock_pool_submit(struct pool *pool, struct pool_job *job)
{
	pthread_mutex_lock(&pool->lock);
	job->status = JOB_QUEUED;
	TAILQ_INSERT_TAIL(&pool->queue, job, link);
	pthread_cond_signal(&pool->job_queued);
	pthread_mutex_unlock(&pool->lock);
}

bool hwclock_pool_claim(struct pool *pool, struct pool_job *job)
{
	bool done;

	pthread_mutex_lock(&pool->lock);
	if (job->status == JOB_QUEUED)
		TAILQ_REMOVE(&pool->queue, job, link);
	while (job->status == JOB_RUNNING)
		run_or_wait(pool, 0, &pool->job_done);
	done = job->status == JOB_DONE;
	pthread_mutex_unlock(&pool->lock);
	return done;
}
