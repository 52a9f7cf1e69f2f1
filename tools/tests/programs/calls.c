// SPDX-License-Identifier: GPL-2.0
/*
 * Four tasks, two threads in each of two processes, call traced_call() 50 times
 * each through a pointer. Prints "TID BEFORE AFTER" for every call, the last two
 * being TSC reads around it. The test VM single-steps all of this, so it is
 * linked statically and does without printf().
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <x86intrin.h>

#define CALLS 50

static __attribute__((noinline)) void traced_call(void)
{
	asm volatile("");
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

static char *prepend(char *text, uint64_t number, char separator)
{
	*--text = separator;
	do {
		*--text = '0' + number % 10;
	} while (number /= 10);
	return text;
}

static void *make_calls(void *unused)
{
	/* No larger than a write to a pipe that stays in one piece. */
	char lines[4096], *end = lines + sizeof(lines), *text = end;
	uint64_t before[CALLS], after[CALLS];
	pid_t tid = gettid();

	for (int i = 0; i < CALLS; i++) {
		before[i] = read_tsc();
		target();
		after[i] = read_tsc();
		/* Interleave, so that a wrong time means a wrong thread. */
		sched_yield();
	}
	for (int i = CALLS - 1; i >= 0; i--) {
		text = prepend(text, after[i], '\n');
		text = prepend(text, before[i], ' ');
		text = prepend(text, tid, ' ');
	}
	if (write(STDOUT_FILENO, text, end - text) != end - text)
		err(1, "write");
	return unused;
}

static pthread_barrier_t *start;

static void *run_task(void *unused)
{
	pthread_barrier_wait(start);
	return make_calls(unused);
}

int main(void)
{
	pthread_barrierattr_t shared;
	pthread_t thread;
	int status = 0;
	pid_t child;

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
