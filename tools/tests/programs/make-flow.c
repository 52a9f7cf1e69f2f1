// SPDX-License-Identifier: GPL-2.0
/*
 * Make up a program, run it by chance, and trace it: with interrupts, overflows or guests,
 * transactions, the errata BDM64 and SKD022, and a PSB before any instruction. Writes its
 * code, which belongs at 0x400000, and the bare trace. Prints "KIND,FROM,TO" for each call,
 * return, interrupt and resume, and last the number of instructions.
 * Only an odd seed has the errata.
 * Usage: make-flow SEED STEPS IMAGE TRACE
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../support/pt-tracer.h"

#define BASE 0x400000
#define FUNCTIONS 16 /* the last is the interrupt handler */
#define LENGTH 12 /* of each, in instructions */
#define FUNCTION_BYTES 128
#define MAX_DEPTH 100

enum op {
	PLAIN,
	BRANCH,
	JUMP,
	CALL,
	PUSH_IP,
	JUMP_REGISTER,
	CALL_REGISTER,
	RET,
	IRET,
	/* These are rare. */
	JMPABS,
	XBEGIN,
	XEND,
	VM_ENTRY,
	NR_OPS
};

/* The bytes of a target come after these. */
static const struct encoding {
	enum op op;
	uint8_t size, target_size;
	const char *bytes;
} encodings[] = {
	{ PLAIN, 3, 0, "\x0f\x1f\x00" },
	{ PLAIN, 4, 0, "\xf2\x0f\x00\xf7" }, /* lkgs %di */
	{ PLAIN, 3, 0, "\x0f\x01\xc6" }, /* wrmsrns */
	{ PLAIN, 4, 0, "\xd5\x58\x01\xc8" }, /* add %r17,%r16 */
	{ PLAIN, 4, 0, "\xd5\xc8\xaf\xc3" }, /* imul %rbx,%r16 */
	{ PLAIN, 6, 0, "\x62\xf4\x64\x18\xff\xf0" }, /* push2 %rax,%rbx */
	{ PLAIN, 7, 0,
	  "\x62\xf4\xfc\x10\x83\xc0\xc3" }, /* add $-61,%rax,%r16 */
	{ BRANCH, 1, 1, "\x74" },
	{ JUMP, 1, 1, "\xeb" },
	{ CALL, 1, 4, "\xe8" },
	{ PUSH_IP, 1, 4, "\xe8" },
	{ JUMP_REGISTER, 2, 0, "\xff\xe0" },
	{ JUMP_REGISTER, 4, 0, "\xd5\x10\xff\xe0" }, /* jmp *%r16 */
	{ CALL_REGISTER, 2, 0, "\xff\xd0" },
	{ CALL_REGISTER, 4, 0, "\xd5\x10\xff\xd0" }, /* call *%r16 */
	{ RET, 1, 0, "\xc3" },
	{ IRET, 2, 0, "\x48\xcf" },
	{ IRET, 4, 0, "\xf3\x0f\x01\xca" }, /* eretu */
	{ IRET, 4, 0, "\xf2\x0f\x01\xca" }, /* erets */
	{ JMPABS, 3, 8, "\xd5\x00\xa1" },
	{ XBEGIN, 2, 4, "\xc7\xf8" },
	{ XEND, 3, 0, "\x0f\x01\xd5" },
	{ VM_ENTRY, 3, 0, "\x0f\x01\xc2" },
	{ VM_ENTRY, 3, 0, "\x0f\x01\xc3" },
};

static struct instruction {
	enum op op;
	const struct encoding *encoding;
	uint64_t ip;
	struct instruction *target;
} code[FUNCTIONS][LENGTH];

static struct call_stack {
	const struct instruction *returns[MAX_DEPTH + FUNCTIONS * 2];
	unsigned int depth;
} stack, stack_at_xbegin;

static const struct instruction *fallback;
static struct tracer tracer;
static bool has_errata, has_guests;

static unsigned int below(unsigned int limit)
{
	return random() % limit;
}

static enum op choose_op(int function, int place)
{
	enum op op = below(2) ? below(JUMP) : below(RET);

	if (place == LENGTH - 1)
		return function == FUNCTIONS - 1 ? IRET : RET;
	/* At most one in three is long, so that the function fits. */
	if (place % 3 == 1 && !below(4))
		op = JMPABS + below(NR_OPS - JMPABS);
	/* Direct calls go only to later functions, so no loop is without packets. */
	if ((op == CALL && function >= FUNCTIONS - 2) ||
	    (op == VM_ENTRY && !has_guests))
		return BRANCH;
	return op;
}

