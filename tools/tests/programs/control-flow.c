// SPDX-License-Identifier: GPL-2.0
/*
 * Every kind of branch that a decoder has to follow. However it gets there,
 * each of the ROUNDS makes 8 calls of leaf(). With an argument, each also does
 * two PTWRITEs: its number, and that with bit 40 set. It is not a PIE, so that
 * its 32-bit code has a 32-bit address.
 */
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <unistd.h>

#define ROUNDS 50
/* More than the CPU remembers for compressing returns. */
#define DEPTH 100

static sigjmp_buf escape;
static volatile int sink;

static __attribute__((noinline)) void leaf(void)
{
	sink++;
}

static void (*volatile pointer)(void) = leaf;

/* The assignment after a call keeps that from becoming a jump. */
static __attribute__((noinline)) void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		leaf();
	sink = depth;
}

/* Indirect calls among conditional branches, whose TIPs can be deferred. */
static __attribute__((noinline)) void call_indirectly(void)
{
	for (sink = 0; sink < 4;)
		pointer();
}

static void on_signal(int signal)
{
	leaf();
	if (signal == SIGSEGV)
		siglongjmp(escape, 1);
}

static __attribute__((noinline)) void odd_branches(void)
{
	/* A loop instruction, a call that never returns, and a trap. */
	asm volatile("mov $3, %%ecx\n"
		     "1: loop 1b\n"
		     "lea -128(%%rsp), %%rsp\n"
		     "call 2f\n"
		     "2: lea 136(%%rsp), %%rsp\n"
		     "int3"
		     :
		     :
		     : "rcx", "memory");
}

/* Linux's code segments are 0x23 for 32 bits and 0x33 for 64. */
static __attribute__((noinline)) void visit_32_bit_mode(void)
{
	static uint64_t stack;

	/* In 64-bit mode the "inc" would be a prefix of the jump. */
	asm volatile("mov %%rsp, %0\n"
		     "ljmpl *4f\n"
		     "4: .long 1f, 0x23\n"
		     ".code32\n"
		     "1: mov $-3, %%eax\n"
		     "2: inc %%eax\n"
		     "jnz 2b\n"
		     "ljmp $0x33, $3f\n"
		     ".code64\n"
		     "3: mov %0, %%rsp"
		     : "+m"(stack)
		     :
		     : "rax", "cc", "memory");
}

static __attribute__((noinline)) void one_round(void)
{
	descend(DEPTH);
	call_indirectly();
	odd_branches();
	visit_32_bit_mode();
	raise(SIGUSR1);
	if (!sigsetjmp(escape, 1))
		asm volatile("hlt");
}

int main(int argc, char **argv __attribute__((unused)))
{
	signal(SIGTRAP, on_signal);
	signal(SIGUSR1, on_signal);
	signal(SIGSEGV, on_signal);
	for (uint32_t round = 0; round < ROUNDS; round++) {
		uint64_t wide = 1ULL << 40 | round;

		one_round();
		if (argc > 1)
			asm volatile("ptwritel %0; ptwriteq %1"
				     :
				     : "r"(round), "m"(wide));
	}
	return 0;
}
