// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * A table of the 64-bit instructions that compilers and the C library commonly use. Zydis would
 * take most of a short trace's time on them. The table does not check that an operand is valid.
 */
#include <string.h>

#include "pt/disassembler.h"
#include "pt/encoding.h"
#include "pt/opcode-table.h"

#define REX_W 8
#define OPERAND_SIZE 0x66
#define LOCK 0xf0
/* Of group 7. */
#define MODRM_XGETBV 0xd0
#define MODRM_RDTSCP 0xf9
/* Compilers use several only to make a NOP longer. */
#define MAX_PREFIXES 3

/* What follows an opcode. */
enum format {
	UNLISTED,
	NOTHING,
	IMM_8,
	IMM_32, /* 16 bits with the prefix for that */
	IMM_64, /* the same, and 64 bits with REX.W */
	MODRM,
	MODRM_IMM_8,
	MODRM_IMM_32,
	GROUP_3, /* MODRM, and TEST has an immediate */
	GROUP_5, /* MODRM, and some are branches */
	BY_ENCODING,
	GROUP_7, /* by its ModRM byte, and some are branches */
	/* The branches that have no ModRM byte. */
	JCC_8,
	JCC_32,
	JMP_8,
	JMP_32,
	CALL_32,
	RET,
	SYSCALL,
};

#define MAP_1 0x100
#define ARITHMETIC(first)                                       \
	[(first)...(first) + 3] = MODRM, [(first) + 4] = IMM_8, \
			     [(first) + 5] = IMM_32

/* clang-format off */
static const uint8_t formats[2 * MAP_1] = {
	ARITHMETIC(0x00), ARITHMETIC(0x08), ARITHMETIC(0x10), ARITHMETIC(0x18),
	ARITHMETIC(0x20), ARITHMETIC(0x28), ARITHMETIC(0x30), ARITHMETIC(0x38),
	[0x50 ... 0x5f] = NOTHING, [EVEX] = BY_ENCODING, [0x63] = MODRM, [0x68] = IMM_32,
	[0x69] = MODRM_IMM_32, [0x6a] = IMM_8, [0x6b] = MODRM_IMM_8,
	[0x70 ... 0x7f] = JCC_8,
	[0x80] = MODRM_IMM_8, [0x81] = MODRM_IMM_32, [0x83] = MODRM_IMM_8,
	[0x84 ... 0x8b] = MODRM, [0x8d] = MODRM, [0x90 ... 0x99] = NOTHING,
	[0xa4 ... 0xa7] = NOTHING, [0xa8] = IMM_8, [0xa9] = IMM_32, [0xaa ... 0xaf] = NOTHING,
	[0xb0 ... 0xb7] = IMM_8, [0xb8 ... 0xbf] = IMM_64,
	[0xc0 ... 0xc1] = MODRM_IMM_8, [0xc3] = RET, [VEX_3 ... VEX_2] = BY_ENCODING,
	[0xc6] = MODRM_IMM_8, [0xc7] = MODRM_IMM_32, [0xc9] = NOTHING, [0xd0 ... 0xd3] = MODRM,
	[0xe8] = CALL_32, [0xe9] = JMP_32, [0xeb] = JMP_8,
	[0xf6 ... 0xf7] = GROUP_3, [0xfe] = MODRM, [0xff] = GROUP_5,

	[MAP_1 + 0x01] = GROUP_7, [MAP_1 + 0x05] = SYSCALL,
	[MAP_1 + 0x10 ... MAP_1 + 0x1f] = MODRM, [MAP_1 + 0x28 ... MAP_1 + 0x2f] = MODRM,
	[MAP_1 + 0x31] = NOTHING, [MAP_1 + 0x38] = BY_ENCODING, [MAP_1 + 0x3a] = BY_ENCODING,
	[MAP_1 + 0x40 ... MAP_1 + 0x6f] = MODRM, [MAP_1 + 0x70 ... MAP_1 + 0x73] = MODRM_IMM_8,
	[MAP_1 + 0x74 ... MAP_1 + 0x76] = MODRM, [MAP_1 + 0x7e ... MAP_1 + 0x7f] = MODRM,
	[MAP_1 + 0x80 ... MAP_1 + 0x8f] = JCC_32, [MAP_1 + 0x90 ... MAP_1 + 0x9f] = MODRM,
	[MAP_1 + 0xa2] = NOTHING, [MAP_1 + 0xa3] = MODRM, [MAP_1 + 0xab] = MODRM,
	[MAP_1 + 0xae ... MAP_1 + 0xb1] = MODRM, [MAP_1 + 0xb3] = MODRM,
	[MAP_1 + 0xb6 ... MAP_1 + 0xb8] = MODRM, [MAP_1 + 0xba] = MODRM_IMM_8,
	[MAP_1 + 0xbb ... MAP_1 + 0xc1] = MODRM, [MAP_1 + 0xc2] = MODRM_IMM_8,
	[MAP_1 + 0xc4 ... MAP_1 + 0xc6] = MODRM_IMM_8, [MAP_1 + 0xc8 ... MAP_1 + 0xcf] = NOTHING,
	[MAP_1 + 0xd1 ... MAP_1 + 0xfe] = MODRM,
};
/* clang-format on */

