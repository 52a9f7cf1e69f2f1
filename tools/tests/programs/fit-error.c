// SPDX-License-Identifier: GPL-2.0
/*
 * The fitted route's true error. With RDTSC made to trap, we learn the very
 * tick from which the vDSO computes the time, so no bracket blurs the answer.
 * Where the vDSO does not read the TSC, only misses of a bracket are seen.
 *
 * Usage: fit-error SECONDS
 * Prints in nanoseconds the worst error of a clock that is never updated, the
 * worst of one that is, and the bound that the second reports.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>
#include <x86intrin.h>

#include "perf-hwclock/clock.h"
#include "base/util.h"

#define CHECKS_A_SECOND 20

static volatile uint64_t trapped_ticks;

/* NOLINTBEGIN(bugprone-signal-handler): prctl() is a bare system call. */
static void emulate_rdtsc(int signal __maybe_unused,
			  siginfo_t *info __maybe_unused, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	const unsigned char *code = (const void *)regs[REG_RIP];
	bool rdtscp = code[1] == 0x01;

	if (code[0] != 0x0f || (!rdtscp && code[1] != 0x31))
		abort();
	prctl(PR_SET_TSC, PR_TSC_ENABLE);
	trapped_ticks = __rdtsc();
	prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
	regs[REG_RAX] = (uint32_t)trapped_ticks;
	regs[REG_RDX] = trapped_ticks >> 32;
	regs[REG_RIP] += rdtscp ? 3 : 2;
}
/* NOLINTEND(bugprone-signal-handler) */

static void measure(const struct hwclock_clock *clock, uint64_t *worst)
{
	uint64_t before = hwclock_read_ticks(), after, ns, miss = 0;
	struct timespec now;

	trapped_ticks = 0;
	if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV))
		err(1, "PR_SET_TSC");
	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	prctl(PR_SET_TSC, PR_TSC_ENABLE);
	after = hwclock_read_ticks();

	ns = now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
	before = hwclock_clock_to_time(clock, trapped_ticks ?: before);
	after = hwclock_clock_to_time(clock, trapped_ticks ?: after);
	if (ns < before)
		miss = before - ns;
	if (ns > after)
		miss = ns - after;
	if (miss > *worst)
		*worst = miss;
}

int main(int argc, char **argv)
{
	struct hwclock_clock_opts opts = {
		.sz = sizeof(opts),
		.route = HWCLOCK_ROUTE_FITTED,
	};
	struct sigaction trap = {
		.sa_sigaction = emulate_rdtsc,
		.sa_flags = SA_SIGINFO,
	};
	uint64_t worst_left = 0, worst_updated = 0;
	struct hwclock_clock *left, *updated;

	if (argc != 2)
		errx(2, "usage: fit-error SECONDS");
	sigaction(SIGSEGV, &trap, NULL);
	if (hwclock_clock_open(&left, &opts) ||
	    hwclock_clock_open(&updated, &opts))
		errx(1, "%s", hwclock_error());
	for (int i = strtod(argv[1], NULL) * CHECKS_A_SECOND; i > 0; i--) {
		usleep(1000000 / CHECKS_A_SECOND);
		measure(left, &worst_left);
		measure(updated, &worst_updated);
		if (hwclock_clock_update(updated) < 0)
			errx(1, "%s", hwclock_error());
	}
	printf("%lu %lu %lu\n", worst_left, worst_updated,
	       hwclock_clock_error_ns(updated));
	hwclock_clock_close(left);
	hwclock_clock_close(updated);
	return 0;
}
