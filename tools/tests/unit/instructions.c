// SPDX-License-Identifier: GPL-2.0
/* The sizes and kinds of instructions: the common ones against Zydis, the new ones from a list. */
#include <Zydis/Zydis.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "../support/pt-core.h"
#include "pt/disassembler.h"
#include "pt/opcode-table.h"

#define TRIALS 1000000
#define PLAIN (-1)

static int kind_of(const struct instruction *instruction)
{
	return instruction->is_branch ? instruction->kind : PLAIN;
}

static void table_agrees_with_zydis(void **state __maybe_unused)
{
	static const uint8_t leads[] = { 0x2e, 0x64, 0x66, 0x67, 0xf0, 0xf2,
					 0xf3, 0x48, 0x41, 0x0f, 0x0f, 0x0f,
					 0x01, 0x38, 0x3a, 0x62, 0xc4, 0xc5 };
	ZydisDecodedInstruction theirs;
	struct instruction fast, slow;
	uint8_t bytes[MAX_INSTRUCTION];
	uint64_t seed = 1, valid = 0;
	ZydisDecoder zydis;

	ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64,
			 ZYDIS_STACK_WIDTH_64);
	for (int i = 0; i < TRIALS; i++) {
		for (size_t j = 0; j < sizeof(bytes); j++)
			bytes[j] = j < 5 && random_below(&seed, 2) ?
					   leads[random_below(&seed,
							      sizeof(leads))] :
					   random_below(&seed, 256);
		if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
			    &zydis, NULL, bytes, sizeof(bytes), &theirs)))
			continue;
		/* Knights Corner has no Intel PT, and its own uses for VEX. */
		if (theirs.meta.isa_ext == ZYDIS_ISA_EXT_KNC ||
		    theirs.meta.isa_ext == ZYDIS_ISA_EXT_KNCV)
			continue;
		valid++;
		assert_false(hwclock_instruction_decode(
			EXEC_64, bytes, theirs.length - 1, &fast));
		assert_true(hwclock_instruction_decode(
			EXEC_64, bytes, i % 2 ? theirs.length : sizeof(bytes),
			&fast));
		assert_true(hwclock_instruction_disassemble(
			EXEC_64, bytes, sizeof(bytes), &slow));
		assert_int_equal(fast.size, theirs.length);
		assert_int_equal(kind_of(&fast), kind_of(&slow));
		if (fast.is_branch && theirs.raw.imm[0].is_relative)
			assert_int_equal(fast.distance,
					 theirs.raw.imm[0].value.s);
	}
	assert_true(valid > TRIALS / 2);
}

#define CASE(kind, text)                     \
	{                                    \
		kind, sizeof(text) - 1, text \
	}

static void new_instructions(void **state __maybe_unused)
{
	static const struct {
		int kind;
		size_t size;
		const char *bytes;
	} cases[] = {
		CASE(BLOCK_FAR_RETURN, "\xf3\x0f\x01\xca"), /* eretu */
		CASE(BLOCK_FAR_RETURN, "\xf2\x0f\x01\xca"), /* erets */
		CASE(PLAIN, "\x0f\x01\xca"), /* clac */
		CASE(PLAIN, "\xf2\x0f\x00\x74\x24\x08"), /* lkgs 8(%rsp) */
		CASE(PLAIN, "\x0f\x01\xc6"), /* wrmsrns */
		CASE(PLAIN, "\xf2\x0f\x01\xc6"), /* rdmsrlist */
		CASE(PLAIN,
		     "\xc4\xe7\x7b\xf8\xc0\1\0\0\0"), /* urdmsr $1,%rax */
		CASE(PLAIN, "\x0f\x38\xfc\x08"), /* aadd %ecx,(%rax) */
		CASE(BLOCK_INDIRECT_JUMP,
		     "\xd5\x00\xa1\1\2\3\4\5\6\7\0"), /* jmpabs */
		CASE(BLOCK_INDIRECT_CALL,
		     "\xd5\x10\xff\x50\x08"), /* call *8(%r16) */
		CASE(PLAIN,
		     "\xd5\x18\xb8\1\2\3\4\5\6\7\0"), /* movabs to %r16 */
		CASE(PLAIN, "\x66\xd5\x10\x81\xc0\1\2"), /* add $0x201,%r16w */
		CASE(PLAIN, "\xd5\x08\x50"), /* pushp %rax */
		CASE(PLAIN, "\x62\xf4\x64\x18\x8f\xc0"), /* pop2 */
		CASE(PLAIN,
		     "\x62\xf4\x7d\x10\x81\xc0\1\2"), /* add $0x201,%ax,%r16w */
		CASE(PLAIN, "\x62\xf4\x84\x04\xf7\xc0\1\2\3\4"), /* ctestz */
		CASE(PLAIN,
		     "\x62\xf4\xfc\x10\xf7\x1c\x25\1\2\3\4"), /* neg, from memory */
		CASE(PLAIN,
		     "\x62\xf9\x7d\x08\x70\x00\x1b"), /* vpshufd from (%r16) */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint8_t bytes[MAX_INSTRUCTION] = { 0 };
		struct instruction found;

		memcpy(bytes, cases[i].bytes, cases[i].size);
		assert_true(hwclock_instruction_decode(EXEC_64, bytes,
						       sizeof(bytes), &found));
		assert_int_equal(found.size, cases[i].size);
		assert_int_equal(kind_of(&found), cases[i].kind);
		assert_false(hwclock_instruction_decode(
			EXEC_64, bytes, cases[i].size - 1, &found));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(table_agrees_with_zydis),
		cmocka_unit_test(new_instructions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
