// SPDX-License-Identifier: GPL-2.0
/*
 * Two CPUs pass their TSCs back and forth. A value cannot arrive before it was
 * read, so each direction bounds the difference between them from one side.
 */
#include <pthread.h>
#include <sched.h>
#include <time.h>

#include "../record/host/cpus.h"
#include "findings.h"

#define ROUNDS 500
#define BUDGET_NS 250000000 /* for all the CPUs together */
#define SPINS_BEFORE_YIELD 100000
#define LAST_TURN UINT32_MAX

struct exchange {
	uint32_t turn; /* odd while the far CPU has to answer */
	uint64_t ticks;
} __attribute__((aligned(64)));

static uint32_t wait_for_turn(struct exchange *exchange, uint32_t parity)
{
	for (unsigned int spins = 1;; spins++) {
		uint32_t turn =
			__atomic_load_n(&exchange->turn, __ATOMIC_ACQUIRE);

		if (turn % 2 == parity)
			return turn;
		if (spins % SPINS_BEFORE_YIELD == 0)
			sched_yield();
	}
}

static void *answer(void *argument)
{
	struct exchange *exchange = argument;
	uint32_t turn;

	while ((turn = wait_for_turn(exchange, 1)) != LAST_TURN) {
		exchange->ticks = hwclock_read_ticks();
		__atomic_store_n(&exchange->turn, turn + 1, __ATOMIC_RELEASE);
	}
	return NULL;
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static bool pin(int cpu)
{
	cpu_set_t set[MAX_CPUS / CPU_SETSIZE];

	CPU_ZERO_S(sizeof(set), set);
	CPU_SET_S(cpu, sizeof(set), set);
	return !sched_setaffinity(0, sizeof(set), set);
}

static void compare(int home, int cpu, uint64_t budget_ns,
		    struct agreement *agreement)
{
	int64_t low = INT64_MIN, high = INT64_MAX;
	struct exchange exchange = { 0 };
	uint64_t deadline, most, least;
	pthread_t thread;

	/* The new thread keeps the affinity that we have at its birth. */
	if (!pin(cpu) || pthread_create(&thread, NULL, answer, &exchange))
		return;
	pin(home);
	deadline = now_ns() + budget_ns;
	for (uint32_t round = 0; round < ROUNDS; round++) {
		uint64_t sent = hwclock_read_ticks(), back;

		__atomic_store_n(&exchange.turn, 2 * round + 1,
				 __ATOMIC_RELEASE);
		wait_for_turn(&exchange, 0);
		back = hwclock_read_ticks();
		if ((int64_t)(exchange.ticks - sent) < high)
			high = exchange.ticks - sent;
		if ((int64_t)(exchange.ticks - back) > low)
			low = exchange.ticks - back;
		if (now_ns() > deadline)
			break;
	}
	__atomic_store_n(&exchange.turn, LAST_TURN, __ATOMIC_RELEASE);
	pthread_join(thread, NULL);

	most = high > -low ? high : -low;
	least = low > 0 ? low : high < 0 ? -high : 0;
	agreement->cpus++;
	if (most > agreement->most)
		agreement->most = most;
	if (least > agreement->least) {
		agreement->least = least;
		agreement->worst_cpu = cpu;
	}
}

void measure_agreement(struct agreement *agreement)
{
	cpu_set_t allowed[MAX_CPUS / CPU_SETSIZE];
	int home = -1;

	*agreement = (struct agreement){ .cpus = 1 };
	if (sched_getaffinity(0, sizeof(allowed), allowed))
		return;
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!CPU_ISSET_S(cpu, sizeof(allowed), allowed))
			continue;
		if (home < 0)
			home = cpu;
		else
			compare(home, cpu,
				BUDGET_NS /
					CPU_COUNT_S(sizeof(allowed), allowed),
				agreement);
	}
	sched_setaffinity(0, sizeof(allowed), allowed);
}
