// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * libdw interprets the call frame information once for each address. What it finds is
 * kept as a rule, so that a frame then costs a few additions and loads.
 */
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/unwind.h"

#define MAX_OPS 64
#define MAX_DEPTH 8
/* As a rule's target, beside the registers: the canonical frame address. */
#define TARGET_CFA UNWIND_REGISTERS

/* The expressions of all targets in a row, the CFA's first. */
struct unwind_rule {
	bool is_signal_frame, is_outermost, is_i386;
	uint8_t count;
	struct op {
		uint8_t atom;
		uint8_t source; /* a register */
		uint8_t target;
		bool last; /* of its expression */
		int64_t number;
	} ops[];
};

/* From DWARF's number for a register of i386 to its number for the same one of x86-64. */
static const uint8_t from_i386[] = { 0,		2, 1, 3,	UNWIND_SP,
				     UNWIND_BP, 4, 5, UNWIND_IP };

#define I386_IP 8

static inline uint64_t read_word(const struct unwind_state *state,
				 const char *bytes)
{
	uint32_t half;
	uint64_t word;

	if (unlikely(state->word_size == sizeof(half))) {
		memcpy(&half, bytes, sizeof(half));
		return half;
	}
	memcpy(&word, bytes, sizeof(word));
	return word;
}

bool hwclock_unwind_start(struct unwind_state *state,
			  const struct hwclock_sample *sample)
{
	/* By perf's numbers: AX, BX, CX, DX, SI, DI, BP, SP, IP, seven others, and R8 to R15. */
	static const int8_t numbers[] = {
		0,	   3,  2,  1,  4,  5,  UNWIND_BP, UNWIND_SP,
		UNWIND_IP, -1, -1, -1, -1, -1, -1,	  -1,
		8,	   9,  10, 11, 12, 13, 14,	  15
	};
	const uint32_t needed = 1 << UNWIND_SP | 1 << UNWIND_IP;
	const char *value = sample->user_regs;
	uint64_t mask = sample->evsel->attr.sample_regs_user;

	if (!value || !sample->user_stack)
		return false;
	*state = (struct unwind_state){
		.word_size = sample->user_abi == PERF_SAMPLE_REGS_ABI_32 ? 4 :
									   8,
		.interrupted = true,
		.stack = sample->user_stack,
		.stack_size = sample->user_stack_size
	};
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (!(mask >> i & 1))
			continue;
		if (numbers[i] >= 0) {
			state->registers[numbers[i]] = read_word(state, value);
			state->known |= 1 << numbers[i];
		}
		value += sizeof(uint64_t);
	}
	state->stack_start = state->registers[UNWIND_SP];
	return (state->known & needed) == needed;
}

/* UNWIND_REGISTERS for one that we do not follow. */
static uint8_t own_number(const struct unwind_rule *rule, uint64_t number)
{
	if (!rule->is_i386)
		return min_u64(number, UNWIND_REGISTERS);
	return number < ARRAY_SIZE(from_i386) ? from_i386[number] :
						UNWIND_REGISTERS;
}

static bool add_ops(struct unwind_rule *rule, int target, const Dwarf_Op *ops,
		    size_t count)
{
	if (count > (size_t)MAX_OPS - rule->count)
		return false;
	for (size_t i = 0; i < count; i++) {
		struct op op = { ops[i].atom, 0, target, i + 1 == count,
				 ops[i].number };

		if (op.atom >= DW_OP_breg0 && op.atom <= DW_OP_breg31) {
			op.source = own_number(rule, op.atom - DW_OP_breg0);
			op.atom = DW_OP_bregx;
		} else if (op.atom == DW_OP_bregx || op.atom == DW_OP_regx) {
			op.source = own_number(rule, ops[i].number);
			op.number = op.atom == DW_OP_bregx ? ops[i].number2 : 0;
		} else if (op.atom >= DW_OP_lit0 && op.atom <= DW_OP_lit31) {
			op.number = op.atom - DW_OP_lit0;
			op.atom = DW_OP_consts;
		}
		rule->ops[rule->count++] = op;
	}
	return true;
}

static bool compile(struct unwind_rule *rule, Dwarf_Frame *frame)
{
	int ip = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal_frame);
	Dwarf_Op room[3], *ops;
	size_t count;

	/* The number of the return address tells the two architectures apart. */
	rule->is_i386 = ip == I386_IP;
	if ((ip != UNWIND_IP && ip != I386_IP) ||
	    dwarf_frame_cfa(frame, &ops, &count) || !count ||
	    !add_ops(rule, TARGET_CFA, ops, count))
		return false;
	for (int i = 0; i <= ip; i++) {
		if (own_number(rule, i) == UNWIND_SP)
			continue;
		if (dwarf_frame_register(frame, i, room, &ops, &count) ||
		    !add_ops(rule, own_number(rule, i), ops, count))
			return false;
	}
	rule->is_outermost = !count;
	return true;
}

static Dwarf_Frame *find_frame(struct dso *dso, uint64_t address)
{
	Dwfl_Module *module = hwclock_dso_module(dso);
	Dwarf_Frame *frame;
	Dwarf_Addr bias;
	Dwarf_CFI *cfi = dwfl_module_eh_cfi(module, &bias);

	if (cfi && !dwarf_cfi_addrframe(cfi, address - bias, &frame))
		return frame;
	cfi = dwfl_module_dwarf_cfi(module, &bias);
	return cfi && !dwarf_cfi_addrframe(cfi, address - bias, &frame) ?
		       frame :
		       NULL;
}

