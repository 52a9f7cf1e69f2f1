// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "pt/blocks.h"
#include "pt/opcode-table.h"

#define FIRST_SLOTS 4096

static size_t nr_slots(const struct block_cache *cache)
{
	return cache->slots ? 1ULL << (64 - cache->slot_shift) : 0;
}

static int grow_slots(struct block_cache *cache)
{
	struct block **old = cache->slots, **slots, *block;
	size_t count = nr_slots(cache), more = count ? 4 * count : FIRST_SLOTS;
	int err = hwclock_calloc(&slots, more, sizeof(void *));

	if (err)
		return err;
	/* A fresh page that is read before it is written would fault twice. */
	explicit_bzero(slots, more * sizeof(void *));
	cache->slots = slots;
	cache->slot_shift = 64 - __builtin_ctzll(more);
	for (size_t i = 0; i < count; i++) {
		while ((block = old[i])) {
			struct block **slot =
				block_slot(cache, block->image, block->start);

			old[i] = block->older;
			block->older = *slot;
			*slot = block;
		}
	}
	free(old);
	return 0;
}

int hwclock_block_view_number(struct block_cache *cache,
			      struct block_view *view)
{
	const uint64_t key[] = { (uintptr_t)view->image.space,
				 view->image.since, view->image.last_since,
				 view->mode, (uintptr_t)view->function };
	uint32_t *number = map_get(&cache->images, key, uint32_t);

	if (!number || (!cache->slots && grow_slots(cache)))
		return HWCLOCK_ESYS;
	view->number = *number = *number ?: cache->images.count;
	return 0;
}

void hwclock_block_cache_clear(struct block_cache *cache)
{
	free(cache->slots);
	cache->slots = NULL;
	cache->nr_blocks = cache->nr_stride_tables = 0;
	hwclock_arena_free(&cache->arena);
	hwclock_map_free(&cache->images);
}

static size_t peek(const struct block_view *view, uint64_t address,
		   uint8_t *bytes, size_t size)
{
	return view->source->read(view->source, &view->image, address, bytes,
				  size, NULL);
}

/* "mov %reg,(%rsp)", less any prefix. */
static bool replaces_return_address(const uint8_t *bytes)
{
	return bytes[0] == 0x89 && (bytes[1] & 0xc7) == 0x04 &&
	       bytes[2] == 0x24;
}

/* A retpoline calls code that replaces the return address, or drops it, and then returns. */
static void look_for_retpoline(const struct block_view *view,
			       struct block *block)
{
	uint8_t bytes[8] = { 0 };
	const uint8_t *at = bytes;

	/* The code that it calls follows a short trap for speculation. */
	if (block->target - block_end(block) > BLOCK_MAX_BYTES)
		return;
	peek(view, block->target, bytes, sizeof(bytes));
	at += view->mode == EXEC_64 && (bytes[0] & 0xf8) == 0x48;
	block->is_jump = replaces_return_address(at) &&
			 (at[3] == 0xc3 || at[3] == 0xe9);
	if (block->is_jump || (!memcmp(at, "\x8d\x64\x24", 3) && at[4] == 0xc3))
		block->kind = BLOCK_RETPOLINE;
}

static void finish_branch(const struct block_view *view, struct block *block,
			  const struct instruction *branch,
			  const uint8_t *bytes)
{
	uint8_t before[3];

	block->kind = branch->kind;
	block->enters_guest = branch->enters_guest;
	block->branch_size = branch->size;
	block->target = block_end(block) + branch->distance;
	if (view->mode != EXEC_64)
		block->target = (uint32_t)block->target;
	if (block->kind == BLOCK_CALL && block->target == block_end(block))
		block->kind = BLOCK_PUSH_IP;
	else if (block->kind == BLOCK_CALL)
		look_for_retpoline(view, block);
	if (block->kind != BLOCK_RETURN || branch->size > 1)
		return;
	if (block->size > sizeof(before))
		block->is_jump = replaces_return_address(bytes + block->size -
							 1 - sizeof(before));
	else if (peek(view, block_end(block) - 1 - sizeof(before), before,
		      sizeof(before)) == sizeof(before))
		block->is_jump = replaces_return_address(before);
}

static void disassemble(const struct block_view *view, struct block *block)
{
	uint8_t bytes[BLOCK_MAX_BYTES + MAX_INSTRUCTION];
	struct instruction instruction;
	struct code_owner owner;
	size_t size = view->source->read(view->source, &view->image,
					 block->start, bytes, sizeof(bytes),
					 &owner);
	size_t most = min_u64(min_u64(owner.size ?: 1, size), BLOCK_MAX_BYTES);

	block->in_filter = owner.in_filter;
	if (owner.is_replaced) {
		block->kind = BLOCK_REPLACED;
		return;
	}
	block->function = owner.function;
	block->callee = owner.callee;
	block->is_entry = owner.is_entry;
	block->kind = size ? BLOCK_BAD_INSTRUCTION : BLOCK_NO_CODE;
	while (block->size < most &&
	       hwclock_instruction_decode(view->mode, bytes + block->size,
					  size - block->size, &instruction)) {
		block->starts |= 1ULL << block->size;
		block->instructions++;
		block->size += instruction.size;
		block->kind = BLOCK_JUMP;
		block->target = block_end(block);
		if (instruction.is_branch) {
			finish_branch(view, block, &instruction, bytes);
			break;
		}
	}
}

struct block *hwclock_block_load(struct block_cache *cache,
				 const struct block_view *view,
				 uint64_t address)
{
	struct block **slot = block_slot(cache, view->number, address),
		     **link = slot, *block;

	while ((block = *link) &&
	       (block->start != address || block->image != view->number))
		link = &block->older;
	if (block) {
		*link = block->older;
	} else {
		block = hwclock_arena_get(&cache->arena, sizeof(*block));
		if (!block)
			return NULL;
		cache->nr_blocks++;
		block->image = view->number;
		block->start = address;
		disassemble(view, block);
	}
	block->older = *slot;
	*slot = block;
	if (2 * cache->nr_blocks > nr_slots(cache) && grow_slots(cache))
		return NULL;
	return block;
}
