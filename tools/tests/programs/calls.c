// SPDX-License-Identifier: GPL-2.0
/*
 * Four tasks, two threads in each of two processes, call traced_call() 50 times
 * each through a pointer. Prints "TID BEFORE AFTER" for every call, the last two
 * being TSC reads around it. With an argument, each of the calls goes on into
 * the kernel, where it leads to one call of si_meminfo().
 */
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>
#include <x86intrin.h>

#define CALLS 50

static bool into_kernel;
static pthread_barrier_t *start;

static __attribute__((noinline)) void traced_call(void)
{
	struct sysinfo info;

	if (into_kernel)
		sysinfo(&info);
}

static void (*volatile target)(void) = traced_call;

static uint64_t read_tsc(void)
{
	uint64_t tsc;

	_mm_lfence();
	tsc = __rdtsc();
	_mm_lfence();
	return tsc;
}

static void *run_task(void *unused)
{
	uint64_t before[CALLS], after[CALLS];
	/* No larger than a write to a pipe that stays in one piece. */
	char lines[4096];
	int size = 0;

	pthread_barrier_wait(start);
	for (int i = 0; i < CALLS; i++) {
		before[i] = read_tsc();
		target();
		after[i] = read_tsc();
		/* Interleave, so that a wrong time means a wrong thread. */
		sched_yield();
	}
	for (int i = 0; i < CALLS; i++)
		size += sprintf(lines + size, "%d %" PRIu64 " %" PRIu64 "\n",
				gettid(), before[i], after[i]);
	if (write(STDOUT_FILENO, lines, size) != size)
		err(1, "write");
	return unused;
}

int main(int argc, char **argv __attribute__((unused)))
{
	pthread_barrierattr_t shared;
	pthread_t thread;
	int status = 0;
	pid_t child;

	into_kernel = argc > 1;
	start = mmap(NULL, sizeof(*start), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (start == MAP_FAILED)
		err(1, "mmap");
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(start, &shared, 4);

	child = fork();
	if (child < 0 || pthread_create(&thread, NULL, run_task, NULL))
		errx(1, "cannot start a task");
	run_task(NULL);
	pthread_join(thread, NULL);
	if (child)
		waitpid(child, &status, 0);
	return status != 0;
}
