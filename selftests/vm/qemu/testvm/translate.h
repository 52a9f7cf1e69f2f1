/* SPDX-License-Identifier: GPL-2.0 */
/* Part of QEMU's translate.c: the code that reports branches, and new instructions. */
#include "hooks.h"

/* These come later in translate.c. */
static inline uint8_t x86_ldub_code(CPUX86State *env, DisasContext *s);
static inline uint32_t x86_ldl_code(CPUX86State *env, DisasContext *s);
static inline uint64_t x86_ldq_code(CPUX86State *env, DisasContext *s);

/* After anything that can fault, and before EIP is changed. */
static void gen_testvm_branch(DisasContext *s, enum branch_kind kind, TCGv to)
{
	uint32_t facts = s->base.num_insns << 16 | cur_insn_len(s) << 8 | kind;

	if (s->flags & HF_TESTVM_MASK)
		gen_helper_testvm_branch(cpu_env, tcg_constant_i32(facts),
					 eip_next_tl(s), to);
}

static void gen_testvm_direct(DisasContext *s, enum branch_kind kind, int diff)
{
	TCGv to;

	if (!(s->flags & HF_TESTVM_MASK))
		return;
	to = tcg_temp_new();
	tcg_gen_addi_tl(to, eip_next_tl(s), diff);
	gen_testvm_branch(s, kind, to);
	tcg_temp_free(to);
}

/* The operand is in T0. */
static void gen_testvm_ptwrite(DisasContext *s, MemOp size)
{
	gen_helper_testvm_ptwrite(cpu_env, eip_cur_tl(s), s->T0,
				  tcg_constant_i32(1 << size));
}

/* If the instruction starts with these bytes, pass over them. */
static bool testvm_match(DisasContext *s, CPUX86State *env, const char *bytes,
			 size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (x86_ldub_code(env, s) != (uint8_t)bytes[i]) {
			s->pc = s->base.pc_next;
			return false;
		}
	}
	return true;
}

/* FRED's frame has an error code, RIP, CS, RFLAGS, RSP and SS. Only RIP and RSP are taken. */
static void gen_testvm_eret(DisasContext *s)
{
	tcg_gen_addi_tl(s->A0, cpu_regs[R_ESP], 8);
	gen_op_ld_v(s, MO_64, s->T0, s->A0);
	tcg_gen_addi_tl(s->A0, cpu_regs[R_ESP], 32);
	gen_op_ld_v(s, MO_64, s->T1, s->A0);
	gen_op_mov_reg_v(s, MO_64, R_ESP, s->T1);
	gen_op_jmp_v(s, s->T0);
	gen_helper_testvm_far(cpu_env);
	s->base.is_jmp = DISAS_JUMP;
}

static void gen_testvm_jmpabs(DisasContext *s, uint64_t to)
{
	tcg_gen_movi_tl(s->T0, to);
	gen_testvm_branch(s, BRANCH_INDIRECT_JUMP, s->T0);
	gen_op_jmp_v(s, s->T0);
	s->base.is_jmp = DISAS_JUMP;
}

static void gen_testvm_tsx_vmx(DisasContext *s, enum testvm_instruction which,
			       int32_t operand)
{
	gen_update_cc_op(s);
	gen_update_eip_cur(s);
	gen_helper_testvm_tsx_vmx(cpu_env, tcg_constant_i32(which),
				  eip_next_tl(s), tcg_constant_tl(operand));
	s->base.is_jmp = DISAS_EOB_ONLY;
}

/*
 * Instructions that QEMU lacks. CPUID does not offer them, and they run in user mode even if
 * hardware keeps them for the kernel, so that a test program can put them in a trace.
 */
static bool gen_testvm_instruction(DisasContext *s, CPUX86State *env)
{
	static const struct {
		const char *bytes;
		size_t size;
		enum testvm_instruction which;
	} known[] = {
		{ "\xf3\x0f\x01\xca", 4, TESTVM_ERET }, /* ERETU */
		{ "\xf2\x0f\x01\xca", 4, TESTVM_ERET }, /* ERETS */
		{ "\xf2\x0f\x00\xf7", 4, TESTVM_IGNORED }, /* LKGS %di */
		{ "\x0f\x01\xc6", 3, TESTVM_IGNORED }, /* WRMSRNS */
		{ "\xd5\x00\xa1", 3, TESTVM_JMPABS },
		{ "\xc7\xf8", 2, TESTVM_XBEGIN },
		{ "\x0f\x01\xd5", 3, TESTVM_XEND },
		{ "\xc6\xf8\x00", 3, TESTVM_LEAVE }, /* XABORT $0 */
		{ "\x0f\x01\xc2", 3, TESTVM_VM_ENTRY }, /* VMLAUNCH */
		{ "\x0f\x01\xc3", 3, TESTVM_VM_ENTRY }, /* VMRESUME */
		{ "\x0f\x01\xc1", 3, TESTVM_LEAVE }, /* VMCALL */
	};

	if (!CODE64(s) || CPL(s) != 3)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		enum testvm_instruction which = known[i].which;

		if (!testvm_match(s, env, known[i].bytes, known[i].size))
			continue;
		if (which == TESTVM_ERET)
			gen_testvm_eret(s);
		else if (which == TESTVM_JMPABS)
			gen_testvm_jmpabs(s, x86_ldq_code(env, s));
		else if (which == TESTVM_XBEGIN)
			gen_testvm_tsx_vmx(s, which, x86_ldl_code(env, s));
		else if (which != TESTVM_IGNORED)
			gen_testvm_tsx_vmx(s, which, 0);
		return true;
	}
	return false;
}

/* APX's REX2 prefix, without its new registers. Gives the opcode as disas_insn() numbers it. */
static int testvm_take_rex2(DisasContext *s, CPUX86State *env)
{
	int payload = x86_ldub_code(env, s);

	s->vex_w = payload >> 3 & 1;
	s->rex_r = (payload & 4) << 1;
	s->rex_x = (payload & 2) << 2;
	s->rex_b = (payload & 1) << 3;
	return x86_ldub_code(env, s) + (payload & 0x80 ? 0x100 : 0);
}