static const struct encoding *choose_encoding(enum op op)
{
	const struct encoding *encoding;

	do
		encoding = &encodings[below(ARRAY_SIZE(encodings))];
	while (encoding->op != op);
	return encoding;
}

static void assemble(const struct instruction *at, uint8_t *image)
{
	const struct encoding *encoding = at->encoding;
	uint8_t *bytes = image + at->ip - BASE;
	uint64_t target;

	memcpy(bytes, encoding->bytes, encoding->size);
	if (!encoding->target_size)
		return;
	target = at->target->ip - (at->op == JMPABS ? 0 : at[1].ip);
	memcpy(bytes + encoding->size, &target, encoding->target_size);
}

static void make_function(int number, uint8_t *image)
{
	struct instruction *list = code[number];
	uint64_t ip = BASE + number * FUNCTION_BYTES;

	for (int i = 0; i < LENGTH; i++) {
		enum op op = choose_op(number, i);
		const struct encoding *encoding = choose_encoding(op);

		list[i] =
			(struct instruction){ op, encoding, ip, &list[i + 1] };
		ip += encoding->size + encoding->target_size;
		if (op == CALL)
			list[i].target =
				code[number + 1 + below(FUNCTIONS - 2 - number)];
		else if (op == BRANCH)
			list[i].target = &list[below(LENGTH)];
		else if (op == JUMP || op == JUMP_REGISTER || op == JMPABS ||
			 op == XBEGIN)
			list[i].target += below(LENGTH - 1 - i);
	}
	for (int i = 0; i < LENGTH; i++)
		assemble(&list[i], image);
}

static void log_branch(const char *kind, const struct instruction *from,
		       const struct instruction *to)
{
	if (!tracer.overflowing)
		printf("%s,0x%" PRIx64 ",0x%" PRIx64 "\n", kind, from->ip,
		       to->ip);
}

static uint64_t any_ip(void)
{
	return code[below(FUNCTIONS)][below(LENGTH)].ip;
}

/* The guest has other code at the host's addresses. */
static void run_guest(const struct instruction *entry)
{
	/* Erratum SKD022, where the VM entry turns tracing off. */
	if (has_errata && below(2)) {
		tracer_ip(&tracer, OP_FUP, entry->ip);
		tracer_ip(&tracer, OP_PGD, 0);
		tracer_ip(&tracer, OP_PGE, entry[1].ip);
		return;
	}
	tracer_switch_guest(&tracer, any_ip());
	for (int i = below(30); i; i--) {
		if (!below(100))
			tracer_psb(&tracer, any_ip());
		else if (below(4))
			tracer_bit(&tracer, below(2));
		else
			tracer_indirect(&tracer, any_ip());
	}
	tracer_ip(&tracer, OP_FUP, any_ip());
	tracer_switch_guest(&tracer, entry[1].ip);
}

/* Whether @to may come after @at with no TNT bit or TIP in between. */
static bool leads_to(const struct instruction *at, const struct instruction *to)
{
	while (at != to && at->op != BRANCH &&
	       (at->op < JUMP_REGISTER || at->op == XBEGIN || at->op == XEND))
		at = at->op == XBEGIN ? at + 1 : at->target;
	return at == to;
}

/* Erratum BDM64 puts @wrong in the trace before an abort. No decoder could tell if that leads to @to. */
static const struct instruction *traced_target(const struct instruction *to,
					       const struct instruction *wrong,
					       bool before_abort)
{
	return has_errata && before_abort && !leads_to(wrong, to) ? wrong : to;
}

static const struct instruction *execute(const struct instruction *at,
					 bool before_abort)
{
	const struct instruction *to = at->target, *other = at + 1;

	switch (at->op) {
	case BRANCH:
		if (below(3)) {
			other = to;
			to = at + 1;
		}
		tracer_bit(&tracer,
			   traced_target(to, other, before_abort) != at + 1);
		break;
	case CALL_REGISTER:
		/* Near the limit, it calls a return instruction. */
		to = &code[below(FUNCTIONS - 1)]
			  [stack.depth < MAX_DEPTH ? 0 : LENGTH - 1];
		tracer_indirect(&tracer,
				traced_target(to, code[0], before_abort)->ip);
		/* fall through */
	case CALL:
		stack.returns[stack.depth++] = at + 1;
		tracer_call(&tracer, at[1].ip);
		/* fall through */
	case PUSH_IP:
		log_branch("call", at, to);
		break;
	case JUMP_REGISTER:
	case JMPABS:
		tracer_indirect(&tracer, to->ip);
		break;
	case RET:
		to = stack.depth ? stack.returns[--stack.depth] :
				   code[below(FUNCTIONS - 1)];
		tracer_return(&tracer, to->ip);
		log_branch("return", at, to);
		break;
	case IRET:
		to = stack.returns[--stack.depth];
		tracer_ip(&tracer, OP_TIP, to->ip);
		log_branch("resume", at, to);
		break;
	case XBEGIN:
		/* One inside another has no packets. */
		if (!tracer.in_transaction) {
			tracer_tsx(&tracer, TSX_INSIDE, at->ip);
			stack_at_xbegin = stack;
			fallback = to;
		}
		return at + 1;
	case XEND:
		if (tracer.in_transaction)
			tracer_tsx(&tracer, TSX_OUTSIDE, at->ip);
		break;
	case VM_ENTRY:
		run_guest(at);
		break;
	default:
		break;
	}
	return to;
}

