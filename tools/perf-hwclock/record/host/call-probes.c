// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "call-probes.h"
#include "function-body.h"
#include "symbols/elf-symbols.h"
#include "symbols/symbol-table.h"

/* Each is slow to remove, and costs other callers too, so tail calls are followed only so far. */
#define MAX_PROBES 48

#define CALL_OPCODE 0xe8
#define CALL_LENGTH 5

struct finder {
	struct dso *dso;
	struct map *probes;
	struct function_body body; /* of the function in hand */
	uint64_t start, entry; /* its first instruction, and the probed one */
	struct map
		callees; /* the starts of those that it reaches by tail calls */
	bool has_unseen_exit; /* a tail call to code that is not probed */
};

static int add_probe(struct finder *finder,
		     const struct instruction *instruction, unsigned int step)
{
	unsigned int *steps;

	if (!instruction->can_be_probed) {
		finder->has_unseen_exit = true;
		return 0;
	}
	steps = map_get(finder->probes, instruction->address, unsigned int);
	if (!steps)
		return HWCLOCK_ESYS;
	*steps |= step;
	return 0;
}

/* Until an instruction uses the stack, the next is as good as the first. */
static int add_entry(struct finder *finder)
{
	const struct function_body *body = &finder->body;
	const struct instruction *entry = function_body_at(body, finder->start);

	while (!entry->can_be_probed && entry->kind == INSTRUCTION_PLAIN &&
	       entry + 1 < body->list + body->count)
		entry++;
	if (!entry->can_be_probed)
		return hwclock_fail(
			HWCLOCK_EUNSUPPORTED,
			"the kernel cannot probe the instruction at 0x%" PRIx64
			" of %s",
			entry->address, finder->dso->name);
	finder->entry = entry->address;
	return add_probe(finder, entry, CALL_ENTERS);
}

/* A library calls its own exported functions through the PLT. */
static uint64_t past_stub(const struct dso *dso, uint64_t target)
{
	uint64_t next;
	const struct symbol *stub =
		hwclock_symbol_find(&dso->symbols, target, &next);

	for (size_t i = 0; stub && stub->is_stub && i < dso->symbols.count;
	     i++) {
		const struct symbol *symbol = &dso->symbols.list[i];

		if (!symbol->is_stub && !strcmp(symbol->name, stub->name))
			return symbol->start;
	}
	return target;
}

static int add_jump(struct finder *finder, const struct instruction *jump,
		    bool is_own)
{
	uint64_t target = past_stub(finder->dso, jump->target);

	if (target >= finder->start && target <= finder->entry)
		return add_probe(finder, jump, CALL_LOOPS);
	if (function_body_at(&finder->body, jump->target))
		return 0;
	if (!hwclock_map_get(&finder->callees, &target, sizeof(target), 0))
		return HWCLOCK_ESYS;
	return is_own ? add_probe(finder, jump, CALL_JUMPS_AWAY) : 0;
}

/* Of the function in hand, which @is_own or is one that it jumps to. */
static int add_exit(struct finder *finder,
		    const struct instruction *instruction, bool is_own)
{
	switch (instruction->kind) {
	case INSTRUCTION_RETURN:
		return add_probe(finder, instruction,
				 is_own ? CALL_RETURNS : CALL_TAIL_RETURNS);
	case INSTRUCTION_JUMP:
		return add_jump(finder, instruction, is_own);
	case INSTRUCTION_INDIRECT_JUMP:
		/* With the frame still on the stack, it is a switch. */
		if (hwclock_elf_is_mid_function(finder->dso,
						instruction->address))
			return 0;
		finder->has_unseen_exit = true;
		return is_own ?
			       add_probe(finder, instruction, CALL_JUMPS_AWAY) :
			       0;
	default:
		return 0;
	}
}

static int add_exits(struct finder *finder, bool is_own)
{
	int err = 0;

	for (size_t i = 0; i < finder->body.count && !err; i++)
		err = add_exit(finder, &finder->body.list[i], is_own);
	return err;
}

