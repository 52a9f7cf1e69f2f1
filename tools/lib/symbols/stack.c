// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* From a sample to its frames. They are gathered innermost first, and then turned round. */
#include <stdlib.h>
#include <string.h>

#include "symbols/jit-unwind.h"
#include "symbols/lines.h"
#include "symbols/stack.h"
#include "symbols/unwind.h"

#define CACHE_BITS 15
/* Compilers start functions at multiples of this, so the addresses between can share an answer. */
#define CHUNK 16
#define FILTER_BITS 12
#define FILTER_REGION (64 << 10)
#define MAX_FRAMES 4096
/* In a call chain: a number follows, and the user's part comes in a later record. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* The last answer for the addresses that share a slot. */
struct cached {
	const struct address_space *space;
	uint64_t address;
	struct period valid;
	struct function *function;
	uint64_t size; /* from @address on, so many bytes have the same function */
	struct dso *dso;
	uint64_t dso_address;
	struct jit_code *jit_code;
	const struct unwind_rule *rule;
};

/*
 * A bit for each region in which a process ever has code; distant regions share one.
 * Code without frame pointers leaves data in its call chains, and this rules most of
 * those addresses out before they push real ones from the cache.
 */
struct code_filter {
	uint64_t bits[(1 << FILTER_BITS) / 64];
	bool filled;
};

struct stack_reader {
	struct hwclock_symbols *symbols;
	struct sample_reader samples;
	struct map filters; /* by the index of their address space */

	/* Of the present call. */
	uint32_t flags;
	bool unwinds;
	uint64_t time;
	int32_t pid;
	const struct address_space *user;
	const struct code_filter *filter; /* of @user, or NULL */
	struct period user_valid;
	struct period valid; /* of all frames so far */
	size_t count;

	struct hwclock_frame frames[MAX_FRAMES];
	struct cached cache[1 << CACHE_BITS];
};

int hwclock_stacks_init(struct hwclock_symbols *symbols)
{
	symbols->stacks = calloc(1, sizeof(*symbols->stacks));
	if (!symbols->stacks)
		return hwclock_fail_errno("cannot allocate the stacks");
	symbols->stacks->symbols = symbols;
	return 0;
}

void hwclock_stacks_free(struct hwclock_symbols *symbols)
{
	if (!symbols->stacks)
		return;
	hwclock_sample_reader_free(&symbols->stacks->samples);
	hwclock_map_free(&symbols->stacks->filters);
	free(symbols->stacks);
}

static size_t filter_bit(uint64_t address)
{
	return address / FILTER_REGION * 0x9e3779b97f4a7c15 >>
	       (64 - FILTER_BITS);
}

static void add_to_filter(struct code_filter *filter,
			  const struct history_item *map)
{
	if ((map->end - map->start) / FILTER_REGION >> FILTER_BITS) {
		memset(filter->bits, 0xff, sizeof(filter->bits));
		return;
	}
	for (uint64_t region = map->start / FILTER_REGION;
	     region <= (map->end - 1) / FILTER_REGION; region++) {
		size_t bit = filter_bit(region * FILTER_REGION);

		filter->bits[bit / 64] |= 1ULL << bit % 64;
	}
}

static const struct code_filter *filter_of(struct stack_reader *reader,
					   const struct address_space *space)
{
	struct code_filter *filter =
		map_get(&reader->filters, space->index, struct code_filter);

	if (!filter || filter->filled)
		return filter;
	filter->filled = true;
	for (; space; space = space->parent) {
		for (size_t i = 0; i < space->maps.count; i++)
			add_to_filter(filter, &space->maps.items[i]);
	}
	return filter;
}

static inline bool may_be_code(const struct code_filter *filter,
			       uint64_t address)
{
	size_t bit = filter_bit(address);

	return !filter || filter->bits[bit / 64] >> bit % 64 & 1;
}

