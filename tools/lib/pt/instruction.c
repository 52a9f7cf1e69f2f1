// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Zydis decodes instructions, with two exceptions. The commonest have a table here, since Zydis
 * would take most of a short trace's time. And version 4.0 is from before FRED and APX, so this
 * file finds the branches among those and the sizes of the rest.
 */
#include <Zydis/Zydis.h>
#include <string.h>

#include "pt/instruction.h"

#define OPERAND_SIZE 0x66
#define FS 0x64
#define GS 0x65
#define REX_W 8
#define REP 0xf3
#define REPNE 0xf2
#define REX 0x40
#define REX2 0xd5
#define REX2_MAP_1 0x80
#define ESCAPE 0x0f
#define VEX_3 0xc4
#define EVEX 0x62
#define OP_JMPABS 0xa1

static bool is_far(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->opcode) {
	case 0x9a:
	case 0xca:
	case 0xcb:
	case 0xea:
		return true;
	default:
		return decoded->opcode == 0xff && decoded->raw.modrm.reg & 1;
	}
}

/* False for an instruction that is no branch. */
static bool classify(const ZydisDecodedInstruction *decoded,
		     struct instruction *branch)
{
	bool direct = decoded->raw.imm[0].is_relative;

	branch->distance = decoded->raw.imm[0].value.s;
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		branch->kind = direct ? BLOCK_CALL : BLOCK_INDIRECT_CALL;
		if (is_far(decoded))
			branch->kind = BLOCK_FAR_CALL;
		return true;
	case ZYDIS_MNEMONIC_JMP:
		branch->kind = direct ? BLOCK_JUMP : BLOCK_INDIRECT_JUMP;
		return true;
	case ZYDIS_MNEMONIC_RET:
		branch->kind = is_far(decoded) ? BLOCK_FAR_RETURN :
						 BLOCK_RETURN;
		return true;
	case ZYDIS_MNEMONIC_VMLAUNCH:
	case ZYDIS_MNEMONIC_VMRESUME:
		branch->enters_guest = true;
		/* fallthrough */
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
		branch->kind = BLOCK_FAR_CALL;
		return true;
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_SYSEXIT:
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_UIRET:
		branch->kind = BLOCK_FAR_RETURN;
		return true;
	case ZYDIS_MNEMONIC_XBEGIN: /* its address is only where an abort goes */
		return false;
	default:
		branch->kind = BLOCK_CONDITIONAL;
		return direct;
	}
}

static bool decode_with_zydis(enum exec_mode mode, const uint8_t *bytes,
			      size_t size, struct instruction *instruction)
{
	static const struct {
		ZydisMachineMode machine;
		ZydisStackWidth width;
	} modes[NR_EXEC_MODES] = {
		[EXEC_64] = { ZYDIS_MACHINE_MODE_LONG_64,
			      ZYDIS_STACK_WIDTH_64 },
		[EXEC_32] = { ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
			      ZYDIS_STACK_WIDTH_32 },
		[EXEC_16] = { ZYDIS_MACHINE_MODE_LONG_COMPAT_16,
			      ZYDIS_STACK_WIDTH_16 },
	};
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, modes[mode].machine, modes[mode].width);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes,
							size, &decoded)))
		return false;
	instruction->size = decoded.length;
	instruction->is_branch = classify(&decoded, instruction);
	return true;
}

/* FRED's ERETU and ERETS are CLAC with a prefix. */
static bool is_eret(const uint8_t *bytes, size_t size)
{
	return size >= 4 && (bytes[0] == REP || bytes[0] == REPNE) &&
	       !memcmp(bytes + 1, "\x0f\x01\xca", 3);
}

static bool is_prefix(uint8_t byte)
{
	static const char legacy[] =
		"\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";

	return (byte & 0xf0) == REX || memchr(legacy, byte, sizeof(legacy) - 1);
}

/* The size of a ModRM byte with its SIB byte and displacement. */
static size_t operand_size(const uint8_t *modrm)
{
	static const uint8_t displacements[] = { 0, 1, 4, 0 };
	unsigned int mod = modrm[0] >> 6;
	bool has_sib = ((modrm[0] & 7) == 4) & (mod != 3);
	bool has_no_base = !mod & ((modrm[has_sib] & 7) == 5);

	return 1 + has_sib + displacements[mod] + 4 * has_no_base;
}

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
	/* Direct branches, and RET. */
	JCC_8,
	JCC_32,
	JMP_8,
	JMP_32,
	CALL_32,
	RET,
};

#define MAP_1 0x100
#define ARITHMETIC(first)                                       \
	[(first)...(first) + 3] = MODRM, [(first) + 4] = IMM_8, \
			     [(first) + 5] = IMM_32

