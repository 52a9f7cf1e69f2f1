// SPDX-License-Identifier: GPL-2.0
/*
 * As much of transactions and of VMX as a trace shows, for a program in user mode. Both run
 * code until an instruction or an interrupt ends it, and then put the registers back.
 * Memory is not rolled back, and a guest has no address space of its own.
 */
#include "core.h"

#define RAX 0

static void save(struct core *core, uint64_t resume)
{
	read_registers(core, core->saved_registers);
	core->saved_ip = resume;
}

void tsx_begin(struct core *core, uint64_t ip, uint64_t fallback)
{
	save(core, fallback);
	core->in_transaction = true;
	pt_transaction(core, ip);
}

void tsx_commit(struct core *core, uint64_t ip)
{
	core->in_transaction = false;
	pt_transaction(core, ip);
}

uint64_t vmx_enter(struct core *core, uint64_t ip, uint64_t next)
{
	struct branch branch = { .kind = BRANCH_VM_ENTRY, .from = ip };

	save(core, next);
	branch.to = core->saved_registers[RAX];
	core->in_guest = true;
	core_branch(core, &branch);
	return branch.to;
}

uint64_t tsx_vmx_leave(struct core *core, uint64_t ip, bool by_instruction)
{
	struct branch branch = {
		.kind = core->in_guest ? BRANCH_VM_EXIT : BRANCH_ABORT,
		.from = ip,
		.to = core->saved_ip,
	};

	core->saved_registers[RAX] = by_instruction;
	write_registers(core, core->saved_registers);
	core->in_guest = core->in_transaction = false;
	core_branch(core, &branch);
	return branch.to;
}