static void begin(struct stack_reader *reader, int32_t pid, uint64_t time,
		  uint32_t flags)
{
	/* A sample without a time sees the maps as they were in the end. */
	time = time && time < UINT64_MAX ? time : UINT64_MAX - 1;
	if (pid != reader->pid || !period_has(reader->user_valid, time)) {
		reader->user_valid = ALL_TIME;
		reader->user = hwclock_maps_space(reader->symbols->maps, pid,
						  time, &reader->user_valid);
		reader->filter =
			reader->user ? filter_of(reader, reader->user) : NULL;
	}
	reader->valid = reader->user_valid;
	reader->pid = pid;
	reader->time = time;
	reader->flags = flags;
	reader->unwinds = false;
	reader->count = 0;
}

static int end(struct stack_reader *reader, const struct hwclock_frame **frames)
{
	*frames = reader->frames + MAX_FRAMES - reader->count;
	if (reader->symbols->functions.no_memory)
		return hwclock_fail(HWCLOCK_ESYS, "no memory for the symbols");
	return reader->count;
}

static __attribute__((noinline)) void fill(struct stack_reader *reader,
					   struct cached *slot,
					   const struct address_space *space,
					   uint64_t address)
{
	struct location at;
	struct function *function = hwclock_resolve(reader->symbols, space,
						    address, reader->time, &at);
	/* One JIT symbol may lie over another. */
	bool is_fixed = at.symbol && (at.dso->elf ||
				      at.dso->flags & HWCLOCK_FUNCTION_KERNEL);

	*slot = (struct cached){
		space,
		address,
		at.valid,
		function,
		is_fixed ? min_u64(at.size, CHUNK - address % CHUNK) : 1,
		at.dso,
		at.address,
		at.jit_code,
		NULL
	};
	if (!at.symbol)
		hwclock_resolver_tell(reader->symbols, at.dso);
}

/* Unless it is @exact, the answer may be for a neighbour, and only its function counts. */
static inline struct cached *look_up(struct stack_reader *reader,
				     const struct address_space *space,
				     uint64_t address, bool exact)
{
	uint64_t hash =
		((exact ? address : address / CHUNK) + (uintptr_t)space) *
		0x9e3779b97f4a7c15;
	struct cached *slot = &reader->cache[hash >> (64 - CACHE_BITS)];

	if (unlikely(address - slot->address >=
			     (exact ? !!slot->size : slot->size) ||
		     slot->space != space ||
		     !period_has(slot->valid, reader->time)))
		fill(reader, slot, space, address);
	reader->valid.from = max_u64(reader->valid.from, slot->valid.from);
	reader->valid.until = min_u64(reader->valid.until, slot->valid.until);
	return slot;
}

static void push(struct stack_reader *reader, struct hwclock_frame frame)
{
	if (reader->count < MAX_FRAMES)
		reader->frames[MAX_FRAMES - ++reader->count] = frame;
}

static const struct hwclock_function *shown(const struct function *function)
{
	return function ? &function->shown : NULL;
}

static void push_source(struct stack_reader *reader, const struct cached *at,
			struct hwclock_frame frame)
{
	struct hwclock_symbols *symbols = reader->symbols;
	const struct source_frames *source;

	pthread_mutex_lock(&symbols->lock);
	source = hwclock_source_frames(&symbols->functions, at->dso,
				       at->dso_address);
	pthread_mutex_unlock(&symbols->lock);
	for (size_t i = source ? source->count : 0; i--;) {
		frame.file = source->list[i].file;
		frame.line = source->list[i].line;
		if (!i || !(reader->flags & HWCLOCK_STACK_INLINE))
			break;
		push(reader, (struct hwclock_frame){
				     frame.ip, shown(source->list[i].inlined),
				     frame.file, frame.line, true });
	}
	push(reader, frame);
}

/* A return address lies behind its call, and perhaps behind the function. */
static struct cached *add(struct stack_reader *reader,
			  const struct address_space *space, uint64_t ip,
			  bool is_return)
{
	bool has_source = reader->flags &
			  (HWCLOCK_STACK_LINES | HWCLOCK_STACK_INLINE);
	struct cached *at = look_up(reader, space, ip - is_return,
				    has_source || reader->unwinds);
	struct hwclock_frame frame = { .ip = ip,
				       .function = shown(at->function) };

	if (unlikely(has_source))
		push_source(reader, at, frame);
	else
		push(reader, frame);
	return at;
}

