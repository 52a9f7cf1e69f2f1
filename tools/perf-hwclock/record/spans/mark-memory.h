/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the rings that perf-hwclock-marks.h writes. Their program may change any byte
 * at any time, so all is copied out with pread() before it is checked.
 */
#ifndef HWCLOCK_RECORD_MARK_MEMORY_H
#define HWCLOCK_RECORD_MARK_MEMORY_H

#include <sys/types.h>

#include "marks/sample.h"

#define MARK_MEMORY_NAME "/memfd:perf-hwclock-marks (deleted)"
#define MARK_BLOCK 4096U
#define MARK_RING (4U << 20)
#define MARK_MAX_RINGS 4096
#define MARK_MEMORY_SIZE (MARK_MAX_RINGS * (uint64_t)(MARK_BLOCK + MARK_RING))

struct mark_ring {
	uint32_t head, tail;
	uint32_t count; /* of the marks before @tail */
	uint32_t own_tid; /* of the block at @tail, as the program knows it */
	bool started;
	/* For the caller: the last @own_tid that it translated, and the result. */
	uint32_t known_tid;
	int32_t tid;
};

struct mark_memory {
	int fd, pid;
	bool was_there; /* before the recording, so what it overwrote until then is no loss */
	bool seen;
	bool has_ended; /* its process, before the last look at the heads */
	struct mark_ring *rings;
	size_t nr_rings, capacity;
};

/* Fix the end of this pass. */
void mark_memory_begin(struct mark_memory *memory);

typedef void mark_visitor(void *context, struct mark_memory *memory,
			  struct mark_ring *ring,
			  const struct mark_sample *mark);
/* Visit the marks up to there, and the losses among them. */
void mark_memory_read(struct mark_memory *memory, mark_visitor *visit,
		      void *context);

void mark_memory_close(struct mark_memory *memory);

#endif /* HWCLOCK_RECORD_MARK_MEMORY_H */