/* clang-format off */
static const uint8_t formats[2 * MAP_1] = {
	ARITHMETIC(0x00), ARITHMETIC(0x08), ARITHMETIC(0x10), ARITHMETIC(0x18),
	ARITHMETIC(0x20), ARITHMETIC(0x28), ARITHMETIC(0x30), ARITHMETIC(0x38),
	[0x50 ... 0x5f] = NOTHING, [0x63] = MODRM, [0x68] = IMM_32,
	[0x69] = MODRM_IMM_32, [0x6a] = IMM_8, [0x6b] = MODRM_IMM_8,
	[0x70 ... 0x7f] = JCC_8,
	[0x80] = MODRM_IMM_8, [0x81] = MODRM_IMM_32, [0x83] = MODRM_IMM_8,
	[0x84 ... 0x8b] = MODRM, [0x8d] = MODRM, [0x90 ... 0x99] = NOTHING,
	[0xa8] = IMM_8, [0xa9] = IMM_32, [0xb0 ... 0xb7] = IMM_8, [0xb8 ... 0xbf] = IMM_64,
	[0xc0 ... 0xc1] = MODRM_IMM_8, [0xc3] = RET, [0xc6] = MODRM_IMM_8,
	[0xc7] = MODRM_IMM_32, [0xc9] = NOTHING, [0xd0 ... 0xd3] = MODRM,
	[0xe8] = CALL_32, [0xe9] = JMP_32, [0xeb] = JMP_8,
	[0xf6 ... 0xf7] = GROUP_3, [0xff] = GROUP_5,

	[MAP_1 + 0x10 ... MAP_1 + 0x1f] = MODRM, [MAP_1 + 0x28 ... MAP_1 + 0x2f] = MODRM,
	[MAP_1 + 0x40 ... MAP_1 + 0x6f] = MODRM, [MAP_1 + 0x74 ... MAP_1 + 0x76] = MODRM,
	[MAP_1 + 0x7e ... MAP_1 + 0x7f] = MODRM, [MAP_1 + 0x80 ... MAP_1 + 0x8f] = JCC_32,
	[MAP_1 + 0x90 ... MAP_1 + 0x9f] = MODRM, [MAP_1 + 0xa3] = MODRM,
	[MAP_1 + 0xaf ... MAP_1 + 0xb1] = MODRM, [MAP_1 + 0xb6 ... MAP_1 + 0xb7] = MODRM,
	[MAP_1 + 0xbc ... MAP_1 + 0xbf] = MODRM, [MAP_1 + 0xd1 ... MAP_1 + 0xfe] = MODRM,
};
/* clang-format on */

static void set_branch(struct instruction *instruction, enum format format,
		       const uint8_t *distance)
{
	static const uint8_t kinds[] = {
		[JCC_8] = BLOCK_CONDITIONAL, [JCC_32] = BLOCK_CONDITIONAL,
		[JMP_8] = BLOCK_JUMP,	     [JMP_32] = BLOCK_JUMP,
		[CALL_32] = BLOCK_CALL,	     [RET] = BLOCK_RETURN,
	};
	int32_t wide;

	memcpy(&wide, distance, sizeof(wide));
	instruction->is_branch = true;
	instruction->kind = kinds[format];
	instruction->distance =
		format == JCC_8 || format == JMP_8 ? (int8_t)wide : wide;
}

/*
 * For 64-bit code with at most one legacy prefix. @bytes has room for any instruction.
 * Each instruction is decoded only once, so the CPU could not predict tests of its parts.
 * They are arithmetic instead.
 */
static bool decode_common(const uint8_t *bytes, struct instruction *instruction)
{
	static const uint8_t immediates[] = {
		[IMM_8] = 1,	   [IMM_32] = 4,       [IMM_64] = 4,
		[MODRM_IMM_8] = 1, [MODRM_IMM_32] = 4, [JCC_8] = 1,
		[JCC_32] = 4,	   [JMP_8] = 1,	       [JMP_32] = 4,
		[CALL_32] = 4,	   [RET] = 0,
	};
	static const bool is_legacy_prefix[256] = {
		[FS] = true,	[GS] = true,  [OPERAND_SIZE] = true,
		[REPNE] = true, [REP] = true,
	};
	bool is_16_bit = *bytes == OPERAND_SIZE;
	const uint8_t *at = bytes + is_legacy_prefix[*bytes];
	bool has_rex = (*at & 0xf0) == REX;
	bool is_64_bit = (*at & (0xf0 | REX_W)) == (REX | REX_W);
	bool is_map_1 = at[has_rex] == ESCAPE;
	unsigned int opcode, operation, immediate;
	enum format format;

	at += has_rex + is_map_1;
	opcode = is_map_1 * MAP_1 + *at++;
	format = formats[opcode];
	immediate = immediates[format];
	operation = *at >> 3 & 7;
	if (unlikely(!format))
		return false;
	if (format >= JCC_8) {
		if (is_16_bit)
			return false;
		set_branch(instruction, format, at);
	} else if (unlikely(format == GROUP_3 && operation < 2)) {
		immediate = opcode & 1 ? 4 : 1;
	} else if (unlikely(format == GROUP_5 && operation > 1 &&
			    operation != 6)) {
		if (operation & 1)
			return false;
		instruction->is_branch = true;
		instruction->kind = operation == 2 ? BLOCK_INDIRECT_CALL :
						     BLOCK_INDIRECT_JUMP;
	}
	immediate += 4 * ((format == IMM_64) & is_64_bit);
	immediate -= 2 * ((immediate == 4) & is_16_bit & !is_64_bit);
	instruction->size =
		at - bytes + immediate +
		(format >= MODRM && format < JCC_8) * operand_size(at);
	return true;
}

