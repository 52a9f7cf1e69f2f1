// SPDX-License-Identifier: GPL-2.0
/*
 * Threads that do not get to run.
 *
 * held-back burn THREADS MS: each thread serves one request, which takes so much
 *	CPU time. Thread N keeps to the Nth of the CPUs that it may use.
 * held-back hang: threads wait for ever, each in a function of its name.
 * held-back late: the same, but after a second one slow request wakes "listener".
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include <perf-hwclock-marks.h>

#define FRAME static __attribute__((noinline))
#define MAX_THREADS 16

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER,
		       ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_locked;
static sem_t work;
static long burn_ms;

static long cpu_ms(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static void keep_to_cpu(int nth)
{
	cpu_set_t cpus;
	int cpu = -1;

	sched_getaffinity(0, sizeof(cpus), &cpus);
	for (nth %= CPU_COUNT(&cpus); nth >= 0; nth -= !!CPU_ISSET(cpu, &cpus))
		cpu++;
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

FRAME void *burn(void *nth)
{
	uint64_t start;

	keep_to_cpu(*(int *)nth);
	start = hwmark_now();
	while (cpu_ms() < burn_ms) {
		for (volatile int i = 0; i < 100000; i++)
			;
	}
	hwmark_span("request", start);
	return NULL;
}

FRAME void transfer(void)
{
	pthread_mutex_lock(&accounts);
	pthread_barrier_wait(&both_locked);
	pthread_mutex_lock(&ledger);
}

FRAME void audit(void)
{
	pthread_mutex_lock(&ledger);
	pthread_barrier_wait(&both_locked);
	pthread_mutex_lock(&accounts);
}

/* Its frame is large, and holds what no recording may. */
FRAME void reader(void)
{
	char buffer[5000];
	int ends[2];

	for (size_t i = 0; i < sizeof(buffer); i++)
		buffer[i] = "PASSWORD"[i % 8];
	if (pipe(ends) || read(ends[0], buffer, sizeof(buffer)))
		err(1, "pipe");
}

FRAME void listener(void)
{
	sem_wait(&work);
	usleep(1000);
}

static struct job {
	const char *name;
	void (*run)(void);
} jobs[] = { { "transfer", transfer },
	     { "audit", audit },
	     { "reader", reader },
	     { "listener", listener } };

FRAME void *run_job(void *context)
{
	const struct job *job = context;

	prctl(PR_SET_NAME, job->name);
	job->run();
	return NULL;
}

FRAME void serve_late(pthread_t listening)
{
	uint64_t start;

	/* These make records, so that a flight recorder drops its first passes. */
	for (int i = 0; i < 1000; i++)
		usleep(1000);
	start = hwmark_now();
	usleep(200000);
	sem_post(&work);
	pthread_join(listening, NULL);
	hwmark_span("request", start);
	usleep(100000);
}

static void burn_in_threads(int count)
{
	pthread_t threads[MAX_THREADS];
	int numbers[MAX_THREADS];

	if (count > MAX_THREADS)
		errx(2, "too many threads");
	for (int i = 0; i < count; i++) {
		numbers[i] = i;
		pthread_create(&threads[i], NULL, burn, &numbers[i]);
	}
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	pthread_t last;

	if (argc == 4 && !strcmp(argv[1], "burn")) {
		burn_ms = strtol(argv[3], NULL, 10);
		burn_in_threads(strtol(argv[2], NULL, 10));
		return 0;
	}
	if (argc != 2)
		errx(2, "usage: held-back burn THREADS MS | hang | late");
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	pthread_barrier_init(&both_locked, NULL, 2);
	sem_init(&work, 0, 0);
	for (size_t i = 0; i < sizeof(jobs) / sizeof(jobs[0]); i++)
		pthread_create(&last, NULL, run_job, &jobs[i]);
	if (!strcmp(argv[1], "late"))
		serve_late(last);
	else
		pthread_join(last, NULL);
	return 0;
}
