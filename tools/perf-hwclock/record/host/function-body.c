// SPDX-License-Identifier: GPL-2.0
#include <Zydis/Zydis.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "function-body.h"
#include "symbols/elf-symbols.h"

/* The function itself, and its cold parts. */
#define MAX_PARTS 16

struct parts {
	struct code_range list[MAX_PARTS];
	size_t count;
};

static bool can_be_probed(const ZydisDecodedInstruction *decoded)
{
	/* The kernel refuses the prefixes ES, CS, SS, DS and LOCK. */
	static const char refused[] = { 0x26, 0x2e, 0x36, 0x3e, (char)0xf0 };

	for (size_t i = 0; i < decoded->raw.prefix_count; i++) {
		if (memchr(refused, decoded->raw.prefixes[i].value,
			   sizeof(refused)))
			return false;
	}
	/* Some kernels take vector instructions for jumps, and emulate them so. */
	return decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
	       decoded->mnemonic != ZYDIS_MNEMONIC_ENDBR64 &&
	       decoded->mnemonic != ZYDIS_MNEMONIC_INT3 &&
	       decoded->mnemonic != ZYDIS_MNEMONIC_UD2;
}

static enum instruction_kind kind_of(const ZydisDecodedInstruction *decoded,
				     const ZydisDecodedOperand *operands)
{
	bool is_direct = decoded->raw.imm[0].is_relative;

	if (decoded->mnemonic == ZYDIS_MNEMONIC_RET)
		return INSTRUCTION_RETURN;
	if (decoded->mnemonic == ZYDIS_MNEMONIC_CALL)
		return is_direct ? INSTRUCTION_CALL : INSTRUCTION_OTHER;
	if (is_direct)
		return INSTRUCTION_JUMP;
	/* Compilers put NOTRACK only on the jump of a switch. */
	if (decoded->mnemonic == ZYDIS_MNEMONIC_JMP)
		return decoded->attributes & ZYDIS_ATTRIB_HAS_NOTRACK ?
			       INSTRUCTION_OTHER :
			       INSTRUCTION_INDIRECT_JUMP;
	for (size_t i = 0; i < decoded->operand_count; i++) {
		if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    (operands[i].reg.value == ZYDIS_REGISTER_RSP ||
		     operands[i].reg.value == ZYDIS_REGISTER_RIP))
			return INSTRUCTION_OTHER;
	}
	return INSTRUCTION_PLAIN;
}

static int fail_not_code(const struct dso *dso, uint64_t address)
{
	return hwclock_fail(HWCLOCK_EUNSUPPORTED,
			    "%s has no x86-64 instruction at 0x%" PRIx64
			    ", so the function's ends cannot be found",
			    dso->name, address);
}

static int decode_part(struct function_body *body, const struct dso *dso,
		       struct code_range part)
{
	const uint8_t *bytes = hwclock_dso_bytes(dso, part.start, part.size);
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64,
			 ZYDIS_STACK_WIDTH_64);
	for (uint64_t at = 0; at < part.size; at += decoded.length) {
		uint64_t address = part.start + at;
		int err;

		if (!bytes || ZYAN_FAILED(ZydisDecoderDecodeFull(
				      &decoder, bytes + at, part.size - at,
				      &decoded, operands)))
			return fail_not_code(dso, address);
		err = hwclock_grow(&body->list, &body->capacity,
				   body->count + 1, sizeof(*body->list));
		if (err)
			return err;
		body->list[body->count++] = (struct instruction){
			.address = address,
			.target = address + decoded.length +
				  decoded.raw.imm[0].value.s,
			.kind = kind_of(&decoded, operands),
			.can_be_probed = can_be_probed(&decoded),
		};
	}
	return 0;
}

static bool parts_have(const struct parts *parts, uint64_t address)
{
	for (size_t i = 0; i < parts->count; i++) {
		if (address - parts->list[i].start < parts->list[i].size)
			return true;
	}
	return false;
}

/* A jump out of the function goes to a cold part unless it is a tail call. */
static int add_cold_part(struct function_body *body, struct dso *dso,
			 struct parts *parts, uint64_t target)
{
	struct code_range part = function_around(dso, target);

	if (!part.size || parts->count == MAX_PARTS ||
	    (target == part.start && !hwclock_elf_is_mid_function(dso, target)))
		return 0;
	parts->list[parts->count++] = part;
	return decode_part(body, dso, part);
}

int function_body_read(struct function_body *body, struct dso *dso,
		       uint64_t start)
{
	struct parts parts = { { function_around(dso, start) }, 1 };
	GElf_Ehdr header;
	int err;

	body->count = 0;
	if (!gelf_getehdr(dso->elf, &header) || header.e_machine != EM_X86_64 ||
	    !parts.list[0].size)
		return fail_not_code(dso, start);
	err = decode_part(body, dso, parts.list[0]);
	for (size_t i = 0; i < body->count && !err; i++) {
		uint64_t target = body->list[i].target;

		if (body->list[i].kind == INSTRUCTION_JUMP &&
		    !parts_have(&parts, target))
			err = add_cold_part(body, dso, &parts, target);
	}
	if (err)
		return err;
	qsort(body->list, body->count, sizeof(*body->list),
	      compare_leading_u64);
	/* Data among the code puts the decoder out of step with the jumps. */
	for (size_t i = 0; i < body->count; i++) {
		uint64_t target = body->list[i].target;

		if (body->list[i].kind == INSTRUCTION_JUMP &&
		    parts_have(&parts, target) &&
		    !function_body_at(body, target))
			return fail_not_code(dso, target);
	}
	return function_body_at(body, start) ? 0 : fail_not_code(dso, start);
}

const struct instruction *function_body_at(const struct function_body *body,
					   uint64_t address)
{
	return bsearch(&address, body->list, body->count, sizeof(*body->list),
		       compare_leading_u64);
}