/* What comes before the operands. */
struct opcode {
	unsigned int number; /* in the table */
	bool is_16_bit, is_64_bit, is_locked;
	const uint8_t *start; /* after the prefixes */
	const uint8_t *end;
};

static struct opcode read_opcode(const uint8_t *at)
{
	static const bool is_legacy_prefix[256] = {
		[0x2e] = true, [0x3e] = true,  [0x64 ... 0x67] = true,
		[LOCK] = true, [REPNE] = true, [REP] = true,
	};
	struct opcode opcode = {};
	bool is_map_1;

	for (int i = 0; i < MAX_PREFIXES && is_legacy_prefix[*at]; i++, at++) {
		opcode.is_16_bit |= *at == OPERAND_SIZE;
		opcode.is_locked |= *at == LOCK;
	}
	opcode.is_64_bit = (*at & (0xf0 | REX_W)) == (REX | REX_W);
	opcode.is_16_bit &= !opcode.is_64_bit;
	opcode.start = at + ((*at & 0xf0) == REX);
	is_map_1 = *opcode.start == ESCAPE;
	opcode.number = is_map_1 * MAP_1 + opcode.start[is_map_1];
	opcode.end = opcode.start + is_map_1 + 1;
	return opcode;
}

static const uint8_t immediates[] = {
	[IMM_8] = 1,	    [IMM_32] = 4,  [IMM_64] = 4,  [MODRM_IMM_8] = 1,
	[MODRM_IMM_32] = 4, [JCC_8] = 1,   [JCC_32] = 4,  [JMP_8] = 1,
	[JMP_32] = 4,	    [CALL_32] = 4, [SYSCALL] = 0,
};

/* These two give the instruction's end, or NULL to leave it to Zydis. */
static const uint8_t *decode_branch(const struct opcode *opcode,
				    enum format format,
				    struct instruction *instruction)
{
	static const uint8_t kinds[] = {
		[JCC_8] = BLOCK_CONDITIONAL, [JCC_32] = BLOCK_CONDITIONAL,
		[JMP_8] = BLOCK_JUMP,	     [JMP_32] = BLOCK_JUMP,
		[CALL_32] = BLOCK_CALL,	     [RET] = BLOCK_RETURN,
		[SYSCALL] = BLOCK_FAR_CALL,
	};
	unsigned int size = immediates[format];
	int32_t distance;

	if (opcode->is_16_bit || opcode->is_locked)
		return NULL;
	memcpy(&distance, opcode->end, sizeof(distance));
	instruction->is_branch = true;
	instruction->kind = kinds[format];
	instruction->distance = size == 4 ? distance :
					    (int8_t)distance * (int)size;
	return opcode->end + size;
}

/*
 * Each instruction is decoded only once, so the CPU could not predict tests of its common
 * parts. They are arithmetic instead.
 */
static const uint8_t *decode_operands(const struct opcode *opcode,
				      enum format format,
				      struct instruction *instruction)
{
	const uint8_t *at = opcode->end;
	unsigned int immediate = immediates[format], operation = *at >> 3 & 7;
	size_t size;

	if (unlikely(format == BY_ENCODING)) {
		size = hwclock_instruction_size_by_encoding(opcode->start);
		return size ? opcode->start + size : NULL;
	}
	if (unlikely(format == GROUP_7))
		return *at == MODRM_XGETBV || *at == MODRM_RDTSCP ? at + 1 :
								    NULL;
	if (unlikely(format == GROUP_3 && operation < 2))
		immediate = opcode->number & 1 ? 4 : 1;
	if (unlikely(format == GROUP_5 && operation > 1 && operation != 6)) {
		if (operation & 1 || opcode->is_locked)
			return NULL;
		instruction->is_branch = true;
		instruction->kind = operation == 2 ? BLOCK_INDIRECT_CALL :
						     BLOCK_INDIRECT_JUMP;
	}
	immediate += 4 * ((format == IMM_64) & opcode->is_64_bit);
	immediate -= 2 * ((immediate == 4) & opcode->is_16_bit);
	return at + (format >= MODRM) * operand_size(at) + immediate;
}

static bool decode_by_table(const uint8_t *bytes, size_t size,
			    struct instruction *instruction)
{
	uint8_t padded[MAX_INSTRUCTION] = { 0 };
	struct opcode opcode;
	enum format format;
	const uint8_t *end;

	if (unlikely(size < MAX_INSTRUCTION))
		bytes = memcpy(padded, bytes, size);
	opcode = read_opcode(bytes);
	format = formats[opcode.number];
	if (unlikely(format == UNLISTED))
		return false;
	*instruction = (struct instruction){};
	end = format >= JCC_8 ? decode_branch(&opcode, format, instruction) :
				decode_operands(&opcode, format, instruction);
	if (unlikely(!end))
		return false;
	instruction->size = end - bytes;
	return instruction->size <= min_u64(size, MAX_INSTRUCTION);
}

bool hwclock_instruction_decode(enum exec_mode mode, const uint8_t *bytes,
				size_t size, struct instruction *instruction)
{
	return (mode == EXEC_64 && decode_by_table(bytes, size, instruction)) ||
	       hwclock_instruction_disassemble(mode, bytes, size, instruction);
}
