// SPDX-License-Identifier: GPL-2.0
/*
 * Branches of new CPUs, transactions and a guest, for the test VM's emulator alone, which
 * lets user code run them all. Each part that is named runs ROUNDS times.
 * It is not a PIE, so that JMPABS can hold an address.
 * Usage: new-branches [fred|apx|transactions|guest|filter]...
 */
#include <stdbool.h>
#include <string.h>

#define ROUNDS 20
#define NOINLINE __attribute__((noinline, used))

static volatile int sink;

#define MARKER(name)                    \
	static NOINLINE void name(void) \
	{                               \
		sink += __LINE__;       \
	}

MARKER(at_end)
MARKER(at_commit)
MARKER(at_fallback)
MARKER(in_aborted)
MARKER(in_guest)
MARKER(at_filtered)

/* Over the red zone goes a frame as an interrupt leaves it, and @eret returns through that. */
#define RETURN_BY(eret)                                                      \
	asm volatile("mov %%rsp, %%rax; lea -128(%%rsp), %%rsp\n"            \
		     "push $0x2b; push %%rax; pushf; push $0x33; push $1f\n" \
		     "push $0; .byte " eret "; ud2; 1:"                      \
		     :                                                       \
		     :                                                       \
		     : "rax", "cc", "memory")

static NOINLINE void fred(void)
{
	/* LKGS and WRMSRNS */
	asm volatile(".byte 0xf2, 0x0f, 0x00, 0xf7, 0x0f, 0x01, 0xc6");
	RETURN_BY("0xf3, 0x0f, 0x01, 0xca");
	RETURN_BY("0xf2, 0x0f, 0x01, 0xca");
}

/* With REX2 a move, a multiplication, a call and a jump, and then JMPABS. */
void apx(void);
asm(".type apx, @function\n"
    "apx: mov $at_commit, %edx\n"
    ".byte 0xd5, 0x08, 0x89, 0xd0\n"
    ".byte 0xd5, 0x88, 0xaf, 0xc9\n"
    ".byte 0xd5, 0x00, 0xff, 0xd0\n"
    "mov $1f, %eax\n"
    ".byte 0xd5, 0x00, 0xff, 0xe0\n"
    "ud2\n"
    "1: .byte 0xd5, 0x00, 0xa1; .quad 2f\n"
    "ud2\n"
    "2: ret\n"
    ".size apx, . - apx");

/*
 * As a lock with elision does, it returns inside the transaction. The emulator rolls back no
 * memory, so the return address is kept in a register. An interrupt makes it try again.
 */
bool elide(void (*on_abort)(void));
asm(".type elide, @function\n"
    "elide: mov (%rsp), %rdx\n"
    "1: xbegin 2f\n"
    "mov $1, %eax\n"
    "ret\n"
    "2: mov %rdx, (%rsp)\n"
    "test %eax, %eax\n"
    "jz 1b\n"
    "call *%rdi\n"
    "xor %eax, %eax\n"
    "ret\n"
    ".size elide, . - elide");

/* The abort comes right after a branch, as erratum BDM64 needs. */
static NOINLINE void give_up(void)
{
	in_aborted();
	asm volatile("xor %%eax, %%eax; jz 1f; ret; 1: xabort $0"
		     :
		     :
		     : "rax", "cc", "memory");
}

static NOINLINE void transactions(void)
{
	if (elide(at_fallback))
		give_up();
	if (elide(at_fallback))
		asm volatile("xend" : : : "memory");
	at_commit();
	sink++;
}

/* The guest runs code that the host has at that address too. An interrupt makes it start again. */
void guest(void);
asm(".type guest, @function\n"
    "guest: mov $1f, %eax\n"
    "vmlaunch\n"
    "test %eax, %eax\n"
    "jz guest\n"
    "ret\n"
    "1: call in_guest\n"
    "vmcall\n"
    ".size guest, . - guest");

/* It leaves a filter around itself by a direct call, and by a direct jump. */
void filter(void);
asm(".type filter, @function\n"
    "filter: nop\n"
    "call at_filtered\n"
    "jmp at_filtered\n"
    ".size filter, . - filter");

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} parts[] = { { "fred", fred },
		      { "apx", apx },
		      { "transactions", transactions },
		      { "guest", guest },
		      { "filter", filter } };

	for (int i = 1; i < argc; i++) {
		for (size_t j = 0; j < sizeof(parts) / sizeof(*parts); j++) {
			for (int round = 0;
			     round < ROUNDS && !strcmp(argv[i], parts[j].name);
			     round++) {
				parts[j].run();
				at_end();
			}
		}
	}
	return 0;
}
