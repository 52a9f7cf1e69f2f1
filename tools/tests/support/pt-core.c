// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "pt-core.h"

struct core {
	const struct core_setup *setup;
	struct core_trace *trace;
	struct hwclock_bytes *out;
	uint64_t random;
	uint64_t tsc, next_mtc; /* the latter is a crystal count */
	uint64_t crystal_zero; /* the count at setup->start */
	unsigned int cbr;
	/* In cycles times the non-turbo ratio. */
	uint64_t unstated, enabled_work;
	uint64_t counted, stretches;
	bool enabled, silent;
	uint64_t last_ip;
	size_t last_psb;
};

uint64_t random_below(uint64_t *state, uint64_t limit)
{
	uint64_t value;

	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	value = (*state ^ *state >> 29) * 0xbf58476d1ce4e5b9ULL;
	value ^= value >> 32;
	return limit ? value % limit : value;
}

struct core_setup core_random_setup(uint64_t seed)
{
	static const uint32_t ratios[][2] = { { 100, 2 }, { 308, 2 },
					      { 250, 3 }, { 88, 1 },
					      { 175, 2 }, { 1000, 7 } };
	static const uint64_t starts[] = { 5000000, 1ULL << 40,
					   (1ULL << 56) - 90000 };
	static const uint32_t periods[] = { 0, 3, 3, 3, 6, 9, 12 };
	uint64_t state = seed;
	const uint32_t *ratio =
		ratios[random_below(&state, ARRAY_SIZE(ratios))];
	struct core_setup setup = {
		.seed = seed, .size = 40000, .n = ratio[0], .d = ratio[1]
	};

	setup.start = starts[random_below(&state, ARRAY_SIZE(starts))];
	setup.nonturbo = 12 + random_below(&state, 25);
	setup.mtc_period = periods[random_below(&state, ARRAY_SIZE(periods))];
	setup.psb_period = 256 << random_below(&state, 6);
	setup.cyc = random_below(&state, 2);
	setup.no_mtc = setup.cyc && !random_below(&state, 4);
	if (setup.cyc && !random_below(&state, 3))
		setup.cyc_threshold = 16 << random_below(&state, 4);
	setup.upsets = random_below(&state, 3);
	setup.new_packets = random_below(&state, 2);
	return setup;
}

static uint64_t pick(struct core *core, uint64_t limit)
{
	return random_below(&core->random, limit);
}

static uint64_t crystal_count(const struct core *core)
{
	const struct core_setup *setup = core->setup;

	return core->crystal_zero +
	       (core->tsc - setup->start) * setup->d / setup->n;
}

/* The first tick at which the crystal has reached @count. */
static uint64_t crystal_edge(const struct core *core, uint64_t count)
{
	const struct core_setup *setup = core->setup;

	return setup->start +
	       ((count - core->crystal_zero) * setup->n + setup->d - 1) /
		       setup->d;
}

/* Of the packet that is written next. */
static struct truth *note(struct core *core, enum hwclock_kind kind)
{
	struct core_trace *trace = core->trace;

	if (hwclock_grow(&trace->truths, &trace->capacity, trace->nr_truths + 1,
			 sizeof(*trace->truths)))
		abort();
	trace->truths[trace->nr_truths] = (struct truth){
		.kind = kind,
		.offset = core->out->size,
		.tsc = core->tsc,
		.counted = core->counted,
		.cycles = core->enabled_work / core->setup->nonturbo,
		.stretches = core->stretches,
	};
	return &trace->truths[trace->nr_truths++];
}

static void state_cycles(struct core *core, uint32_t threshold)
{
	uint64_t cycles = core->unstated / core->setup->nonturbo;

	if (!core->setup->cyc || cycles < threshold)
		return;
	core->unstated %= core->setup->nonturbo;
	core->counted += core->enabled ? cycles : 0;
	if (core->trace->nr_truths)
		note(core, HWCLOCK_KIND_CYC);
	encode_cyc(core->out, cycles);
}

/* What comes before each packet that may have a CYC. */
static void stamp(struct core *core)
{
	state_cycles(core, core->setup->cyc_threshold);
}

static void run_until(struct core *core, uint64_t tsc)
{
	uint64_t work = (tsc - core->tsc) * core->cbr;

	core->unstated += work;
	core->enabled_work += core->enabled && !core->silent ? work : 0;
	core->tsc = tsc;
}

static void run_for(struct core *core, uint64_t ticks)
{
	const struct core_setup *setup = core->setup;
	uint64_t end = core->tsc + ticks;

	for (; crystal_edge(core, core->next_mtc) <= end;
	     core->next_mtc += 1 << setup->mtc_period) {
		run_until(core, crystal_edge(core, core->next_mtc));
		if (setup->no_mtc || core->silent ||
		    (setup->upsets && setup->mtc_period <= 9 &&
		     !pick(core, 200)))
			continue;
		stamp(core);
		note(core, HWCLOCK_KIND_MTC);
		encode(core->out, OP_MTC, core->next_mtc >> setup->mtc_period,
		       1);
	}
	run_until(core, end);
}

static void state_time(struct core *core)
{
	unsigned int period = core->setup->mtc_period;
	uint64_t count = crystal_count(core);

	stamp(core);
	note(core, HWCLOCK_KIND_TSC);
	encode(core->out, OP_TSC, core->tsc, 7);
	if (!core->setup->no_mtc)
		encode_tma(core->out, count,
			   core->tsc - crystal_edge(core, count));
	core->next_mtc = ((count >> period) + 1) << period;
	note(core, HWCLOCK_KIND_CBR);
	encode(core->out, OP_CBR, core->cbr, 2);
}

