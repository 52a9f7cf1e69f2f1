// SPDX-License-Identifier: GPL-2.0
// SPDX-License-Identifier: GPL-2.0
/*
 * Make up a program, run it by chance, and trace it as the SDM allows: with deferred
 * TIPs, compressed returns, interrupts, overflows, and a PSB before any instruction.
 * Writes its code, which belongs at 0x400000, and the bare trace. Prints "KIND,FROM,TO"
 * for each call, return, interrupt and resume, and last the number of instructions.
 * Usage: make-flow SEED STEPS IMAGE TRACE
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../support/pt-encode.h"

#define BASE 0x400000
#define FUNCTIONS 16 /* the last is the interrupt handler */
#define LENGTH 12 /* of each, in instructions */
#define FUNCTION_BYTES 128
#define MAX_DEPTH 100
#define CPU_STACK 64
#define MAX_DEFERRED 8
#define OP_LONG_TNT 0xa302
#define MODE_64_BIT 1

enum op {
	NOP,
	BRANCH,
	JUMP,
	CALL,
	PUSH_IP,
	JUMP_REGISTER,
	CALL_REGISTER,
	RET,
	IRET
};

static const struct {
	uint8_t size, bytes[5];
} encodings[] = {
	[NOP] = { 3, { 0x0f, 0x1f, 0x00 } },
	[BRANCH] = { 2, { 0x74 } },
	[JUMP] = { 2, { 0xeb } },
	[CALL] = { 5, { 0xe8 } },
	[PUSH_IP] = { 5, { 0xe8 } },
	[JUMP_REGISTER] = { 2, { 0xff, 0xe0 } },
	[CALL_REGISTER] = { 2, { 0xff, 0xd0 } },
	[RET] = { 1, { 0xc3 } },
	[IRET] = { 2, { 0x48, 0xcf } },
};

static struct instruction {
	enum op op;
	uint64_t ip;
	struct instruction *target;
} code[FUNCTIONS][LENGTH];

static struct {
	struct hwclock_bytes out;
	bool defers, compresses, overflowing;
	unsigned int tnt_size, nr_bits, nr_deferred, depth, top;
	uint64_t bits, deferred[MAX_DEFERRED], returns[CPU_STACK], last_ip, tsc;
} cpu;

static unsigned int below(unsigned int limit)
{
	return random() % limit;
}

static void make_function(int number, uint8_t *image)
{
	struct instruction *list = code[number];
	uint64_t ip = BASE + number * FUNCTION_BYTES;

	for (int i = 0; i < LENGTH; i++) {
		enum op op = below(2) ? below(JUMP) : below(RET);

		/* Direct calls go only to later functions, so no loop is without packets. */
		if (op == CALL && number >= FUNCTIONS - 2)
			op = BRANCH;
		if (i == LENGTH - 1)
			op = number == FUNCTIONS - 1 ? IRET : RET;
		list[i] = (struct instruction){ op, ip, &list[i + 1] };
		ip += encodings[op].size;
		if (op == CALL)
			list[i].target =
				code[number + 1 + below(FUNCTIONS - 2 - number)];
		else if (op == BRANCH)
			list[i].target = &list[below(LENGTH)];
		else if (op == JUMP || op == JUMP_REGISTER)
			list[i].target += below(LENGTH - 1 - i);
	}
	for (const struct instruction *at = list; at < list + LENGTH; at++) {
		uint8_t *bytes = image + at->ip - BASE,
			size = encodings[at->op].size;

		memcpy(bytes, encodings[at->op].bytes, size);
		if (at->op >= BRANCH && at->op <= PUSH_IP) {
			int32_t distance = at->target->ip - at->ip - size;

			memcpy(bytes + 1, &distance, size - 1);
		}
	}
}

static void flush(void)
{
	uint64_t payload = 1ULL << cpu.nr_bits | cpu.bits;

	if (cpu.nr_bits > 6)
		encode(&cpu.out, OP_LONG_TNT, payload, 6);
	else if (cpu.nr_bits)
		encode(&cpu.out, payload << 1, 0, 0);
	for (unsigned int i = 0; i < cpu.nr_deferred; i++)
		encode_ip(&cpu.out, OP_TIP, cpu.deferred[i], &cpu.last_ip);
	cpu.bits = cpu.nr_bits = cpu.nr_deferred = 0;
}

static void send_bit(bool taken)
{
	if (cpu.overflowing)
		return;
	cpu.bits = cpu.bits << 1 | taken;
	if (++cpu.nr_bits == cpu.tnt_size)
		flush();
}

static void send_ip(unsigned int opcode, uint64_t ip, bool may_wait)
{
	if (cpu.overflowing)
		return;
	if (may_wait && cpu.defers && cpu.nr_bits &&
	    cpu.nr_deferred < MAX_DEFERRED) {
		cpu.deferred[cpu.nr_deferred++] = ip;
		return;
	}
	flush();
	encode_ip(&cpu.out, opcode, ip, &cpu.last_ip);
}

