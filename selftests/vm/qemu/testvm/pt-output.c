// SPDX-License-Identifier: GPL-2.0
/* From the trace unit's own buffer to a single range or to ToPA regions. */
#include <string.h>

#include "core.h"

#define TOPA_END FLAG(0)
#define TOPA_INT FLAG(2)
#define TOPA_STOP FLAG(4)
#define TOPA_SIZE(entry) (4096ULL << ((entry) >> 6 & 15))
#define TOPA_BASE(entry) ((entry) & ~0xfffULL)

/* IA32_RTIT_OUTPUT_MASK_PTRS has an offset, and a mask or an entry's number. */
#define OFFSET_SHIFT 32
#define ENTRY_SHIFT 7

/* The current entry, after following one that links to another table. */
static uint64_t topa_entry(struct pt *pt)
{
	uint32_t index = (uint32_t)pt->output_mask >> ENTRY_SHIFT;
	uint64_t entry;

	read_physical(pt->output_base + index * sizeof(entry), &entry,
		      sizeof(entry));
	if (entry & TOPA_END) {
		pt->output_base = TOPA_BASE(entry);
		pt->output_mask = FLAG(ENTRY_SHIFT) - 1;
		read_physical(pt->output_base, &entry, sizeof(entry));
	}
	return entry;
}

static void leave_region(struct core *core, uint64_t entry)
{
	struct pt *pt = &core->pt;

	if (entry & TOPA_STOP) {
		pt->stopped = true;
	} else {
		pt->output_mask = (uint32_t)pt->output_mask;
		if (pt->control & PT_TOPA) {
			pt->output_mask += FLAG(ENTRY_SHIFT);
			topa_entry(pt);
		}
	}
	if (entry & TOPA_INT)
		counters_signal(core, STATUS_PT_OUTPUT);
}

/* Returns how many of the bytes the current region had room for. */
static size_t fill_region(struct core *core, const uint8_t *bytes, size_t size)
{
	struct pt *pt = &core->pt;
	uint64_t entry = 0, base = pt->output_base;
	uint64_t limit = (uint32_t)pt->output_mask + 1ULL, offset, room;

	if (pt->control & PT_TOPA) {
		entry = topa_entry(pt);
		base = TOPA_BASE(entry);
		limit = TOPA_SIZE(entry);
	}
	offset = pt->output_mask >> OFFSET_SHIFT;
	room = offset < limit ? limit - offset : 0;
	size = size < room ? size : room;
	write_physical(base + offset, bytes, size);
	pt->output_mask += (uint64_t)size << OFFSET_SHIFT;
	if (size == room)
		leave_region(core, entry);
	return size;
}

void pt_drain(struct core *core)
{
	struct pt *pt = &core->pt;

	for (size_t done = 0; done < pt->buffered && !pt->stopped;)
		done += fill_region(core, pt->buffer + done,
				    pt->buffered - done);
	pt->buffered = 0;
}

void pt_output(struct core *core, uint64_t bytes, unsigned int size)
{
	struct pt *pt = &core->pt;

	if (pt->overflowing)
		return;
	memcpy(pt->buffer + pt->buffered, &bytes, sizeof(bytes));
	pt->buffered += size;
	pt->since_psb += size;
	if (pt->buffered >= PT_BUFFER)
		pt_drain(core);
}