static int add_callees(struct finder *finder)
{
	const void *callee;

	/* The list grows as we go. */
	map_for_each(&finder->callees, callee) {
		uint64_t start;
		int err;

		memcpy(&start, hwclock_map_key(callee), sizeof(start));
		if (finder->probes->count >= MAX_PROBES ||
		    function_body_read(&finder->body, finder->dso, start)) {
			finder->has_unseen_exit = true;
			continue;
		}
		err = add_exits(finder, false);
		if (err)
			return err;
	}
	return 0;
}

/* Whether the function in hand can get to @address after a throw or a longjmp(). */
static bool is_reached_by_handler(const struct finder *finder, uint64_t address)
{
	bool has_handler = false, is_target = false;

	for (size_t i = 0; i < finder->body.count; i++) {
		const struct instruction *instruction = &finder->body.list[i];
		const struct symbol *callee = NULL;
		uint64_t next;

		if (instruction->kind == INSTRUCTION_JUMP)
			is_target |= instruction->target == address;
		if (instruction->kind == INSTRUCTION_CALL)
			callee = hwclock_symbol_find(&finder->dso->symbols,
						     instruction->target,
						     &next);
		if (callee)
			has_handler |= strstr(callee->name, "setjmp") ||
				       strstr(callee->name, "begin_catch");
	}
	return has_handler && is_target;
}

/* The bytes at @address look like a call of the function. */
static int add_return_site(struct finder *finder, uint64_t address)
{
	const struct function_body *body = &finder->body;
	const struct instruction *next;

	if (function_body_read(&finder->body, finder->dso, address))
		return 0;
	next = function_body_at(body, address + CALL_LENGTH);
	if (!next || is_reached_by_handler(finder, next->address))
		return 0;
	return add_probe(finder, next, CALL_RESUMES_CALLER);
}

/* Where we cannot see a call return, we can still see a direct caller go on. */
static int add_return_sites(struct finder *finder)
{
	const struct segment *text =
		hwclock_segment_at(&finder->dso->segments, finder->start);
	const uint8_t *bytes = finder->dso->bytes + text->offset;
	int err = 0;

	for (uint64_t at = 0; at + CALL_LENGTH <= text->size && !err; at++) {
		uint64_t address = text->address + at;
		int32_t distance;

		memcpy(&distance, bytes + at + 1, sizeof(distance));
		if (bytes[at] == CALL_OPCODE &&
		    address + CALL_LENGTH + distance == finder->start &&
		    finder->probes->count < MAX_PROBES)
			err = add_return_site(finder, address);
	}
	return err;
}

/* A goroutine's stack moves, so the stack cannot show later that a call was left. */
static int add_go_panics(struct finder *finder)
{
	static const char *const names[] = { "runtime.gopanic",
					     "runtime.Goexit" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct symbol *symbol = hwclock_symbol_named(
			finder->dso, names[i], strlen(names[i]));
		int err;

		if (!symbol)
			continue;
		err = function_body_read(&finder->body, finder->dso,
					 symbol->start);
		if (!err)
			err = add_probe(finder, finder->body.list, CALL_PANICS);
		if (err)
			return err;
	}
	return 0;
}

static int find(struct finder *finder)
{
	int err = function_body_read(&finder->body, finder->dso, finder->start);

	if (err)
		return err;
	err = add_entry(finder);
	if (err)
		return err;
	err = add_exits(finder, true);
	if (err)
		return err;
	err = add_callees(finder);
	if (err)
		return err;
	if (finder->dso->is_go)
		return add_go_panics(finder);
	return finder->has_unseen_exit ? add_return_sites(finder) : 0;
}

int find_call_probes(struct dso *dso, uint64_t start, struct map *probes)
{
	struct finder finder = { .dso = dso, .probes = probes, .start = start };
	int err = find(&finder);

	free(finder.body.list);
	hwclock_map_free(&finder.callees);
	return err;
}