static const struct instruction *abort_transaction(const struct instruction *at)
{
	if (!tracer.in_transaction)
		return at;
	tracer_tsx(&tracer, TSX_ABORTS, at->ip);
	tracer_ip(&tracer, OP_TIP, fallback->ip);
	stack = stack_at_xbegin;
	return fallback;
}

static const struct instruction *interrupt(const struct instruction *at)
{
	const struct instruction *handler = code[FUNCTIONS - 1];

	at = abort_transaction(at);
	if (stack.depth >= MAX_DEPTH)
		return at;
	stack.returns[stack.depth++] = at;
	tracer_ip(&tracer, OP_FUP, at->ip);
	tracer_ip(&tracer, OP_TIP, handler->ip);
	log_branch("interrupt", at, handler);
	return handler;
}

/* It starts only after a branch that has a packet, or the flow before it would be open. */
static void overflow(const struct instruction *last,
		     const struct instruction *next)
{
	if (tracer.overflowing && !below(20)) {
		tracer_end_overflow(&tracer, next->ip);
	} else if ((last->op == BRANCH ||
		    (last->op >= JUMP_REGISTER && last->op <= JMPABS)) &&
		   !below(1000)) {
		tracer_flush(&tracer);
		tracer.overflowing = true;
	}
}

/* Gives the number of instructions in the trace. */
static uint64_t run(long steps)
{
	const struct instruction *at = code[0];
	uint64_t traced = 0;

	tracer_psb(&tracer, at->ip);
	/* A trace that ended at a VM entry would look like erratum SKD022. */
	while (steps-- > 0 || tracer.overflowing || at->op == VM_ENTRY) {
		const struct instruction *last;
		bool aborts;

		if (!tracer.overflowing && !below(500))
			tracer_psb(&tracer, at->ip);
		if (!below(300))
			at = interrupt(at);
		if (at->op == VM_ENTRY)
			at = abort_transaction(at);
		aborts = tracer.in_transaction && !below(10);
		traced += !tracer.overflowing;
		last = at;
		at = execute(at, aborts);
		if (aborts)
			at = abort_transaction(at);
		else if (!has_guests)
			overflow(last, at);
		tracer_pass(&tracer, below(50) ? below(8) : below(2000));
	}
	tracer_ip(&tracer, OP_FUP, at->ip);
	tracer_ip(&tracer, OP_PGD, 0);
	return traced;
}

static void save(const char *path, const void *data, size_t size)
{
	FILE *file = fopen(path, "w");

	if (!file || fwrite(data, size, 1, file) != 1 || fclose(file))
		err(1, "%s", path);
}

int main(int argc, char **argv)
{
	static uint8_t image[FUNCTIONS * FUNCTION_BYTES];

	if (argc != 5)
		errx(2, "usage: make-flow SEED STEPS IMAGE TRACE");
	srandom(strtoul(argv[1], NULL, 0));
	has_errata = strtoul(argv[1], NULL, 0) % 2;
	has_guests = !below(3);
	for (int i = FUNCTIONS - 1; i >= 0; i--)
		make_function(i, image);
	tracer.defers = below(3);
	tracer.compresses = below(4);
	tracer.mtc = below(3);
	tracer.cyc = below(2);
	tracer.pads = below(2);
	tracer.tnt_size = below(3) ? 6 : 47;
	tracer.tsc = 1000000;
	printf("%" PRIu64 "\n", run(strtol(argv[2], NULL, 0)));
	save(argv[3], image, sizeof(image));
	save(argv[4], tracer.out.data, tracer.out.size);
	free(tracer.out.data);
	return 0;
}