static const struct address_space *space_of(const struct stack_reader *reader,
					    uint64_t ip)
{
	return is_kernel_address(ip) ? &reader->symbols->maps->kernel :
				       reader->user;
}

/*
 * Add the kernel's frames, and leave @chain at the user's. An interrupt puts an exact
 * address in the middle of them, so none is taken for a return address.
 */
static void add_kernel_part(struct stack_reader *reader,
			    struct call_chain *chain)
{
	uint64_t context = PERF_CONTEXT_KERNEL;

	while (chain->count && context != PERF_CONTEXT_USER) {
		uint64_t ip = call_chain_take(chain);

		if (ip == CONTEXT_USER_DEFERRED)
			chain->count = 0;
		else if (ip >= PERF_CONTEXT_MAX)
			context = ip;
		else
			add(reader,
			    context == PERF_CONTEXT_KERNEL ?
				    space_of(reader, ip) :
				    NULL,
			    ip, false);
	}
}

static void add_user_part(struct stack_reader *reader, struct call_chain *chain,
			  bool is_return)
{
	for (; chain->count; is_return = true) {
		uint64_t ip = call_chain_take(chain);

		if (!ip || ip >= PERF_CONTEXT_MAX)
			continue;
		if (may_be_code(reader->filter, ip - is_return) ||
		    reader->symbols->nr_images)
			add(reader, reader->user, ip, is_return);
		else
			push(reader, (struct hwclock_frame){ .ip = ip });
	}
}

static bool add_unwound(void *context, uint64_t ip, bool is_return,
			const struct unwind_rule **rule)
{
	struct stack_reader *reader = context;
	struct cached *at = add(reader, reader->user, ip, is_return);

	if (!at->rule) {
		pthread_mutex_lock(&reader->symbols->lock);
		at->rule =
			at->jit_code ?
				hwclock_jit_unwind_rule(at->jit_code,
							at->dso_address) :
				hwclock_unwind_rule(at->dso, at->dso_address);
		pthread_mutex_unlock(&reader->symbols->lock);
	}
	*rule = at->rule;
	return at->dso && reader->count < MAX_FRAMES;
}

int hwclock_stack_of_sample(struct hwclock_symbols *symbols,
			    const struct hwclock_sample *sample, uint32_t flags,
			    const struct hwclock_frame **frames,
			    struct period *valid)
{
	struct stack_reader *reader = symbols->stacks;
	struct unwind_state state;
	struct call_chain chain;

	begin(reader, sample->pid, sample->time, flags);
	chain = (struct call_chain){ sample->chain, sample->chain_length };
	if (!(flags & HWCLOCK_STACK_LEAF)) {
		add_kernel_part(reader, &chain);
		reader->unwinds = hwclock_unwind_start(&state, sample) &&
				  !sample->in_guest;
		if (reader->unwinds)
			hwclock_unwind_stack(&state, &chain, add_unwound,
					     reader);
		add_user_part(reader, &chain, reader->unwinds);
	}
	if (!reader->count && sample->fields & PERF_SAMPLE_IP)
		add(reader,
		    sample->in_guest ? NULL : space_of(reader, sample->ip),
		    sample->ip, false);
	*valid = reader->valid;
	return end(reader, frames);
}

int hwclock_symbols_stack(struct hwclock_symbols *symbols,
			  hwclock_record_t record, uint32_t flags,
			  const struct hwclock_frame **frames)
{
	struct stack_reader *reader = symbols->stacks;
	const struct hwclock_sample *sample =
		hwclock_sample_read(&reader->samples, symbols->file, record);

	if (sample)
		return hwclock_stack_of_sample(symbols, sample, flags, frames,
					       &(struct period){});
	reader->count = 0;
	return end(reader, frames);
}

int hwclock_symbols_locate(struct hwclock_symbols *symbols,
			   const struct hwclock_thread *thread, uint64_t time,
			   uint64_t ip, uint32_t flags,
			   const struct hwclock_frame **frames)
{
	struct stack_reader *reader = symbols->stacks;

	begin(reader, thread ? thread->pid : -1, time, flags);
	add(reader, space_of(reader, ip), ip, false);
	return end(reader, frames);
}