/* APX puts the legacy instructions in map 4 of EVEX, with their immediates. */
static size_t map_4_immediate(const uint8_t *opcode, bool is_16_bit)
{
	bool is_test = (opcode[1] >> 3 & 7) < 2;
	size_t full = is_16_bit ? 2 : 4;

	switch (opcode[0]) {
	case 0x24:
	case 0x2c:
	case 0x6b:
	case 0x80:
	case 0x83:
	case 0xc0:
	case 0xc1:
		return 1;
	case 0x69:
	case 0x81:
		return full;
	case 0xf6:
		return is_test;
	case 0xf7:
		return is_test ? full : 0;
	default:
		return 0;
	}
}

/* The size from @opcode on, in a map where each instruction has a ModRM byte. */
static size_t size_in_map(unsigned int map, const uint8_t *opcode,
			  bool is_16_bit)
{
	size_t size = 1 + operand_size(opcode + 1);

	switch (map) {
	case 1:
		return size + ((*opcode & 0xfc) == 0x70 || *opcode == 0xc2 ||
			       (*opcode >= 0xc4 && *opcode <= 0xc6));
	case 3:
		return size + 1;
	case 4:
		return size + map_4_immediate(opcode, is_16_bit);
	case 7:
		return size + 4;
	default:
		return size;
	}
}

/*
 * New instructions go where their size follows from their encoding, and none of those is a
 * branch. Gives that size from @at on, which is after the prefixes, or else 0.
 */
static size_t size_by_encoding(const uint8_t *at)
{
	/* Its prefix is 0x66, and W is clear. */
	bool is_16_bit = (at[2] & 0x83) == 1;

	if (at[0] == EVEX && at[1] & 7)
		return 4 + size_in_map(at[1] & 7, at + 4, is_16_bit);
	if (at[0] == VEX_3 && at[1] & 7 && !(at[1] & 0x18))
		return 3 + size_in_map(at[1] & 7, at + 3, is_16_bit);
	if (at[0] != ESCAPE)
		return 0;
	/* The groups of system instructions, with LKGS and WRMSRNS. */
	if (at[1] <= 1)
		return 1 + size_in_map(1, at + 1, false);
	if (at[1] == 0x38 || at[1] == 0x3a)
		return 2 + size_in_map(at[1] == 0x38 ? 2 : 3, at + 2, false);
	return 0;
}

static bool decode_newer(const uint8_t *bytes, size_t size,
			 struct instruction *instruction)
{
	uint8_t copy[2 * MAX_INSTRUCTION] = { 0 }, *at = copy;
	size_t rest;

	size = min_u64(size, MAX_INSTRUCTION);
	memcpy(copy, bytes, size);
	while (is_prefix(*at))
		at++;
	/* REX2 only adds registers, so the same goes for two older bytes in its place. */
	if (at[0] == REX2) {
		uint8_t payload = at[1];
		bool is_map_1 = payload & REX2_MAP_1;

		at[0] = REX | (payload & 0xf);
		at[1] = is_map_1 ? ESCAPE : at[0];
		if (decode_with_zydis(EXEC_64, copy, size, instruction)) {
			/* JMPABS has its target in its bytes, and a TIP all the same. */
			if (!is_map_1 && at[2] == OP_JMPABS) {
				instruction->is_branch = true;
				instruction->kind = BLOCK_INDIRECT_JUMP;
			}
			return true;
		}
		at++;
	}
	rest = size_by_encoding(at);
	instruction->size = at - copy + rest;
	return rest && instruction->size <= size;
}

bool hwclock_instruction_decode(enum exec_mode mode, const uint8_t *bytes,
				size_t size, struct instruction *instruction)
{
	*instruction = (struct instruction){};
	if (mode == EXEC_64 && size >= MAX_INSTRUCTION &&
	    decode_common(bytes, instruction))
		return true;
	if (mode == EXEC_64 && is_eret(bytes, size)) {
		*instruction = (struct instruction){ .size = 4,
						     .is_branch = true,
						     .kind = BLOCK_FAR_RETURN };
		return true;
	}
	if (decode_with_zydis(mode, bytes, size, instruction))
		return true;
	return mode == EXEC_64 && decode_newer(bytes, size, instruction);
}
