// SPDX-License-Identifier: GPL-2.0
/*
 * A toy server in which two clients hand their requests to one worker. Most take
 * a millisecond. A few need a report, which keeps the worker busy for 40 ms, and
 * the other client's request waits behind that. The clients' own threads do
 * nothing but wait on a condition variable.
 *
 *	perf hwclock record --waits -- pool
 *	perf hwclock explain --name request
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <time.h>

#include <perf-hwclock-marks.h>

/* So that each has a frame in the stacks, with no need for --inline. */
#define NOINLINE __attribute__((noinline))

#define REQUESTS 100

struct job {
	STAILQ_ENTRY(job) link;
	uint64_t id;
	bool is_done;
	pthread_cond_t done;
};

static STAILQ_HEAD(, job) queue = STAILQ_HEAD_INITIALIZER(queue);
static _Atomic uint64_t last_id;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;

static inline __attribute__((always_inline)) void compute(long microseconds)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (volatile int i = 0; i < 50000; i++)
			;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000000 +
			 (now.tv_nsec - start.tv_nsec) / 1000 <
		 microseconds);
}

static NOINLINE void look_up(void)
{
	compute(500);
}

static NOINLINE void build_report(void)
{
	compute(40000);
}

static NOINLINE struct job *take_job(void)
{
	struct job *job;

	pthread_mutex_lock(&lock);
	while (!(job = STAILQ_FIRST(&queue)))
		pthread_cond_wait(&has_work, &lock);
	STAILQ_REMOVE_HEAD(&queue, link);
	pthread_mutex_unlock(&lock);
	return job;
}

static void *worker(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	for (int i = 0; i < REQUESTS; i++) {
		struct job *job = take_job();
		uint64_t begin = hwmark_begin_id("serve", job->id);

		look_up();
		if (job->id % 40 == 0)
			build_report();
		hwmark_span_id("serve", begin, job->id);

		pthread_mutex_lock(&lock);
		job->is_done = true;
		pthread_cond_signal(&job->done);
		pthread_mutex_unlock(&lock);
	}
	return unused;
}

static NOINLINE void call_worker(uint64_t id)
{
	struct job job = { .id = id, .done = PTHREAD_COND_INITIALIZER };

	pthread_mutex_lock(&lock);
	STAILQ_INSERT_TAIL(&queue, &job, link);
	pthread_cond_signal(&has_work);
	while (!job.is_done)
		pthread_cond_wait(&job.done, &lock);
	/* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): the worker has dequeued it */
	pthread_mutex_unlock(&lock);
}

static void *client(void *argument)
{
	int number = *(int *)argument;
	char name[32];

	snprintf(name, sizeof(name), "client-%d", number);
	prctl(PR_SET_NAME, name);
	for (uint64_t id; (id = ++last_id) <= REQUESTS;) {
		uint64_t begin = hwmark_begin_id("request", id);

		call_worker(id);
		hwmark_span_id("request", begin, id);
	}
	return NULL;
}

int main(void)
{
	int numbers[] = { 0, 1, 2 };
	pthread_t threads[3];

	for (int i = 0; i < 3; i++) {
		errno = pthread_create(&threads[i], NULL, i ? client : worker,
				       &numbers[i]);
		if (errno) {
			perror("pthread_create");
			return 1;
		}
	}
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
