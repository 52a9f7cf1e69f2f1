// SPDX-License-Identifier: GPL-2.0
/*
 * A toy server that marks its requests. Most take half a millisecond. A few are
 * slow, and "explain" tells the reasons apart:
 *
 *  - one that misses the cache waits for a disk;
 *  - one that rebuilds the index computes;
 *  - and one that needs the index meanwhile waits for the lock.
 *
 *	perf hwclock record --waits -- requests
 *	perf hwclock explain
 *
 * With a file's name, it writes its marks there too.
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>

#include <perf-hwclock-marks.h>

/* So that each has a frame in the stacks, with no need for --inline. */
#define NOINLINE __attribute__((noinline))

#define WORKERS 2
#define REQUESTS 60 /* for each worker */

static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;

static long cpu_microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static NOINLINE void compute(long microseconds)
{
	long end = cpu_microseconds() + microseconds;

	while (cpu_microseconds() < end) {
		for (volatile int i = 0; i < 10000; i++)
			;
	}
}

static NOINLINE void wait_for_io(long microseconds)
{
	struct timespec delay = { .tv_nsec = microseconds * 1000 };

	nanosleep(&delay, NULL);
}

static NOINLINE void rebuild_index(void)
{
	HWMARK_SCOPE("rebuild index");

	compute(4000);
}

static NOINLINE void look_up(int worker, int request)
{
	HWMARK_SCOPE("look up");

	pthread_mutex_lock(&index_lock);
	if (worker == 0 && request == 30)
		rebuild_index();
	pthread_mutex_unlock(&index_lock);

	compute(200);
	if (worker == 1 && request % 25 == 20) {
		hwmark("cache miss");
		wait_for_io(3000);
	}
}

static void *serve(void *argument)
{
	int worker = *(int *)argument;
	char name[32];

	snprintf(name, sizeof(name), "worker-%d", worker);
	prctl(PR_SET_NAME, name);
	for (int request = 0; request < REQUESTS; request++) {
		uint64_t begin = hwmark_now();

		compute(100);
		look_up(worker, request);
		compute(200);
		hwmark_span("request", begin);
		wait_for_io(200);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	const char *path = argc > 1 ? argv[1] : NULL;
	pthread_t threads[WORKERS];
	int numbers[WORKERS];

	if (path && hwmark_open(path)) {
		perror(path);
		return 1;
	}
	for (int i = 0; i < WORKERS; i++) {
		numbers[i] = i;
		errno = pthread_create(&threads[i], NULL, serve, &numbers[i]);
		if (errno) {
			perror("pthread_create");
			return 1;
		}
	}
	for (int i = 0; i < WORKERS; i++)
		pthread_join(threads[i], NULL);
	if (hwmark_close()) {
		perror(path);
		return 1;
	}
	return 0;
}
