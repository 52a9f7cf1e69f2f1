/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hardware that the test VM adds to QEMU's x86 CPU: Intel PT, cycle
 * counters with PEBS, AMD IBS, kvmclock, and the outline of TSX and VMX. Only
 * glue.c and translate.h know QEMU.
 * Everything about a core runs on that core's own thread.
 */
#ifndef TESTVM_CORE_H
#define TESTVM_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "counters.h"
#include "pt.h"

#define FLAG(bit) (1ULL << (bit))

/* Of the TSC to the crystal clock. */
#define TSC_ART_N 200
#define TSC_ART_D 2

/* The properties of "-device testvm". */
struct testvm_options {
	uint32_t tsc_khz;
	bool amd;
	bool invariant_tsc;
	bool stable_kvmclock;
	bool zero_ratios; /* report neither ratio, as most hypervisors do */
	bool no_tsc_leaf; /* CPUID ends with the leaf of Intel PT */
	bool deferred_tips;
	bool long_tnt;
	bool errata; /* SKL014, SKD022, BDM64, and a late first MTC */
	uint32_t speedup; /* time passes this much slower than on the host */
	uint64_t pt_tsc_offset; /* of PT from rdtsc, as under a faulty hypervisor */
	uint64_t overflow_after; /* instructions into each trace; 0 for never */
};

extern struct testvm_options testvm;

enum branch_kind {
	BRANCH_NOT_TAKEN,
	BRANCH_TAKEN,
	BRANCH_JUMP,
	BRANCH_CALL,
	BRANCH_INDIRECT_JUMP,
	BRANCH_INDIRECT_CALL,
	BRANCH_RETURN,
	BRANCH_FAR, /* also syscall, sysret and iret */
	BRANCH_INTERRUPT, /* also exceptions and int3 */
	BRANCH_ABORT, /* of a transaction */
	BRANCH_VM_ENTRY,
	BRANCH_VM_EXIT,
};

/* A change of control flow that has just happened. */
struct branch {
	enum branch_kind kind;
	uint64_t from; /* for BRANCH_FAR, only somewhere in its block */
	uint64_t next; /* the instruction behind it */
	uint64_t to;
	unsigned int instructions; /* in the block that it ends */
};

/* As a MODE.Exec packet has them. */
enum exec_mode {
	MODE_16_BIT,
	MODE_64_BIT,
	MODE_32_BIT,
};

struct core {
	unsigned int index;
	uint64_t tsc; /* of the event that is being handled */
	uint64_t ip; /* where the last branch led */
	uint64_t cr3;
	enum exec_mode mode;
	bool user;
	bool halted;
	bool in_transaction, in_guest;
	uint64_t counted; /* the cycle up to which counters have been advanced */

	uint64_t saved_registers[16], saved_ip; /* for an abort or a VM exit */

	struct pt pt;
	struct counters counters;
	struct ibs ibs;
};

/* The bus ratios. The core is faster than the TSC, so that a mix-up shows. */
static inline unsigned int nonturbo_ratio(void)
{
	return (testvm.tsc_khz + 50000) / 100000;
}

static inline unsigned int core_ratio(void)
{
	return nonturbo_ratio() + 4;
}

static inline uint64_t cycles_at(uint64_t tsc)
{
	return tsc * core_ratio() / nonturbo_ratio();
}

/* core.c. Set @core->tsc first. MSR functions are false for one not ours. */
bool core_watches_branches(const struct core *core);
void core_catch_up(struct core *core);
void core_branch(struct core *core, const struct branch *branch);
void core_far_branch(struct core *core, const struct branch *branch, bool user,
		     enum exec_mode mode);
void core_halt(struct core *core);
bool core_read_msr(struct core *core, uint32_t msr, uint64_t *value);
bool core_write_msr(struct core *core, uint32_t msr, uint64_t value);

/* cpuid.c: amend QEMU's answer, which is in @regs as EAX, EBX, ECX and EDX. */
void amend_cpuid(uint32_t leaf, uint32_t subleaf, uint32_t regs[4]);

/* tsx-vmx.c. @ip is the current instruction, and a result is where to go on. */
void tsx_begin(struct core *core, uint64_t ip, uint64_t fallback);
void tsx_commit(struct core *core, uint64_t ip);
/* The guest starts at the address in RAX, and exits to @next. */
uint64_t vmx_enter(struct core *core, uint64_t ip, uint64_t next);
/* Abort the transaction, or exit from the guest. RAX gets @by_instruction. */
uint64_t tsx_vmx_leave(struct core *core, uint64_t ip, bool by_instruction);

/* kvmclock.c */
void kvmclock_tsc_restarts(uint64_t last_tsc);
bool kvmclock_write_msr(struct core *core, uint32_t msr, uint64_t value);

/* glue.c: what the hardware needs of QEMU. */
void read_physical(uint64_t address, void *data, size_t size);
void write_physical(uint64_t address, const void *data, size_t size);
bool read_linear(struct core *core, uint64_t address, void *data, size_t size);
bool write_linear(struct core *core, uint64_t address, void *data, size_t size);
/* RFLAGS, and the sixteen others in the order of their encoding. */
uint64_t read_registers(struct core *core, uint64_t regs[16]);
void write_registers(struct core *core, const uint64_t regs[16]);
bool core_in_nmi(struct core *core);
void raise_counter_interrupt(struct core *core);
void raise_ibs_interrupt(struct core *core);
void set_tsc_deadline(struct core *core, uint64_t tsc);

#endif /* TESTVM_CORE_H */
