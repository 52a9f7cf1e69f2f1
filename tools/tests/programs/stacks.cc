// SPDX-License-Identifier: GPL-2.0
/*
 * Does each thing that makes a call stack hard to follow, and after it calls a
 * function "at_...", whose true stack is plain from this source. With an argument
 * it runs a branchy loop that many times instead.
 */
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <sched.h>
#include <stdexcept>
#include <unistd.h>
#include <x86intrin.h>

#define KEEP extern "C" __attribute__((noipa))
/* After a call, this keeps it from becoming a jump. */
#define STAY() asm volatile("")
#define PROBE(name)           \
	KEEP void at_##name() \
	{                     \
		sink++;       \
	}

static volatile long sink;
static sigjmp_buf landing;

PROBE(tail)
PROBE(cold)
PROBE(cleanup)
PROBE(catch)
PROBE(longjmp)
PROBE(handler)
PROBE(after_signal)
PROBE(after_siglongjmp)
PROBE(retpoline)
PROBE(deep)
PROBE(migrated)
PROBE(callback)

KEEP void tail_callee()
{
	at_tail();
	STAY();
}
KEEP void tail_caller()
{
	sink++;
	tail_callee();
}

KEEP __attribute__((cold)) void rare()
{
	at_cold();
	STAY();
}
KEEP void has_cold_part(long n)
{
	if (n) {
		rare();
		sink++;
	}
	sink++;
}

struct guard {
	~guard()
	{
		at_cleanup();
		STAY();
	}
};
KEEP void thrower()
{
	if (sink)
		throw std::runtime_error("planted");
}
KEEP void passes_on()
{
	guard held;
	thrower();
}
KEEP void catcher()
{
	try {
		passes_on();
	} catch (const std::exception &) {
		at_catch();
	}
	STAY();
}

KEEP void jumper(int depth)
{
	if (depth == 3 && sigsetjmp(landing, 1)) {
		at_longjmp();
		STAY();
		return;
	}
	if (!depth)
		siglongjmp(landing, 1);
	jumper(depth - 1);
	STAY();
}

KEEP void handler(int number)
{
	at_handler();
	if (number == SIGUSR2)
		siglongjmp(landing, 1);
}
KEEP void signalled()
{
	signal(SIGUSR1, handler);
	signal(SIGUSR2, handler);
	raise(SIGUSR1);
	at_after_signal();
	if (!sigsetjmp(landing, 1))
		raise(SIGUSR2);
	at_after_siglongjmp();
	STAY();
}

KEEP __attribute__((indirect_branch("thunk"), function_return("thunk"))) void
through_thunk(void (*function)())
{
	function();
	STAY();
}

KEEP void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		at_deep();
	STAY();
}

KEEP int compare(const void *, const void *)
{
	at_callback();
	return sink & 1;
}

KEEP void migrate(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
	at_migrated();
	STAY();
}

KEEP void *wanderer(void *)
{
	for (int i = 0; i < 10; i++)
		migrate(i % 2);
	return nullptr;
}

KEEP void timed(long rounds)
{
	while (rounds--)
		sink++;
}

/* A direct call has no packet. These branches fill a TNT, which has a time. */
KEEP void sync_time()
{
	for (volatile int i = 0; i < 8; i++)
		;
}

KEEP void brackets()
{
	for (int i = 1; i <= 20; i++) {
		unsigned long long before = __rdtsc();

		sync_time();
		timed(200 * i);
		sync_time();
		printf("%llu %llu %d\n", before, __rdtsc(), getpid());
	}
}

KEEP long branchy(long rounds)
{
	unsigned long state = 1;

	while (rounds--) {
		state = state * 6364136223846793005 + 1442695040888963407;
		for (unsigned long bits = state >> 40; bits; bits >>= 1) {
			if (bits & 1)
				sink++;
		}
		if (!(state >> 60))
			at_tail();
	}
	return sink;
}

int main(int argc, char **argv)
{
	pthread_t threads[2];
	int pair[2] = {};

	if (argc > 1)
		return !branchy(atol(argv[1]));
	tail_caller();
	has_cold_part(1);
	catcher();
	jumper(5);
	signalled();
	through_thunk(at_retpoline);
	recurse(100);
	qsort(pair, 2, sizeof(*pair), compare);
	for (auto &thread : threads)
		pthread_create(&thread, nullptr, wanderer, nullptr);
	for (auto &thread : threads)
		pthread_join(thread, nullptr);
	brackets();
	return 0;
}
