/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The traced code as basic blocks. Each is disassembled once, and linked to the blocks
 * that follow it when those first run. A cache belongs to one thread.
 */
#ifndef HWCLOCK_PT_BLOCKS_H
#define HWCLOCK_PT_BLOCKS_H

#include "base/arena.h"
#include "base/history.h"
#include "base/map.h"
#include "pt/instruction.h"

/* The code of the kernel or of one process, during a stretch of time. */
struct code_image {
	/* These identify it. The two times are those of the last change before each end. */
	const void *space;
	uint64_t since, last_since;

	uint64_t time, last_time; /* its ends, at which to read it */
	/* In ticks. */
	uint64_t until; /* when to ask for the image again */
	uint64_t space_until; /* the first change after its start, or another thread's turn */
	uint64_t next_change; /* the first change after its end */
};

/* Functions are the caller's, and only compared here. */
struct code_owner {
	const void *function;
	const void *callee; /* the function that a call to this address enters */
	uint64_t size; /* of the function, from this address on */
	bool is_entry;
	bool in_filter; /* an address filter is known to trace it */
	bool is_replaced; /* by other code, between the image's ends */
};

/* Any thread calls these, and gets the same answer to the same question. */
struct code_source {
	/* @ticks includes its end. */
	void (*find_image)(const struct code_source *source, bool kernel,
			   struct period ticks, struct code_image *image);
	/* Gives how many bytes there are, up to @size. @owner may be NULL. */
	size_t (*read)(const struct code_source *source,
		       const struct code_image *image, uint64_t address,
		       uint8_t *bytes, size_t size, struct code_owner *owner);
};

#define BLOCK_MAX_BYTES 64

/* Where up to so many TNT bits lead from a hot block, as far as that stays in its function. */
#define STRIDE_BITS 6
#define MAX_STRIDE_TABLES 4096

struct stride {
	struct block *to; /* NULL until it has been walked */
	uint32_t instructions;
	uint8_t bits;
	uint8_t kind; /* of that block, which may not be in the CPU's cache */
};

/* What every run of it needs comes first. */
struct block {
	struct stride *strides; /* by the bits, or NULL */
	uint8_t heat;
	uint8_t instructions;
	uint8_t kind;
	uint8_t size, branch_size;
	bool is_entry;
	bool is_jump; /* a return, or a retpoline, that stands for an indirect jump */
	bool in_filter : 1, enters_guest : 1;
	uint32_t image;
	uint64_t start;
	const void *function, *callee;
	/* By whether its branch is taken, or NULL. A call's first is where it last returned to. */
	struct block *next[2];
	uint64_t target;
	uint64_t starts; /* a bit for each byte at which an instruction starts */
	struct block *older; /* in its slot */
};

static inline uint64_t block_end(const struct block *block)
{
	return block->start + block->size;
}

/* Whether @block starts at @ip, or has an instruction there. */
static inline bool block_has(const struct block *block, uint64_t ip)
{
	uint64_t offset = ip - block->start;

	return !offset ||
	       (offset < BLOCK_MAX_BYTES && block->starts >> offset & 1);
}

/* Start with zeros. Blocks are too many and too hot for a struct map. */
struct block_cache {
	struct map images;
	struct arena arena;
	size_t nr_blocks, nr_stride_tables;
	/* Each is a list, from the last that was used. They come with the first view. */
	struct block **slots;
	unsigned int slot_shift; /* from a hash to a slot */
};

/* An image in one mode. */
struct block_view {
	const struct code_source *source;
	struct code_image image;
	enum exec_mode mode;
	const void *
		function; /* if set, only its blocks are used, so none links to others */
	uint32_t number;
};

/* Give @view its number. */
int hwclock_block_view_number(struct block_cache *cache,
			      struct block_view *view);
/* NULL after hwclock_fail(). */
struct block *hwclock_block_load(struct block_cache *cache,
				 const struct block_view *view,
				 uint64_t address);
/* Also to make room. The cache stays usable, but views need new numbers. */
void hwclock_block_cache_clear(struct block_cache *cache);

static inline struct block **block_slot(struct block_cache *cache,
					uint32_t image, uint64_t address)
{
	return &cache->slots[(address + image) * 0x9e3779b97f4a7c15 >>
			     cache->slot_shift];
}

/* NULL unless it is the first in its slot. */
static inline struct block *recent_block(struct block_cache *cache,
					 uint32_t image, uint64_t address)
{
	struct block *block = *block_slot(cache, image, address);

	return likely(block && block->start == address &&
		      block->image == image) ?
		       block :
		       NULL;
}

static inline struct block *block_at(struct block_cache *cache,
				     const struct block_view *view,
				     uint64_t address)
{
	return recent_block(cache, view->number, address) ?:
		       hwclock_block_load(cache, view, address);
}

#endif /* HWCLOCK_PT_BLOCKS_H */
