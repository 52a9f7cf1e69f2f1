/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Walks a copy of an x86-64 or i386 stack, by the files' call frame information. */
#ifndef HWCLOCK_SYMBOLS_UNWIND_H
#define HWCLOCK_SYMBOLS_UNWIND_H

#include <string.h>

#include "perfdata/sample.h"
#include "symbols/dso.h"

#define UNWIND_MAX_FRAMES 4096

/* By DWARF's numbers for x86-64, also in a 32-bit process. */
enum {
	UNWIND_BP = 6,
	UNWIND_SP = 7,
	UNWIND_IP = 16,
	UNWIND_REGISTERS
};

struct unwind_state {
	uint64_t registers[UNWIND_REGISTERS];
	uint32_t known; /* a bit for each */
	uint8_t word_size; /* 4 or 8 bytes */
	bool interrupted; /* the IP is of the next instruction to run, and no return address */
	bool outermost; /* the last step found that nothing called this */
	const char *stack; /* a copy, from @stack_start on */
	uint64_t stack_start, stack_size;
};

struct unwind_rule;

/* False unless @sample has the registers and the stack of a process. */
bool hwclock_unwind_start(struct unwind_state *state,
			  const struct hwclock_sample *sample);
/* How to find the caller of the code at @address of @dso, or NULL. It lasts as long as @dso. */
const struct unwind_rule *hwclock_unwind_rule(struct dso *dso,
					      uint64_t address);
/* The same from tables that the caller has read, or NULL. @rules keeps the answers. */
const struct unwind_rule *
hwclock_unwind_cfi_rule(Dwarf_CFI *cfi, struct map *rules, uint64_t address);

/* Some entries of a sample's call chain, which need not be aligned. */
struct call_chain {
	const char *at;
	size_t count;
};

static inline uint64_t call_chain_take(struct call_chain *chain)
{
	uint64_t ip;

	memcpy(&ip, chain->at, sizeof(ip));
	chain->at += sizeof(ip);
	chain->count--;
	return ip;
}

/*
 * Takes a frame, and sets *@rule to the way to its caller, or to NULL for the
 * frame pointer. It gives false to stop.
 */
typedef bool unwind_frame_fn(void *context, uint64_t ip, bool is_return,
			     const struct unwind_rule **rule);

/*
 * Unwind as far as the copy of the stack reaches. @chain has the user's frames
 * by frame pointer, and is left with those beyond; or with none, if it does not
 * have the last frame of the copy.
 */
void hwclock_unwind_stack(struct unwind_state *state, struct call_chain *chain,
			  unwind_frame_fn *add_frame, void *context);

#endif /* HWCLOCK_SYMBOLS_UNWIND_H */
