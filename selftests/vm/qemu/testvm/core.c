// SPDX-License-Identifier: GPL-2.0
/* Hands what a core does to each of the units that watch it. */
#include "core.h"

#define MSR_PLATFORM_INFO 0xce
#define MSR_TSC_DEADLINE 0x6e0

bool core_watches_branches(const struct core *core)
{
	return pt_enabled(&core->pt) || core->counters.running ||
	       ibs_running(&core->ibs);
}

/* The time since the last event passed in the mode that the core was in. */
static void count_up_to(struct core *core, const struct branch *branch)
{
	uint64_t now, cycles;

	if (!core->counters.running && !ibs_running(&core->ibs))
		return;
	now = cycles_at(core->tsc);
	cycles = core->halted || now < core->counted ? 0 : now - core->counted;
	core->counted = now;
	counters_advance(core, cycles, branch);
	ibs_advance(core, cycles, branch);
}

void core_catch_up(struct core *core)
{
	struct branch here = { .from = core->ip, .to = core->ip };

	count_up_to(core, &here);
}

static void follow(struct core *core, const struct branch *branch)
{
	pt_branch(core, branch);
	core->ip = branch->to;
	core->halted = false;
}

void core_branch(struct core *core, const struct branch *branch)
{
	count_up_to(core, branch);
	follow(core, branch);
}

void core_far_branch(struct core *core, const struct branch *branch, bool user,
		     enum exec_mode mode)
{
	count_up_to(core, branch);
	core->user = user;
	core->pt.mode_sent &= core->mode == mode;
	core->mode = mode;
	follow(core, branch);
	counters_deliver(core);
}

void core_halt(struct core *core)
{
	core_catch_up(core);
	pt_halt(core);
	core->halted = true;
}

bool core_read_msr(struct core *core, uint32_t msr, uint64_t *value)
{
	core_catch_up(core);
	if (msr == MSR_PLATFORM_INFO) {
		*value = testvm.zero_ratios ? 0 : nonturbo_ratio() << 8;
		return true;
	}
	return pt_read_msr(core, msr, value) ||
	       counters_read_msr(core, msr, value) ||
	       ibs_read_msr(core, msr, value);
}

bool core_write_msr(struct core *core, uint32_t msr, uint64_t value)
{
	core_catch_up(core);
	/* For a counter that this write starts. */
	core->counted = cycles_at(core->tsc);
	if (msr == MSR_TSC_DEADLINE) {
		set_tsc_deadline(core, value);
		return true;
	}
	return pt_write_msr(core, msr, value) ||
	       counters_write_msr(core, msr, value) ||
	       ibs_write_msr(core, msr, value) ||
	       kvmclock_write_msr(core, msr, value);
}