static void send_psb(uint64_t ip)
{
	flush();
	encode_psb(&cpu.out);
	encode(&cpu.out, OP_TSC, cpu.tsc, 7);
	encode(&cpu.out, OP_MODE, MODE_64_BIT, 1);
	cpu.last_ip = cpu.depth = 0;
	send_ip(OP_FUP, ip, false);
	encode(&cpu.out, OP_PSBEND, 0, 0);
}

static void send_return(uint64_t to)
{
	if (cpu.depth && cpu.compresses &&
	    cpu.returns[cpu.top % CPU_STACK] == to)
		send_bit(true);
	else
		send_ip(OP_TIP, to, false);
	cpu.top -= cpu.depth > 0;
	cpu.depth -= cpu.depth > 0;
}

static void log_branch(const char *kind, const struct instruction *from,
		       const struct instruction *to)
{
	if (!cpu.overflowing)
		printf("%s,0x%" PRIx64 ",0x%" PRIx64 "\n", kind, from->ip,
		       to->ip);
}

static const struct instruction *stack[MAX_DEPTH + FUNCTIONS * 2];
static unsigned int depth;

static const struct instruction *execute(const struct instruction *at)
{
	const struct instruction *to = at->target;

	switch (at->op) {
	case BRANCH:
		to = below(3) ? at + 1 : to;
		send_bit(to != at + 1);
		break;
	case CALL_REGISTER:
		/* Near the limit, it calls a return instruction. */
		to = &code[below(FUNCTIONS - 1)]
			  [depth < MAX_DEPTH ? 0 : LENGTH - 1];
		send_ip(OP_TIP, to->ip, true);
		/* fall through */
	case CALL:
		stack[depth++] = at + 1;
		cpu.returns[++cpu.top % CPU_STACK] = at[1].ip;
		cpu.depth += cpu.depth < CPU_STACK;
		/* fall through */
	case PUSH_IP:
		log_branch("call", at, to);
		break;
	case JUMP_REGISTER:
		send_ip(OP_TIP, to->ip, true);
		break;
	case RET:
		to = depth ? stack[--depth] : code[below(FUNCTIONS - 1)];
		send_return(to->ip);
		log_branch("return", at, to);
		break;
	case IRET:
		to = stack[--depth];
		send_ip(OP_TIP, to->ip, false);
		log_branch("resume", at, to);
		break;
	default:
		break;
	}
	return to;
}

static const struct instruction *interrupt(const struct instruction *at)
{
	const struct instruction *handler = code[FUNCTIONS - 1];

	stack[depth++] = at;
	send_ip(OP_FUP, at->ip, false);
	send_ip(OP_TIP, handler->ip, false);
	log_branch("interrupt", at, handler);
	return handler;
}

/* It starts only after a branch that has a packet, or the flow before it would be open. */
static void overflow(const struct instruction *last,
		     const struct instruction *next)
{
	if (cpu.overflowing && !below(20)) {
		cpu.overflowing = false;
		cpu.last_ip = cpu.depth = 0;
		encode(&cpu.out, OP_OVF, 0, 0);
		send_ip(OP_FUP, next->ip, false);
	} else if ((last->op == BRANCH || last->op >= JUMP_REGISTER) &&
		   !below(1000)) {
		flush();
		cpu.overflowing = true;
	}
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
	const struct instruction *at = code[0];
	uint64_t traced = 0;

	if (argc != 5)
		errx(2, "usage: make-flow SEED STEPS IMAGE TRACE");
	srandom(strtoul(argv[1], NULL, 0));
	for (int i = FUNCTIONS - 1; i >= 0; i--)
		make_function(i, image);
	cpu.defers = below(3);
	cpu.compresses = below(4);
	cpu.tnt_size = below(3) ? 6 : 47;
	cpu.tsc = 1000000;
	send_psb(at->ip);
	for (long steps = strtol(argv[2], NULL, 0);
	     steps-- > 0 || cpu.overflowing; cpu.tsc += 3) {
		const struct instruction *last;

		if (!cpu.overflowing && !below(500))
			send_psb(at->ip);
		if (depth < MAX_DEPTH && !below(300))
			at = interrupt(at);
		traced += !cpu.overflowing;
		last = at;
		at = execute(at);
		overflow(last, at);
	}
	send_ip(OP_FUP, at->ip, false);
	send_ip(OP_PGD, 0, false);
	printf("%" PRIu64 "\n", traced);
	save(argv[3], image, sizeof(image));
	save(argv[4], cpu.out.data, cpu.out.size);
	free(cpu.out.data);
	return 0;
}