/* Keep the rule of @frame, which is freed, or with NULL that there is none. */
static struct unwind_rule *keep_rule(struct map *rules, uint64_t address,
				     Dwarf_Frame *frame)
{
	union {
		struct unwind_rule rule;
		char room[sizeof(struct unwind_rule) +
			  MAX_OPS * sizeof(struct op)];
	} new = { .rule.count = 0 };
	struct unwind_rule *kept;
	size_t size;

	if (frame && !compile(&new.rule, frame))
		new.rule.count = 0;
	free(frame);
	size = sizeof(new.rule) + new.rule.count * sizeof(struct op);
	kept = hwclock_map_get(rules, &address, sizeof(address), size);
	return kept ? memcpy(kept, &new, size) : NULL;
}

const struct unwind_rule *hwclock_unwind_rule(struct dso *dso, uint64_t address)
{
	const struct unwind_rule *rule;

	if (!dso || !dso->elf)
		return NULL;
	rule = map_find(&dso->rules, address);
	if (!rule)
		rule = keep_rule(&dso->rules, address,
				 find_frame(dso, address));
	return rule && rule->count ? rule : NULL;
}

const struct unwind_rule *
hwclock_unwind_cfi_rule(Dwarf_CFI *cfi, struct map *rules, uint64_t address)
{
	const struct unwind_rule *rule = map_find(rules, address);
	Dwarf_Frame *frame;

	if (!rule) {
		if (dwarf_cfi_addrframe(cfi, address, &frame))
			frame = NULL;
		rule = keep_rule(rules, address, frame);
	}
	return rule && rule->count ? rule : NULL;
}

static bool load(const struct unwind_state *state, uint64_t address,
		 uint64_t *value)
{
	uint64_t offset = address - state->stack_start;

	if (offset >= state->stack_size ||
	    state->stack_size - offset < state->word_size)
		return false;
	*value = read_word(state, state->stack + offset);
	return true;
}

/* Those that compilers, the PLT and signal frames use. */
static bool apply_binary(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right & 63;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

/* The value of the target of the expression at @op. */
static bool evaluate(const struct unwind_state *state, const struct op *op,
		     uint64_t cfa, uint64_t *value)
{
	uint64_t stack[MAX_DEPTH + 1] = { 0 }, *top = stack;

	for (; top < stack + MAX_DEPTH; op++) {
		if (op->atom == DW_OP_call_frame_cfa) {
			*++top = cfa;
		} else if (op->atom == DW_OP_plus_uconst) {
			*top += op->number;
		} else if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx) {
			if (op->source >= UNWIND_REGISTERS ||
			    !(state->known >> op->source & 1))
				return false;
			*++top = state->registers[op->source] + op->number;
		} else if (op->atom >= DW_OP_const1u &&
			   op->atom <= DW_OP_consts) {
			*++top = op->number;
		} else if (op->atom == DW_OP_deref) {
			if (!load(state, *top, top))
				return false;
		} else if (op->atom != DW_OP_stack_value) {
			if (top == stack ||
			    !apply_binary(op->atom, top - 1, *top))
				return false;
			top--;
		}
		if (!op->last)
			continue;
		*value = *top;
		return op->target == TARGET_CFA ||
		       op->atom == DW_OP_stack_value ||
		       op->atom == DW_OP_regx || load(state, *top, value);
	}
	return false;
}

static bool follow_frame_pointer(struct unwind_state *state)
{
	uint64_t *registers = state->registers, frame = registers[UNWIND_BP];

	if (!(state->known & 1 << UNWIND_BP) ||
	    !load(state, frame + state->word_size, &registers[UNWIND_IP]) ||
	    !load(state, frame, &registers[UNWIND_BP]))
		return false;
	registers[UNWIND_SP] = frame + 2ULL * state->word_size;
	state->interrupted = false;
	return true;
}

static bool follow_rule(struct unwind_state *state,
			const struct unwind_rule *rule)
{
	uint64_t values[UNWIND_REGISTERS + 1] = { 0 };
	uint32_t found = 0, tried = 0;

	for (const struct op *op = rule->ops; op < rule->ops + rule->count;
	     op++) {
		tried |= 1 << op->target;
		if (evaluate(state, op, values[TARGET_CFA],
			     &values[op->target]))
			found |= 1 << op->target;
		while (!op->last)
			op++;
	}
	if (!(found & 1 << TARGET_CFA) || !(found & 1 << UNWIND_IP))
		return false;
	for (uint32_t left = found & ~(1 << TARGET_CFA); left; left &= left - 1)
		state->registers[__builtin_ctz(left)] =
			values[__builtin_ctz(left)];
	/* One that was saved below the stack pointer has been restored already. */
	state->known |= found & tried;
	state->registers[UNWIND_SP] = values[TARGET_CFA];
	state->interrupted = rule->is_signal_frame;
	return true;
}

/* Go to the caller; without a @rule, by the frame pointer. */
static bool step(struct unwind_state *state, const struct unwind_rule *rule)
{
	uint64_t before = state->registers[UNWIND_SP];

	state->outermost = rule && rule->is_outermost;
	return (rule ? follow_rule(state, rule) :
		       follow_frame_pointer(state)) &&
	       state->registers[UNWIND_SP] > before &&
	       state->registers[UNWIND_IP];
}

void hwclock_unwind_stack(struct unwind_state *state, struct call_chain *chain,
			  unwind_frame_fn *add_frame, void *context)
{
	uint64_t ips[UNWIND_MAX_FRAMES], last;
	const struct unwind_rule *rule;
	size_t count = 0, turns = 0;

	do {
		last = ips[count++] = state->registers[UNWIND_IP];
	} while (add_frame(context, last, !state->interrupted, &rule) &&
		 count < UNWIND_MAX_FRAMES && step(state, rule));

	/* In a recursion, the chain goes on from the same turn. */
	while (count--)
		turns += ips[count] == last;
	while (chain->count && (turns || state->outermost))
		turns -= call_chain_take(chain) == last && turns;
}
