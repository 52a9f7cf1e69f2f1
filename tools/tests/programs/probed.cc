// SPDX-License-Identifier: GPL-2.0
/*
 * Functions for --span, which leave in every way that they can. For each call that
 * returns, it prints the TSC before the call, twice inside it, and after it.
 *
 * Usage: probed SCENARIO [COUNT]
 */
#include <chrono>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sched.h>
#include <stdexcept>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>
#include <x86intrin.h>

#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#define PROBED __attribute__((noipa))
#define SEMAPHORE \
	__attribute__((section(".probes"), used)) volatile unsigned short

SEMAPHORE shop_order__start_semaphore;
SEMAPHORE shop_order__done_semaphore;

static unsigned long long now()
{
	_mm_lfence();
	return __rdtsc();
}

struct stamps {
	unsigned long long before = now(), first = 0, last = 0;

	void print() const
	{
		printf("%llu %llu %llu %llu\n", before, first, last, now());
	}
};

static long count;

namespace shop
{
PROBED void flush_ledger(int ms)
{
	usleep(ms * 1000);
	asm volatile("");
}

/* Every third call throws, and the eighth is slow. */
PROBED int checkout(stamps &at, int order)
{
	at.first = now();
	if (order % 3 == 2)
		throw std::runtime_error("no stock");
	if (order == 7)
		flush_ledger(200);
	at.last = now();
	return order;
}

PROBED int price(int cents)
{
	return cents + 1;
}

PROBED int price(const char *text)
{
	return *text;
}
} // namespace shop

static void throws()
{
	for (int order = 0; order < count; order++) {
		stamps at;

		try {
			shop::checkout(at, order);
			at.print();
		} catch (const std::runtime_error &) {
		}
	}
	/* The last call has thrown, and must not pass for one that goes on. */
	usleep(300000);
}

static jmp_buf handler;
static volatile int sink;

extern "C" {
PROBED void plain(stamps *at)
{
	at->first = now();
	at->last = now();
}

/* With @escapes, the two innermost calls are left by longjmp(). */
PROBED void recurse(stamps *at, int depth, bool escapes)
{
	at->first = now();
	if (!depth && escapes)
		longjmp(handler, 1);
	if (depth && (depth != 2 || !setjmp(handler))) {
		stamps inner;

		recurse(&inner, depth - 1, escapes);
		inner.print();
	}
	at->last = now();
}

PROBED void finish(stamps *at)
{
	usleep(100);
	at->last = now();
}

PROBED void tail_call(stamps *at)
{
	at->first = now();
	finish(at);
}

PROBED int tail_call_to_libc(stamps *at)
{
	at->first = now();
	return usleep(2000);
}

PROBED __attribute__((cold)) void rarely()
{
	sink = sink + 1;
}

PROBED void has_cold_part(stamps *at, int kind)
{
	at->first = now();
	switch (kind) {
	case 0:
		rarely();
		at->last = now();
		return;
	case 1:
		sink = shop::price(kind);
		break;
	case 2:
		sink = shop::price("2");
		break;
	case 3:
		sink = sink * 3;
		break;
	case 4:
		sink = sink / 5;
		break;
	case 5:
		sched_yield();
		break;
	}
	at->last = now();
}

/* Its loop goes back to its first instruction. */
void loops(stamps *at, long rounds);
asm(".pushsection .text; .globl loops; .type loops, @function\n"
    "loops: dec %rsi; jnz loops; ret\n"
    ".size loops, . - loops; .popsection");

PROBED void yields(stamps *at, ucontext_t *from, ucontext_t *to)
{
	at->first = now();
	swapcontext(from, to);
	at->last = now();
}

PROBED void hangs()
{
	puts("hanging");
	fflush(stdout);
	sleep(60);
	asm volatile("");
}
}

template <typename Call> static void repeat(Call call)
{
	for (long i = 0; i < count; i++) {
		stamps at;

		call(at, i);
		at.print();
	}
}

static void call_plain()
{
	repeat([](stamps &at, long) { plain(&at); });
}

/* A thread and a child process, which both start late. */
static void spreads()
{
	std::thread(call_plain).join();
	fflush(stdout);
	if (!fork()) {
		call_plain();
		exit(0);
	}
	wait(nullptr);
}

