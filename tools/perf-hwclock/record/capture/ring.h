/* SPDX-License-Identifier: GPL-2.0 */
/* One of the kernel's ring buffers, and the AUX area behind it. */
#ifndef HWCLOCK_RECORD_RING_H
#define HWCLOCK_RECORD_RING_H

#include "pass.h"

/* How much of a snapshot is kept, to tell whether the trace has lapped it. */
#define RING_WITNESS 4096

struct ring {
	int fd;
	bool owns_fd; /* its counter has been replaced */
	int cpu, tid; /* -1 for any */
	struct perf_event_mmap_page *page;
	const char *data;
	size_t size;
	uint64_t released, tail, head; /* given back, read, and written */
	uint64_t lost; /* as LOST records have said */
	uint64_t full_at; /* where its head was when it last had no room, or 0 */
	uint64_t pass_start; /* where this pass began to read */
	bool has_lost; /* this pass has read a LOST record */

	const char *aux; /* NULL without an AUX area */
	size_t aux_size;
	uint64_t aux_position; /* bytes traced, as far as we have seen */
	uint64_t aux_earlier; /* what @aux_position was before it last moved */
	bool stalled; /* the kernel says that it had no room for the trace */
	uint64_t truncated_at, restarted_at; /* the last gap of each kind */
	int restarts; /* passes that must still enable the trace again */
	char *witness;
};

/* Some of a ring, in two parts where it wraps. */
struct span {
	const char *part[2];
	size_t size[2];
	uint64_t offset; /* in the whole stream */
};

int ring_map(struct ring *ring, int fd, size_t size);
/* With @overwrite the kernel never waits for us, and we take snapshots. */
int ring_map_aux(struct ring *ring, size_t size, bool overwrite);
void ring_unmap(struct ring *ring);

/* Fix the end of this pass, in @ring->head. */
void ring_begin(struct ring *ring);
/* The time of the record at @ring->tail. False at the end. */
bool ring_peek(const struct ring *ring, uint64_t *time);
/* Take that record. One that wraps is put together in @copy, of 64 KiB. */
const struct perf_event_header *ring_next(struct ring *ring, void *copy);
/* Let the kernel overwrite what has been taken. */
void ring_release(struct ring *ring);
/*
 * Whether records may have been lost right after the one that was last taken. The
 * kernel says so only when the loss is over; *@until is that time, or else 0.
 */
bool ring_gap_follows(const struct ring *ring, uint64_t *until);

/* Whether records may have been lost since the last pass, up to this moment. */
bool ring_may_have_overflowed(const struct ring *ring);

/* The new part of the trace, and then giving it back. */
struct span ring_aux_begin(struct ring *ring);
void ring_aux_end(struct ring *ring);

/* The driver stops at the end of a whole @region, so up to that much early. */
bool ring_aux_may_be_full(const struct ring *ring, size_t region);

/* The last @most bytes of a stopped trace; empty when nothing is new. */
struct span ring_aux_snapshot(struct ring *ring, size_t most);

static inline size_t span_size(const struct span *span)
{
	return span->size[0] + span->size[1];
}

void span_append(const struct span *span, struct hwclock_bytes *bytes);

#endif /* HWCLOCK_RECORD_RING_H */
