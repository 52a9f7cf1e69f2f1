// SPDX-License-Identifier: GPL-2.0
/*
 * IBS op sampling, as in the AMD64 manual, volume 2. An instruction is one op,
 * and the op that is sampled is always a branch.
 */
#include "core.h"

#define MSR_IBS_OP_CTL 0xc0011033
#define MSR_IBS_OP_RIP 0xc0011034
#define MSR_IBS_CONTROL 0xc001103a

#define OP_ENABLE FLAG(17)
#define OP_VALID FLAG(18)
#define OP_COUNTS_OPS FLAG(19)
#define OP_COUNT_SHIFT 32
#define OP_COUNT_MASK (FLAG(27) - 1)

/* The interrupt is the first extended entry of the APIC. */
#define LVT_OFFSET_VALID FLAG(8)

bool ibs_running(const struct ibs *ibs)
{
	return (ibs->control & (OP_ENABLE | OP_VALID)) == OP_ENABLE;
}

void ibs_advance(struct core *core, uint64_t cycles,
		 const struct branch *branch)
{
	struct ibs *ibs = &core->ibs;
	uint64_t count = ibs->control >> OP_COUNT_SHIFT & OP_COUNT_MASK;
	uint64_t period = (ibs->control & 0xffff) << 4 |
			  (ibs->control & 0x7f << 20);

	if (!ibs_running(ibs))
		return;
	count += ibs->control & OP_COUNTS_OPS ? branch->instructions : cycles;
	ibs->control &= ~(OP_COUNT_MASK << OP_COUNT_SHIFT);
	if (count < period) {
		ibs->control |= count << OP_COUNT_SHIFT;
		return;
	}
	ibs->control |= OP_VALID;
	ibs->ip = branch->from;
	raise_ibs_interrupt(core);
}

bool ibs_read_msr(struct core *core, uint32_t msr, uint64_t *value)
{
	if (msr == MSR_IBS_OP_CTL)
		*value = core->ibs.control;
	else if (msr == MSR_IBS_OP_RIP)
		*value = core->ibs.ip;
	else if (msr == MSR_IBS_CONTROL)
		*value = LVT_OFFSET_VALID;
	else
		return false;
	return true;
}

bool ibs_write_msr(struct core *core, uint32_t msr, uint64_t value)
{
	if (msr == MSR_IBS_OP_CTL)
		core->ibs.control = value;
	return msr == MSR_IBS_OP_CTL;
}