/* Each CPU's buffer then loses records at other times. */
static void migrates()
{
	repeat([](stamps &at, long i) {
		cpu_set_t cpus;

		CPU_ZERO(&cpus);
		CPU_SET(i / 2000 % 2, &cpus);
		if (i % 2000 == 0)
			sched_setaffinity(0, sizeof(cpus), &cpus);
		plain(&at);
	});
}

static ucontext_t contexts[2];

static void coroutine()
{
	repeat([](stamps &at, long) {
		yields(&at, &contexts[1], &contexts[0]);
	});
}

/* The calls of two coroutines overlap in one thread, and do not nest. */
static void coroutines()
{
	static char stack[1 << 16];

	getcontext(&contexts[1]);
	contexts[1].uc_stack = { stack, 0, sizeof(stack) };
	contexts[1].uc_link = &contexts[0];
	makecontext(&contexts[1], coroutine, 0);
	repeat([](stamps &at, long) {
		yields(&at, &contexts[0], &contexts[1]);
	});
	swapcontext(&contexts[0], &contexts[1]);
}

/* An order has one inside it. The probes fire only if their semaphores are set. */
static void order(int depth, bool fails)
{
	stamps at;

	if (shop_order__start_semaphore)
		STAP_PROBE(shop, order__start);
	at.first = now();
	if (fails)
		return;
	if (depth)
		order(depth - 1, false);
	at.last = now();
	if (shop_order__done_semaphore)
		STAP_PROBE(shop, order__done);
	at.print();
}

static void orders()
{
	for (long i = 0; i < count; i++)
		order(1, i == 1);
}

/* Print what a probe would change, once for each line of input. */
static void inspect()
{
	char line[16];

	while (fgets(line, sizeof(line), stdin)) {
		call_plain();
		printf("semaphore %d code", shop_order__start_semaphore);
		for (int i = 0; i < 8; i++)
			printf(" %02x", ((volatile unsigned char *)plain)[i]);
		putchar('\n');
		fflush(stdout);
	}
}

static void recursion()
{
	repeat([](stamps &at, long i) { recurse(&at, 5, i % 2); });
}

static void tail_calls()
{
	void (*volatile pointer)(stamps *) = tail_call;

	repeat([&](stamps &at, long) {
		stamps other;

		pointer(&at);
		/* This call is no span, although it ends at the same instruction. */
		finish(&other);
	});
}

static void tail_calls_to_libc()
{
	repeat([](stamps &at, long) {
		tail_call_to_libc(&at);
		/* 2 ms at the slowest TSC that there is. */
		at.last = at.first + 1000000;
	});
}

static void cold_parts()
{
	repeat([](stamps &at, long i) { has_cold_part(&at, i % 7); });
}

static void first_instruction_loops()
{
	repeat([](stamps &at, long) {
		loops(&at, 200);
		/* Only the outer stamps are known. */
		at.first = now();
		at.last = at.before;
	});
}

static void library()
{
	repeat([](stamps &at, long) {
		double load;

		sink = getloadavg(&load, 1);
		/* Only the outer stamps are known. */
		at.first = now();
		at.last = at.before;
	});
}

/* For the benchmark: print the nanoseconds for a call of a function that starts with a push. */
static void cost()
{
	auto start = std::chrono::steady_clock::now();
	stamps at;

	for (long i = 0; i < count; i++)
		has_cold_part(&at, 6);
	printf("%ld\n",
	       (std::chrono::steady_clock::now() - start).count() / count);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)();
	} scenarios[] = {
		{ "throws", throws },
		{ "recursion", recursion },
		{ "tail-calls", tail_calls },
		{ "tail-calls-to-libc", tail_calls_to_libc },
		{ "cold-parts", cold_parts },
		{ "loops", first_instruction_loops },
		{ "coroutines", coroutines },
		{ "library", library },
		{ "spreads", spreads },
		{ "migrates", migrates },
		{ "hangs", hangs },
		{ "orders", orders },
		{ "inspect", inspect },
		{ "cost", cost },
	};

	count = argc > 2 ? strtol(argv[2], nullptr, 10) : 1;
	for (const auto &scenario : scenarios) {
		if (argc > 1 && !strcmp(argv[1], scenario.name)) {
			scenario.run();
			return 0;
		}
	}
	return 2;
}