static uint64_t pick_ip(struct core *core)
{
	static const unsigned int bits[] = { 12, 12, 12, 12, 16, 16,
					     30, 30, 47, 48, 64 };
	unsigned int changed = bits[pick(core, ARRAY_SIZE(bits))];

	return (core->last_ip ^ pick(core, 0) >> (64 - changed)) | 1;
}

static void write_psb(struct core *core)
{
	core->last_psb = core->out->size;
	core->last_ip = 0;
	encode_psb(core->out);
	if (core->enabled) {
		encode(core->out, OP_MODE, 1, 1);
		encode_ip(core->out, OP_FUP, pick_ip(core), &core->last_ip);
	}
	state_time(core);
	encode(core->out, OP_PSBEND, 0, 0);
}

static void switch_tracing(struct core *core, unsigned int opcode)
{
	bool on = opcode != OP_PGD;
	uint64_t ip = on || pick(core, 2) ? pick_ip(core) : 0;

	stamp(core);
	core->enabled = on;
	core->stretches += on;
	note(core, on ? HWCLOCK_KIND_PGE : HWCLOCK_KIND_PGD)->ip = ip;
	encode_ip(core->out, opcode, ip, &core->last_ip);
}

static void write_ptw(struct core *core)
{
	bool with_ip = !core->setup->no_branches && pick(core, 2);
	struct truth *truth;

	stamp(core);
	truth = note(core, HWCLOCK_KIND_PTW);
	truth->value = pick(core, 0);
	encode(core->out, with_ip ? OP_PTW_FUP : OP_PTW, truth->value, 8);
	if (with_ip) {
		truth->ip = pick_ip(core);
		encode_ip(core->out, OP_FUP, truth->ip, &core->last_ip);
	}
}

/* Packets that give no event, with payloads that look like other packets. */
static void write_rare(struct core *core)
{
	static const struct {
		unsigned int opcode, size;
	} packets[] = {
		{ OP_PIP, 6 },
		{ 0xa302, 6 },
		{ 0xc802, 5 },
		/* CFE, EVD and BBP are new. */
		{ 0x1302, 2 },
		{ 0x5302, 9 },
		{ 0x6302, 1 },
	};
	size_t which = pick(core, core->setup->new_packets ? 6 : 3);
	uint64_t payload = pick(core, 0) | 1;

	if (packets[which].opcode == 0x1302)
		payload &= ~0x80ULL;
	encode(core->out, packets[which].opcode, payload, packets[which].size);
	if (packets[which].opcode != 0x6302)
		return;
	for (uint64_t item = pick(core, 4); item; item--)
		encode(core->out, item << 3 | 4, pick(core, 0),
		       payload & 0x80 ? 4 : 8);
	encode(core->out, 0x3302, 0, 0);
}

static void overflow(struct core *core)
{
	const struct core_setup *setup = core->setup;
	uint64_t period = ((uint64_t)setup->n << setup->mtc_period) / setup->d;

	state_cycles(core, 0);
	note(core, HWCLOCK_KIND_OVF);
	encode(core->out, OP_OVF, 0, 0);
	core->silent = true;
	run_for(core, pick(core, setup->mtc_period > 9 ? period : 50 * period));
	core->silent = false;
	core->unstated = 0;
	if (core->enabled) {
		core->enabled = false;
		switch_tracing(core, OP_FUP);
	}
}

static void sleep_a_while(struct core *core)
{
	state_cycles(core, 0);
	note(core, HWCLOCK_KIND_POWER)->value = 0x20;
	encode(core->out, 0xc202, 0x20, 8);
	core->tsc += pick(core, 20000000);
	core->stretches++;
	state_time(core);
}

static void change_frequency(struct core *core)
{
	state_cycles(core, 0);
	core->cbr = 8 + pick(core, 40);
	core->stretches++;
	note(core, HWCLOCK_KIND_CBR);
	encode(core->out, OP_CBR, core->cbr, 2);
}

static void act(struct core *core)
{
	uint64_t dice = pick(core, 1000);

	if (core->setup->upsets && dice < 3)
		(dice == 0 ? overflow :
		 dice == 1 ? sleep_a_while :
			     change_frequency)(core);
	else if (core->setup->no_branches ||
		 (core->enabled && dice >= 10 && dice < 15))
		write_ptw(core);
	else if (!core->enabled && dice < 100)
		switch_tracing(core, OP_PGE);
	else if (!core->enabled || dice > 950)
		hwclock_bytes_add(core->out, NULL, pick(core, 4));
	else if (dice < 10)
		switch_tracing(core, OP_PGD);
	else if (dice < 25)
		write_rare(core);
	else if (stamp(core), dice < 250)
		encode_ip(core->out, OP_TIP, pick_ip(core), &core->last_ip);
	else
		encode(core->out, 4 + 2 * pick(core, 126), 0, 0);
}

void core_run(const struct core_setup *setup, struct core_trace *trace)
{
	struct core core = {
		.setup = setup,
		.trace = trace,
		.out = &trace->bytes,
		.random = setup->seed,
		.tsc = setup->start,
		.cbr = setup->nonturbo + 5,
	};

	*trace = (struct core_trace){};
	core.crystal_zero = pick(&core, 1ULL << 30);
	write_psb(&core);
	while (core.out->size < setup->size) {
		/* Now and then long enough for a CYC of three or four bytes. */
		run_for(&core, pick(&core, pick(&core, 500)	 ? 60 :
					   setup->mtc_period > 3 ? 600000 :
								   6000));
		if (core.out->size - core.last_psb >= setup->psb_period)
			write_psb(&core);
		else
			act(&core);
	}
	write_psb(&core);
	if (trace->bytes.failed)
		abort();
}

void core_trace_free(struct core_trace *trace)
{
	free(trace->bytes.data);
	free(trace->truths);
}
