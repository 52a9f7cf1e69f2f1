/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the rings that perf-hwclock-marks.h writes. Their program may change any byte
 * at any time, so all is copied out before it is checked.
 */
#ifndef HWCLOCK_RECORD_MARK_MEMORY_H
#define HWCLOCK_RECORD_MARK_MEMORY_H

#include "open-spans.h"

#define MARK_MEMORY_NAME "/memfd:perf-hwclock-marks (deleted)"
#define MARK_BLOCK 4096U
#define MARK_RING_MAX (4U << 20)
#define MARK_MAX_RINGS 4096
#define MARK_MEMORY_MAX \
	(MARK_MAX_RINGS * (uint64_t)(MARK_BLOCK + MARK_RING_MAX))

struct mark_ring {
	const uint8_t *header; /* a held page */
	bool has_size; /* the first version's rings are all of the largest */
	uint32_t head, size; /* when the pass began */
	uint32_t tail;
	uint32_t count; /* of the marks before @tail */
	uint32_t own_tid; /* of the block at @tail, as the program knows it */
	bool started;
	bool skipped; /* it has overwritten entries since the last block */
	/* For the caller: where the last mark that it took came from. */
	struct mark_origin origin;
};

struct mark_memory {
	int pid;
	bool was_there; /* before the recording, so what it overwrote until then is no loss */
	bool seen;
	bool has_ended; /* its process, before the last look at the heads */
	bool incomplete; /* some of it could not be mapped */
	bool counted; /* for the caller: it has noted that */
	struct mark_ring *rings;
	size_t nr_rings, capacity;
	const uint8_t *next_header; /* where a new ring would be, or NULL */
	uint64_t left; /* bytes of the file from there on */
};

/* Fill in the zeroed @memory for the file @fd, of @size bytes. @fd is not kept. */
void mark_memory_open(struct mark_memory *memory, int fd, uint64_t size);
void mark_memory_close(struct mark_memory *memory);

/* Fix the end of this pass. */
void mark_memory_begin(struct mark_memory *memory);

typedef void mark_visitor(void *context, struct mark_memory *memory,
			  struct mark_ring *ring,
			  const struct mark_sample *mark);
/*
 * Visit the marks and starts up to there, and the losses among them. A loss of 0 marks
 * is a gap that does not count, as from before the recording.
 */
void mark_memory_read(struct mark_memory *memory, mark_visitor *visit,
		      void *context);

#endif /* HWCLOCK_RECORD_MARK_MEMORY_H */
