// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "foreign-memory.h"
#include "mark-memory.h"

#define RING_MAGIC_1 0x314d5748
#define RING_MAGIC_2 0x324d5748
#define RING_MIN (4 * MARK_BLOCK)
#define BLOCK_HEADER 8
#define ENTRY_HEADER 2

/* The words of a ring's header. */
enum {
	RING_MAGIC,
	RING_HEAD,
	RING_SIZE,
	RING_ROOM
};

/* The high half of an entry's first byte. Entries of other kinds are skipped. */
enum {
	ENTRY_MARK,
	ENTRY_START
};

struct reading {
	struct mark_memory *memory;
	struct mark_ring *ring;
	mark_visitor *visit;
	void *context;
};

/* 0 if it cannot be read. */
static uint32_t header_word(const uint8_t *header, size_t index)
{
	uint32_t word;

	if (!foreign_copy(&word, header + index * sizeof(word), sizeof(word)))
		return 0;
	return word;
}

static bool is_ring_size(uint32_t size)
{
	return size >= RING_MIN && size <= MARK_RING_MAX &&
	       !(size & (size - 1));
}

/* A ring settles on a smaller size before its head gets there, so read the head first. */
static void read_head(const struct mark_ring *ring, uint32_t *head,
		      uint32_t *size)
{
	*head = header_word(ring->header, RING_HEAD);
	*size = ring->has_size ? header_word(ring->header, RING_SIZE) :
				 MARK_RING_MAX;
}

/* False if the program has made no further ring. */
static bool add_ring(struct mark_memory *memory)
{
	const uint8_t *header = memory->next_header;
	uint32_t magic = header_word(header, RING_MAGIC), room = 0;

	if (magic == RING_MAGIC_1)
		room = MARK_RING_MAX;
	else if (magic == RING_MAGIC_2)
		room = header_word(header, RING_ROOM);
	if (!is_ring_size(room) || MARK_BLOCK + room > memory->left ||
	    hwclock_grow(&memory->rings, &memory->capacity,
			 memory->nr_rings + 1, sizeof(*memory->rings)))
		return false;
	memory->rings[memory->nr_rings++] = (struct mark_ring){
		.header = header,
		.has_size = magic != RING_MAGIC_1,
		.started = memory->seen || !memory->was_there,
	};

	memory->left -= MARK_BLOCK + room;
	memory->next_header = NULL;
	if (memory->left >= MARK_BLOCK + RING_MIN &&
	    memory->nr_rings < MARK_MAX_RINGS) {
		memory->next_header =
			foreign_hold_later(header, MARK_BLOCK + room);
		memory->incomplete |= !memory->next_header;
	}
	return true;
}

void mark_memory_open(struct mark_memory *memory, int fd, uint64_t size)
{
	memory->left = size;
	memory->next_header = foreign_hold_first(fd);
	memory->incomplete = !memory->next_header;
}

void mark_memory_close(struct mark_memory *memory)
{
	for (size_t i = 0; i < memory->nr_rings; i++)
		foreign_release(memory->rings[i].header);
	foreign_release(memory->next_header);
	free(memory->rings);
}

void mark_memory_begin(struct mark_memory *memory)
{
	while (memory->next_header && add_ring(memory))
		;
	for (size_t i = 0; i < memory->nr_rings; i++) {
		struct mark_ring *ring = &memory->rings[i];

		read_head(ring, &ring->head, &ring->size);
	}
	memory->seen = true;
}

/*
 * A block says how many marks came before it, and so how many we have missed.
 * False if the program has never written it.
 */
static bool begin_block(const struct reading *reading, const uint8_t *bytes)
{
	struct mark_ring *ring = reading->ring;
	struct mark_sample lost = { .version = MARK_SAMPLE_VERSION,
				    .kind = MARK_SAMPLE_LOST };
	uint32_t count;

	memcpy(&count, bytes, sizeof(count));
	memcpy(&ring->own_tid, bytes + sizeof(count), sizeof(ring->own_tid));
	if (!ring->own_tid)
		return false;
	if (ring->started)
		lost.id = (uint32_t)(count - ring->count);
	if (lost.id || ring->skipped)
		reading->visit(reading->context, reading->memory, ring, &lost);
	ring->count = count;
	ring->started = true;
	ring->skipped = false;
	return true;
}

