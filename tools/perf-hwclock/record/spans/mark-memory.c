// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mark-memory.h"

#define RING_MAGIC 0x314d5748
#define BLOCK_HEADER 8
#define ENTRY_HEADER 2
#define MAX_WORDS 3
/* Of a ring that is read at once. */
#define BATCH (16 * MARK_BLOCK)
/* The program may be writing into the block after its head's. */
#define SAFE_DISTANCE (MARK_RING - 2 * MARK_BLOCK)

struct reading {
	struct mark_memory *memory;
	struct mark_ring *ring;
	mark_visitor *visit;
	void *context;
};

static off_t ring_offset(size_t index)
{
	return index * (off_t)(MARK_BLOCK + MARK_RING);
}

static bool read_head(const struct mark_memory *memory, size_t index,
		      uint32_t *head)
{
	uint32_t words[2];

	if (pread(memory->fd, words, sizeof(words), ring_offset(index)) !=
		    sizeof(words) ||
	    words[0] != RING_MAGIC)
		return false;
	*head = words[1];
	return true;
}

void mark_memory_begin(struct mark_memory *memory)
{
	uint32_t head;

	for (size_t i = 0; i < MARK_MAX_RINGS && read_head(memory, i, &head);
	     i++) {
		if (i == memory->nr_rings) {
			if (hwclock_grow(&memory->rings, &memory->capacity,
					 i + 1, sizeof(*memory->rings)))
				return;
			memory->rings[memory->nr_rings++] = (struct mark_ring){
				.started = memory->seen || !memory->was_there
			};
		}
		memory->rings[i].head = head;
	}
	memory->seen = true;
}

/* A block says how many marks came before it, and so how many we have missed. */
static void begin_block(const struct reading *reading, const uint8_t *bytes)
{
	struct mark_ring *ring = reading->ring;
	struct mark_sample lost = { .version = MARK_SAMPLE_VERSION,
				    .kind = MARK_SAMPLE_LOST };
	uint32_t count;

	memcpy(&count, bytes, sizeof(count));
	memcpy(&ring->own_tid, bytes + sizeof(count), sizeof(ring->own_tid));
	lost.id = (uint32_t)(count - ring->count);
	if (lost.id && ring->started)
		reading->visit(reading->context, reading->memory, ring, &lost);
	ring->count = count;
	ring->started = true;
}

/* Gives the entry's size, or 0 if there is none in the @size bytes. */
static size_t take_entry(const struct reading *reading, const uint8_t *bytes,
			 size_t size)
{
	size_t nr_words = size >= ENTRY_HEADER ? bytes[0] : 0;
	size_t name_at = ENTRY_HEADER + nr_words * sizeof(uint64_t);
	uint64_t words[MAX_WORDS] = {};
	union {
		struct mark_sample mark;
		char room[sizeof(struct mark_sample) + MARK_NAME_MAX];
	} copy;

	if (!nr_words || nr_words > MAX_WORDS || name_at + bytes[1] > size)
		return 0;
	memcpy(words, bytes + ENTRY_HEADER, name_at - ENTRY_HEADER);
	copy.mark = (struct mark_sample){
		.version = MARK_SAMPLE_VERSION,
		.kind = nr_words > 1 ? MARK_SAMPLE_SPAN : MARK_SAMPLE_INSTANT,
		.name_size = bytes[1],
		.tsc = words[0],
		.end = max_u64(words[0], words[1]),
		.id = words[2],
	};
	memcpy(copy.mark.name, bytes + name_at, bytes[1]);
	reading->ring->count++;
	reading->visit(reading->context, reading->memory, reading->ring,
		       &copy.mark);
	return name_at + bytes[1];
}

/* @bytes are those from the ring's tail on. */
static void take_batch(const struct reading *reading, const uint8_t *bytes,
		       size_t size)
{
	struct mark_ring *ring = reading->ring;

	while (size) {
		size_t left = min_u64(size,
				      MARK_BLOCK - ring->tail % MARK_BLOCK),
		       taken;

		if (ring->tail % MARK_BLOCK) {
			taken = take_entry(reading, bytes, left) ?: left;
		} else {
			taken = min_u64(left, BLOCK_HEADER);
			if (taken == BLOCK_HEADER)
				begin_block(reading, bytes);
		}
		ring->tail += taken;
		bytes += taken;
		size -= taken;
	}
}

static void read_ring(const struct reading *reading, size_t index)
{
	struct mark_ring *ring = reading->ring;
	static uint8_t bytes[BATCH];
	uint32_t now = ring->head;

	/* However the head moves, a pass reads a ring at most once. */
	for (size_t i = 0; i <= MARK_RING / BATCH && ring->tail != ring->head;
	     i++) {
		uint32_t size;

		if (now - ring->tail > SAFE_DISTANCE) {
			/* Leave some room, or it would overtake us again at once. */
			ring->tail = (now - MARK_RING * 3 / 4) & -MARK_BLOCK;
			if (ring->head - ring->tail > MARK_RING)
				return;
		}
		size = min_u64(ring->head - ring->tail,
			       BATCH - ring->tail % BATCH);
		if (pread(reading->memory->fd, bytes, size,
			  ring_offset(index) + MARK_BLOCK +
				  ring->tail % MARK_RING) != size ||
		    !read_head(reading->memory, index, &now))
			return;
		if (now - ring->tail <= SAFE_DISTANCE)
			take_batch(reading, bytes, size);
	}
}

void mark_memory_read(struct mark_memory *memory, mark_visitor *visit,
		      void *context)
{
	for (size_t i = 0; i < memory->nr_rings; i++)
		read_ring(&(struct reading){ memory, &memory->rings[i], visit,
					     context },
			  i);
}

void mark_memory_close(struct mark_memory *memory)
{
	close(memory->fd);
	free(memory->rings);
}
