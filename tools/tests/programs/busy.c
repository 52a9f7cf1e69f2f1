// SPDX-License-Identifier: GPL-2.0
/*
 * Work in busy_leaf(), called from busy_caller(), in a thread named "worker".
 * Usage: busy MILLISECONDS of CPU time, or busy -n CALLS, which prints how many
 * nanoseconds they took.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/util.h"

static uint64_t calls = UINT64_MAX, limit_ns = UINT64_MAX;

static uint64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

/* Asking for the frame makes the compiler keep one, for call chains. */
static __attribute__((noinline)) void busy_leaf(void)
{
	uint64_t state = (uintptr_t)__builtin_frame_address(0);

	for (int i = 0; i < 100000; i++) {
		state = state * 6364136223846793005ULL + 1;
		__asm__ volatile("" : "+r"(state));
	}
}

static __attribute__((noinline)) void *busy_caller(void *result)
{
	__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
	pthread_setname_np(pthread_self(), "worker");
	while (calls-- && now(CLOCK_THREAD_CPUTIME_ID) < limit_ns)
		busy_leaf();
	return result;
}

int main(int argc, char **argv)
{
	uint64_t start = now(CLOCK_MONOTONIC);
	pthread_t thread;

	if (argc == 2)
		limit_ns = strtoull(argv[1], NULL, 10) * 1000000;
	else if (argc == 3)
		calls = strtoull(argv[2], NULL, 10);
	else
		return 2;
	if (pthread_create(&thread, NULL, busy_caller, NULL))
		return 1;
	pthread_join(thread, NULL);
	if (argc == 3)
		printf("%llu\n",
		       (unsigned long long)(now(CLOCK_MONOTONIC) - start));
	return 0;
}
