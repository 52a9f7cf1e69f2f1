// SPDX-License-Identifier: GPL-2.0
/*
 * Programs that are awkward to record. Usage: watched MODE [ARGUMENT]
 *
 *   secret N       sleeps, wakes its reader and computes, N times, with a secret
 *                  on its stack and in the register of the frame pointer
 *   leader-exits   makes its slow request after main() has called pthread_exit()
 *   double-fork    makes it in a grandchild whose parent has gone
 *   thread-exec    makes it after a thread that is not the leader has called exec
 *   churn N        maps and forks N times, and then makes it
 *   two-spans      has a short slow request in the middle of a long one
 */
#include <err.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf-hwclock-marks.h"

#define NOINLINE __attribute__((noinline))
/* "SECRET!" and a zero: the address of nothing. */
#define SECRET 0x0021544552434553ULL

static char **arguments;

static NOINLINE void slow_request(const char *name, int ms)
{
	uint64_t start = hwmark_now();

	usleep(ms * 1000);
	hwmark_span(name, start);
}

static void *late_request(void *unused)
{
	usleep(400000);
	slow_request("request", 60);
	usleep(30000);
	return unused;
}

/* Code without frame pointers may leave that register pointing at any data. */
static NOINLINE void spin_on_false_frames(const volatile uint64_t *frame)
{
#ifdef __x86_64__
	__asm__ volatile("xchg %%rbp, %0\n"
			 "mov $2000000, %%ecx\n"
			 "1: dec %%ecx\n"
			 "jnz 1b\n"
			 "xchg %%rbp, %0"
			 : "+r"(frame)
			 :
			 : "rcx", "cc", "memory");
#else
	(void)frame;
#endif
}

static long times_blocked(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

static NOINLINE void keep_secret(int turns)
{
	volatile uint64_t stack[8];

	for (int i = 0; i < 8; i++)
		stack[i] = SECRET;
	while (turns--) {
		long before = times_blocked();

		/* In a slow guest the timer can expire before the task blocks. */
		while (times_blocked() == before)
			usleep(1000);
		if (write(STDOUT_FILENO, "\n", 1) != 1)
			return;
		spin_on_false_frames(stack);
	}
}

static void double_fork(void)
{
	int ends[2];
	char byte;

	slow_request("first", 60);
	usleep(300000);
	if (pipe(ends))
		err(1, "pipe");
	if (!fork()) {
		if (!fork())
			late_request(NULL);
		_exit(0);
	}
	close(ends[1]);
	wait(NULL);
	if (read(ends[0], &byte, 1))
		err(1, "read");
}

static void *exec_again(void *unused)
{
	execlp(arguments[0], arguments[0], "churn", "0", NULL);
	return unused;
}

static void churn(int turns)
{
	while (turns--) {
		munmap(mmap(NULL, 4096, PROT_READ | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
		       4096);
		if (!vfork()) /* NOLINT(clang-analyzer-security.*) */
			_exit(0);
		wait(NULL);
	}
	late_request(NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	int count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	pthread_t thread;

	arguments = argv;
	if (!strcmp(mode, "secret")) {
		keep_secret(count);
	} else if (!strcmp(mode, "leader-exits")) {
		pthread_create(&thread, NULL, late_request, NULL);
		pthread_exit(NULL);
	} else if (!strcmp(mode, "double-fork")) {
		double_fork();
	} else if (!strcmp(mode, "thread-exec")) {
		pthread_create(&thread, NULL, exec_again, NULL);
		pause();
	} else if (!strcmp(mode, "churn")) {
		churn(count);
	} else if (!strcmp(mode, "two-spans")) {
		pthread_create(&thread, NULL, late_request, NULL);
		slow_request("request", 800);
		pthread_join(thread, NULL);
	} else {
		errx(2, "no such mode");
	}
	return 0;
}
