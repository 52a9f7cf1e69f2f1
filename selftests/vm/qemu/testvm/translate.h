/* SPDX-License-Identifier: GPL-2.0 */
/* Part of QEMU's translate.c: the code that reports branches and PTWRITE. */
#include "hooks.h"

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