static void take_entry(const struct reading *reading, const uint8_t *bytes)
{
	size_t kind = bytes[0] >> 4, nr_words = bytes[0] & 15;
	const uint8_t *name =
		bytes + ENTRY_HEADER + nr_words * sizeof(uint64_t);
	uint64_t words[3] = {};
	union mark_buffer copy;

	if (kind != ENTRY_MARK && kind != ENTRY_START)
		return;
	memcpy(words, bytes + ENTRY_HEADER,
	       min_u64(nr_words, ARRAY_SIZE(words)) * sizeof(*words));
	copy.mark = (struct mark_sample){
		.version = MARK_SAMPLE_VERSION,
		.name_size = bytes[1],
		.tsc = words[0],
		.end = words[0],
	};
	memcpy(copy.mark.name, name, bytes[1]);
	if (kind == ENTRY_START) {
		copy.mark.kind = MARK_START;
		copy.mark.id = words[1];
	} else {
		copy.mark.kind = nr_words > 1 ? MARK_SAMPLE_SPAN :
						MARK_SAMPLE_INSTANT;
		copy.mark.end = max_u64(words[0], words[1]);
		copy.mark.id = words[2];
		reading->ring->count++;
	}
	reading->visit(reading->context, reading->memory, reading->ring,
		       &copy.mark);
}

/* @bytes are those from the ring's tail on, and all of one block. */
static bool take_block(const struct reading *reading, const uint8_t *bytes,
		       size_t size)
{
	size_t at = 0;

	if (reading->ring->tail % MARK_BLOCK == 0) {
		if (size < BLOCK_HEADER || !begin_block(reading, bytes))
			return false;
		at = BLOCK_HEADER;
	}
	while (at + ENTRY_HEADER <= size && bytes[at]) {
		size_t end = at + ENTRY_HEADER +
			     (bytes[at] & 15) * sizeof(uint64_t) +
			     bytes[at + 1];

		if (end > size)
			break;
		take_entry(reading, bytes + at);
		at = end;
	}
	return true;
}

/* The program may be writing into the block after its head's. */
static bool is_overtaken(const struct mark_ring *ring, uint32_t head,
			 uint32_t size)
{
	return head - ring->tail > size - 2 * MARK_BLOCK;
}

/* Leave the program some room, or it would overtake us again at once. */
static void skip_ahead(struct mark_ring *ring, uint32_t head, uint32_t size)
{
	uint32_t room = max_u64(size / 4, 3 * MARK_BLOCK);

	ring->tail = (head - size + room) & -MARK_BLOCK;
	ring->skipped = true;
}

static void read_blocks(const struct reading *reading, const uint8_t *blocks)
{
	struct mark_ring *ring = reading->ring;
	uint32_t head = ring->head, size = ring->size;
	uint8_t bytes[MARK_BLOCK];

	/* However the head moves, a pass reads a ring at most once. */
	for (size_t i = 0;
	     i < ring->size / MARK_BLOCK && ring->tail != ring->head; i++) {
		uint32_t part;

		if (is_overtaken(ring, head, size))
			skip_ahead(ring, head, size);
		/* The rest is for the next pass. */
		if (ring->head - ring->tail - 1 >= size)
			return;
		part = min_u64(ring->head - ring->tail,
			       MARK_BLOCK - ring->tail % MARK_BLOCK);
		if (!foreign_copy(bytes, blocks + ring->tail % ring->size,
				  part))
			return;
		read_head(ring, &head, &size);
		if (!is_ring_size(size))
			return;
		if (is_overtaken(ring, head, size))
			continue;
		if (take_block(reading, bytes, part))
			ring->tail += part;
		else
			ring->tail = ring->head;
	}
}

void mark_memory_read(struct mark_memory *memory, mark_visitor *visit,
		      void *context)
{
	for (size_t i = 0; i < memory->nr_rings; i++) {
		struct mark_ring *ring = &memory->rings[i];
		struct reading reading = { memory, ring, visit, context };
		const uint8_t *whole;

		if (ring->tail == ring->head || !is_ring_size(ring->size))
			continue;
		whole = foreign_map(ring->header, MARK_BLOCK + ring->size);
		if (!whole) {
			memory->incomplete = true;
			continue;
		}
		read_blocks(&reading, whole + MARK_BLOCK);
		foreign_unmap(whole, MARK_BLOCK + ring->size);
	}
}
