// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Zydis decodes the instructions that are not in the opcode table. Version 4.0 is from
 * before FRED and APX, so this file finds the branches among those and the sizes of the rest.
 */
#include <Zydis/Zydis.h>
#include <string.h>

#include "pt/disassembler.h"
#include "pt/encoding.h"

#define REX2 0xd5
#define REX2_MAP_1 0x80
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
	rest = hwclock_instruction_size_by_encoding(at);
	instruction->size = at - copy + rest;
	return rest && instruction->size <= size;
}

bool hwclock_instruction_disassemble(enum exec_mode mode, const uint8_t *bytes,
				     size_t size,
				     struct instruction *instruction)
{
	*instruction = (struct instruction){};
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
