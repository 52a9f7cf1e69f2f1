// SPDX-License-Identifier: GPL-2.0
/*
 * Serve 100 short requests, or so many, of which the last is slow for the cause that is named. Each
 * cause has a function of its own, which "explain" has to find.
 * Usage: planted CAUSE [REQUESTS]
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <perf-hwclock-marks.h>

#define FRAME static __attribute__((noinline))
/* Far above what a busy machine adds to a request by chance. */
#define SLOW_US 200000
#define FILE_BYTES (1 << 20)

static pthread_mutex_t outer = PTHREAD_MUTEX_INITIALIZER,
		       inner = PTHREAD_MUTEX_INITIALIZER;
static sem_t ready;
static int pipe_ends[2];

static inline __attribute__((always_inline)) void spin(clockid_t clock, long us)
{
	struct timespec start, now;

	clock_gettime(clock, &start);
	do {
		for (volatile int i = 0; i < 10000; i++)
			;
		clock_gettime(clock, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000000 +
			 (now.tv_nsec - start.tv_nsec) / 1000 <
		 us);
}

FRAME void usual_work(void)
{
	spin(CLOCK_THREAD_CPUTIME_ID, 300);
}

FRAME void rare_path(void)
{
	spin(CLOCK_THREAD_CPUTIME_ID, SLOW_US);
}

FRAME void nap(void)
{
	usleep(SLOW_US);
}

static void start(void *(*function)(void *), const char *name)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, NULL) ||
	    pthread_setname_np(thread, name))
		errx(1, "cannot start %s", name);
	sem_wait(&ready);
}

FRAME void *hold_inner(void *unused)
{
	pthread_mutex_lock(&inner);
	sem_post(&ready);
	rare_path();
	pthread_mutex_unlock(&inner);
	return unused;
}

FRAME void take_inner(void)
{
	pthread_mutex_lock(&inner);
	pthread_mutex_unlock(&inner);
}

FRAME void *hold_outer(void *unused)
{
	pthread_mutex_lock(&outer);
	sem_post(&ready);
	take_inner();
	pthread_mutex_unlock(&outer);
	return unused;
}

FRAME void take_outer(void)
{
	pthread_mutex_lock(&outer);
	pthread_mutex_unlock(&outer);
}

FRAME void *write_late(void *unused)
{
	sem_post(&ready);
	nap();
	if (write(pipe_ends[1], "", 1) < 0)
		err(1, "write");
	return unused;
}

FRAME void read_pipe(void)
{
	char byte;

	if (read(pipe_ends[0], &byte, 1) < 0)
		err(1, "read");
}

FRAME void sync_file(void)
{
	static char block[FILE_BYTES];
	int fd = open(".", O_TMPFILE | O_RDWR | O_SYNC, 0600);
	struct timespec begin, now;

	clock_gettime(CLOCK_MONOTONIC, &begin);
	do {
		if (pwrite(fd, block, 4096, 0) < 0)
			err(1, "write");
		clock_gettime(CLOCK_MONOTONIC, &now);
	} while ((now.tv_sec - begin.tv_sec) * 1000000 +
			 (now.tv_nsec - begin.tv_nsec) / 1000 <
		 SLOW_US);
	close(fd);
}

FRAME void touch_pages(void)
{
	const size_t size = 256 << 20;
	volatile char *pages = mmap(NULL, size, PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED || prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0))
		err(1, "mmap");
	for (size_t i = 0; i < size; i += 4096)
		pages[i] = 1;
}

FRAME void *hog_cpu(void *unused)
{
	sem_post(&ready);
	spin(CLOCK_MONOTONIC, 2L * SLOW_US);
	return unused;
}

FRAME void share_cpu(void)
{
	spin(CLOCK_MONOTONIC, SLOW_US);
}

static void prepare_mutex(void)
{
	start(hold_inner, "holder");
}

static void prepare_chain(void)
{
	start(hold_inner, "holder");
	start(hold_outer, "middle");
}

static void prepare_pipe(void)
{
	if (pipe(pipe_ends))
		err(1, "pipe");
	start(write_late, "writer");
}

static void prepare_hog(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof(one), &one))
		err(1, "sched_setaffinity");
	start(hog_cpu, "hog");
	/* On Linux this is of the calling thread alone. */
	if (setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 10))
		err(1, "setpriority");
}

static const struct cause {
	const char *name;
	void (*prepare)(void), (*suffer)(void);
} causes[] = {
	{ "compute", NULL, rare_path },
	{ "sleep", NULL, nap },
	{ "mutex", prepare_mutex, take_inner },
	{ "chain", prepare_chain, take_outer },
	{ "pipe", prepare_pipe, read_pipe },
	{ "disk", NULL, sync_file },
	{ "faults", NULL, touch_pages },
	{ "hog", prepare_hog, share_cpu },
	{},
};

int main(int argc, char **argv)
{
	const struct cause *cause = causes;
	long requests = argc > 2 ? strtol(argv[2], NULL, 0) : 100;

	while (argc > 1 && cause->name && strcmp(cause->name, argv[1]) != 0)
		cause++;
	if (argc < 2 || !cause->name)
		errx(2, "usage: planted CAUSE [REQUESTS]");
	sem_init(&ready, 0, 0);
	while (requests--) {
		uint64_t begin;

		if (!requests && cause->prepare)
			cause->prepare();
		begin = hwmark_now();
		usual_work();
		if (!requests)
			cause->suffer();
		hwmark_span("request", begin);
	}
	return 0;
}
