// SPDX-License-Identifier: GPL-2.0
/* PEBS with records of format 3, as in the Intel SDM, volume 3. */
#include <string.h>

#include "core.h"

struct debug_store {
	uint64_t bts[4];
	uint64_t base, index, limit, threshold;
	uint64_t reset[GENERAL_COUNTERS];
};

struct pebs_record {
	uint64_t flags, next_ip;
	uint64_t ax, bx, cx, dx, si, di, bp, sp;
	uint64_t r8_to_r15[8];
	uint64_t counters;
	uint64_t address, source, latency;
	uint64_t ip, tsx;
	uint64_t tsc;
};

static bool write_record(struct core *core, unsigned int index,
			 const struct branch *branch, uint64_t address)
{
	uint64_t regs[16], flags = read_registers(core, regs);
	struct pebs_record record = {
		.flags = flags,
		/* Like the event, this has to be on the same side of a syscall. */
		.next_ip = branch->kind < BRANCH_FAR ? branch->to :
						       branch->from,
		.ax = regs[0],
		.cx = regs[1],
		.dx = regs[2],
		.bx = regs[3],
		.sp = regs[4],
		.bp = regs[5],
		.si = regs[6],
		.di = regs[7],
		.counters = FLAG(index),
		.ip = branch->from,
		.tsc = core->tsc,
	};

	memcpy(record.r8_to_r15, &regs[8], sizeof(record.r8_to_r15));
	return write_linear(core, address, &record, sizeof(record));
}

void pebs_assist(struct core *core, unsigned int index,
		 const struct branch *branch)
{
	uint64_t area = core->counters.ds_area;
	struct debug_store ds;

	if (index >= GENERAL_COUNTERS ||
	    !read_linear(core, area, &ds, sizeof(ds)))
		return;
	core->counters.list[index].value = ds.reset[index] & COUNTER_MASK;
	if (ds.index + sizeof(struct pebs_record) <= ds.limit &&
	    write_record(core, index, branch, ds.index)) {
		ds.index += sizeof(struct pebs_record);
		write_linear(core, area + offsetof(struct debug_store, index),
			     &ds.index, sizeof(ds.index));
	}
	if (ds.index >= ds.threshold)
		counters_signal(core, STATUS_PEBS_BUFFER);
}
