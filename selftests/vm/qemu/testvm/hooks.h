/* SPDX-License-Identifier: GPL-2.0 */
/* What hooks.patch makes QEMU's own helpers call. */
#ifndef TESTVM_HOOKS_H
#define TESTVM_HOOKS_H

#include "core.h"

/* In hflags, and so in a block's flags: report every branch. */
#define HF_TESTVM_MASK (1 << 29)

/* What translate.h adds to QEMU's instructions. */
enum testvm_instruction {
	TESTVM_IGNORED,
	TESTVM_ERET,
	TESTVM_JMPABS,
	TESTVM_XBEGIN,
	TESTVM_XEND,
	TESTVM_VM_ENTRY,
	TESTVM_LEAVE, /* XABORT and VMCALL */
};

uint64_t testvm_rdtsc(CPUX86State *env);
uint64_t testvm_rdpmc(CPUX86State *env, uint32_t index);
/* False for an MSR that is QEMU's to handle. */
bool testvm_rdmsr(CPUX86State *env, uint32_t msr, uint64_t *value);
bool testvm_wrmsr(CPUX86State *env, uint32_t msr, uint64_t value);
void testvm_cr3_written(CPUX86State *env);
/* Gives the address that is interrupted. */
uint64_t testvm_before_interrupt(CPUX86State *env);
void testvm_interrupted(CPUX86State *env, uint64_t from);
void testvm_halt(CPUX86State *env);
/* Does not return if the int3 at EIP has been overwritten. */
void testvm_recheck_int3(CPUX86State *env);

#endif /* TESTVM_HOOKS_H */
