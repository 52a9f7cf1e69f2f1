// SPDX-License-Identifier: GPL-2.0
/*
 * Two threads in each of two processes fault on 50 pages each, and print
 * "TID ADDRESS BEFORE AFTER": the address in hexadecimal, then two TSC reads.
 * Usage: page-faults [MICROSECONDS between faults]
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <x86intrin.h>

#define FAULTS 50

static unsigned int pause_us;

static unsigned long long read_tsc(void)
{
	unsigned long long tsc;

	_mm_lfence();
	tsc = __rdtsc();
	_mm_lfence();
	return tsc;
}

static void *fault(void *result)
{
	char *page = mmap(NULL, FAULTS * getpagesize(), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		err(1, "mmap");
	madvise(page, FAULTS * getpagesize(), MADV_NOHUGEPAGE);
	for (int i = 0; i < FAULTS; i++, page += getpagesize()) {
		unsigned long long before = read_tsc(), after;

		*(volatile char *)page = 1;
		after = read_tsc();
		printf("%d %lx %llu %llu\n", gettid(), (unsigned long)page,
		       before, after);
		usleep(pause_us);
	}
	return result;
}

int main(int argc, char **argv)
{
	static char lines[1 << 16];
	pthread_t thread;
	pid_t child;

	pause_us = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
	/* Both processes write to one file, which must get whole lines. */
	setvbuf(stdout, lines, _IOFBF, sizeof(lines));
	child = fork();
	if (child < 0 || pthread_create(&thread, NULL, fault, NULL))
		err(1, "cannot start a task");
	fault(NULL);
	pthread_join(thread, NULL);
	if (child)
		waitpid(child, NULL, 0);
	return 0;
}
