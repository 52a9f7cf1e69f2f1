// SPDX-License-Identifier: GPL-2.0
/*
 * Intel's architectural counters, version 2, and AMD's four legacy ones. They
 * count cycles, and stand still for any other event. An overflow is noticed at
 * the next branch.
 */
#include "core.h"

#define MSR_PMC0 0xc1
#define MSR_PERFEVTSEL0 0x186
#define MSR_FIXED_CTR0 0x309
#define MSR_PERF_CAPABILITIES 0x345
#define MSR_FIXED_CTR_CTRL 0x38d
#define MSR_GLOBAL_STATUS 0x38e
#define MSR_GLOBAL_CTRL 0x38f
#define MSR_GLOBAL_OVF_CTRL 0x390
#define MSR_PEBS_ENABLE 0x3f1
#define MSR_FULL_WIDTH_PMC0 0x4c1
#define MSR_DS_AREA 0x600
#define MSR_K7_EVNTSEL0 0xc0010000
#define MSR_K7_PERFCTR0 0xc0010004

/* Full-width writes, and trap-like PEBS with Skylake's records. */
#define CAPABILITIES (FLAG(13) | 3 << 8 | FLAG(7) | FLAG(6))

#define SELECT_USER FLAG(16)
#define SELECT_KERNEL FLAG(17)
#define SELECT_INTERRUPT FLAG(20)
#define SELECT_ENABLE FLAG(22)
#define SELECT_INVERT FLAG(23)

#define INTEL_CYCLES 0x3c
#define AMD_CYCLES 0x76
#define FIXED_CYCLES (GENERAL_COUNTERS + 1)

/* In the global control and status. */
static unsigned int global_bit(unsigned int index)
{
	return index < GENERAL_COUNTERS ? index : 32 + index - GENERAL_COUNTERS;
}

static bool selects_cycles(uint64_t select)
{
	unsigned int event = select & 0xffff, threshold = select >> 24 & 0xff;

	if (testvm.amd)
		return event == AMD_CYCLES;
	/* For PEBS, Linux asks for cycles with fewer than 16 instructions. */
	return event == INTEL_CYCLES ||
	       (select & SELECT_INVERT && threshold == 16);
}

static void find_running(struct counters *counters)
{
	uint64_t fixed = counters->fixed_control >> 4;

	counters->list[FIXED_CYCLES].select =
		INTEL_CYCLES | (fixed & 3 ? SELECT_ENABLE : 0) |
		(fixed & 1 ? SELECT_KERNEL : 0) |
		(fixed & 2 ? SELECT_USER : 0) |
		(fixed & 8 ? SELECT_INTERRUPT : 0);

	counters->running = 0;
	for (unsigned int i = 0; i <= FIXED_CYCLES; i++) {
		uint64_t select = counters->list[i].select;

		if (select & SELECT_ENABLE && selects_cycles(select) &&
		    (testvm.amd ||
		     counters->global_control & FLAG(global_bit(i))))
			counters->running |= 1U << i;
	}
}

/*
 * Hardware masks the interrupt until its handler is done, and what happens
 * between the handler's last look and the unmasking is lost. That moment is
 * far longer here, so the interrupt waits for the iret instead.
 */
void counters_deliver(struct core *core)
{
	struct counters *counters = &core->counters;

	if (!counters->interrupt_due || core_in_nmi(core))
		return;
	counters->interrupt_due = false;
	if (counters->global_status || testvm.amd)
		raise_counter_interrupt(core);
}

void counters_signal(struct core *core, unsigned int status_bit)
{
	core->counters.global_status |= FLAG(status_bit);
	core->counters.interrupt_due = true;
	counters_deliver(core);
}

void counters_advance(struct core *core, uint64_t cycles,
		      const struct branch *branch)
{
	struct counters *counters = &core->counters;
	uint64_t level = core->user ? SELECT_USER : SELECT_KERNEL;

	for (unsigned int left = counters->running; left; left &= left - 1) {
		unsigned int index = __builtin_ctz(left);
		struct counter *counter = &counters->list[index];

		if (!(counter->select & level))
			continue;
		counter->value += cycles;
		if (counter->value <= COUNTER_MASK)
			continue;
		counter->value &= COUNTER_MASK;
		if (counters->pebs_enable & FLAG(global_bit(index)))
			pebs_assist(core, index, branch);
		else if (counter->select & SELECT_INTERRUPT)
			counters_signal(core, global_bit(index));
	}
}

/* Where an MSR that holds what is written to it is kept, or NULL. */
static uint64_t *find_msr(struct counters *counters, uint32_t msr)
{
	uint32_t selects = testvm.amd ? MSR_K7_EVNTSEL0 : MSR_PERFEVTSEL0;
	uint32_t values = testvm.amd ? MSR_K7_PERFCTR0 : MSR_FULL_WIDTH_PMC0;

	if (msr - selects < GENERAL_COUNTERS)
		return &counters->list[msr - selects].select;
	if (msr - values < GENERAL_COUNTERS)
		return &counters->list[msr - values].value;
	if (testvm.amd)
		return NULL;
	if (msr - MSR_PMC0 < GENERAL_COUNTERS)
		return &counters->list[msr - MSR_PMC0].value;
	if (msr - MSR_FIXED_CTR0 < FIXED_COUNTERS)
		return &counters->list[GENERAL_COUNTERS + msr - MSR_FIXED_CTR0]
				.value;

	switch (msr) {
	case MSR_FIXED_CTR_CTRL:
		return &counters->fixed_control;
	case MSR_GLOBAL_CTRL:
		return &counters->global_control;
	case MSR_PEBS_ENABLE:
		return &counters->pebs_enable;
	case MSR_DS_AREA:
		return &counters->ds_area;
	default:
		return NULL;
	}
}

bool counters_read_msr(struct core *core, uint32_t msr, uint64_t *value)
{
	const uint64_t *kept = find_msr(&core->counters, msr);

	if (kept)
		*value = *kept;
	else if (msr == MSR_GLOBAL_STATUS)
		*value = core->counters.global_status;
	else if (msr == MSR_PERF_CAPABILITIES)
		*value = CAPABILITIES;
	else
		return false;
	return true;
}

bool counters_write_msr(struct core *core, uint32_t msr, uint64_t value)
{
	struct counters *counters = &core->counters;
	uint64_t *kept = find_msr(counters, msr);

	if (msr == MSR_GLOBAL_OVF_CTRL) {
		counters->global_status &= ~value;
		return true;
	}
	if (!kept)
		return false;
	*kept = msr - MSR_PMC0 < GENERAL_COUNTERS ? (uint64_t)(int32_t)value :
						    value;
	for (unsigned int i = 0; i <= FIXED_CYCLES; i++)
		counters->list[i].value &= COUNTER_MASK;
	find_running(counters);
	return true;
}
