// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel writes data and then, after a barrier, the head; it reads the
 * tail before it reuses the space. So we load a head with acquire and store a
 * tail with release.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ring.h"
#include "base/sysfs.h"

/* A sample of a probe or of a socket, with the LOST record that may go before it. */
#define SMALL_RECORD_MAX 512

/* With its sample ID, and the LOST record that may have to go before it. */
#define AUX_RECORD_MAX 128

static int map_failure(size_t size)
{
	if (errno == EPERM)
		return hwclock_fail(
			HWCLOCK_ESYS,
			"cannot lock another %zu KiB for a buffer; use a smaller -m, or raise kernel.perf_event_mlock_kb (now %ld for each CPU) or 'ulimit -l'",
			size >> 10, hwclock_sysctl("perf_event_mlock_kb", 0));
	return hwclock_fail_errno("cannot map a buffer of %zu KiB%s",
				  size >> 10,
				  errno == ENOMEM ? " (use a smaller -m)" : "");
}

int ring_map(struct ring *ring, int fd, size_t size)
{
	char *map = mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE,
			 MAP_SHARED, fd, 0);

	if (map == MAP_FAILED)
		return map_failure(size);
	ring->fd = fd;
	ring->page = (void *)map;
	ring->data = map + getpagesize();
	ring->size = size;
	return 0;
}

int ring_map_aux(struct ring *ring, size_t size, bool overwrite)
{
	char *map;

	if (overwrite) {
		ring->witness = calloc(1, RING_WITNESS);
		if (!ring->witness)
			return hwclock_fail_errno("cannot prepare a snapshot");
	}
	ring->page->aux_offset = getpagesize() + ring->size;
	ring->page->aux_size = size;
	map = mmap(NULL, size, overwrite ? PROT_READ : PROT_READ | PROT_WRITE,
		   MAP_SHARED, ring->fd, ring->page->aux_offset);
	if (map == MAP_FAILED)
		return map_failure(size);
	ring->aux = map;
	ring->aux_size = size;
	ring->truncated_at = ring->restarted_at = UINT64_MAX;
	return 0;
}

void ring_unmap(struct ring *ring)
{
	if (ring->aux)
		munmap((void *)ring->aux, ring->aux_size);
	if (ring->page)
		munmap(ring->page, getpagesize() + ring->size);
	if (ring->owns_fd)
		close(ring->fd);
	free(ring->witness);
}

static struct span span_of(const char *base, size_t capacity, uint64_t from,
			   size_t size)
{
	size_t start = from & (capacity - 1);
	size_t first = size < capacity - start ? size : capacity - start;

	return (struct span){
		.part = { base + start, base },
		.size = { first, size - first },
		.offset = from,
	};
}

static void span_copy(const struct span *span, char *to)
{
	memcpy(to, span->part[0], span->size[0]);
	memcpy(to + span->size[0], span->part[1], span->size[1]);
}

void span_append(const struct span *span, struct hwclock_bytes *bytes)
{
	hwclock_bytes_add(bytes, span->part[0], span->size[0]);
	hwclock_bytes_add(bytes, span->part[1], span->size[1]);
}

static uint64_t data_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

static void note_if_full(struct ring *ring, uint64_t head)
{
	if (head - ring->released + SMALL_RECORD_MAX > ring->size)
		ring->full_at = head;
}

void ring_begin(struct ring *ring)
{
	ring->head = data_head(ring);
	note_if_full(ring, ring->head);
	ring->pass_start = ring->tail;
	ring->has_lost = false;
}

/*
 * The LOST record that says so comes only ahead of a later one. And we may have
 * been held up since the pass began, so the head is read again.
 */
bool ring_may_have_overflowed(const struct ring *ring)
{
	return ring->has_lost ||
	       data_head(ring) - ring->pass_start + AUX_RECORD_MAX > ring->size;
}

/* Records are aligned, so no word of one wraps. */
static const void *word_at(const struct ring *ring, uint64_t position)
{
	return ring->data + (position & (ring->size - 1));
}

static uint64_t time_at_tail(const struct ring *ring)
{
	const struct perf_event_header *header = word_at(ring, ring->tail);
	size_t offset;

	if (header->type == PERF_RECORD_SAMPLE)
		offset = offsetof(struct sample_start, time);
	else
		offset = header->size - sizeof(struct sample_id) +
			 offsetof(struct sample_id, time);
	return *(const uint64_t *)word_at(ring, ring->tail + offset);
}

bool ring_peek(const struct ring *ring, uint64_t *time)
{
	const struct perf_event_header *header = word_at(ring, ring->tail);

	if (ring->tail >= ring->head || header->size < sizeof(*header))
		return false;
	*time = time_at_tail(ring);
	return true;
}

const struct perf_event_header *ring_next(struct ring *ring, void *copy)
{
	const struct perf_event_header *header = word_at(ring, ring->tail);
	struct span span =
		span_of(ring->data, ring->size, ring->tail, header->size);

	ring->tail += header->size;
	if (!span.size[1])
		return header;
	span_copy(&span, copy);
	return copy;
}

void ring_release(struct ring *ring)
{
	__atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_SEQ_CST);
	note_if_full(ring, data_head(ring));
	ring->released = ring->tail;
}

bool ring_gap_follows(const struct ring *ring, uint64_t *until)
{
	const struct perf_event_header *next = word_at(ring, ring->tail);

	*until = 0;
	if (ring->tail >= ring->head && ring->tail == data_head(ring))
		return ring->full_at == ring->tail;
	if (next->type != PERF_RECORD_LOST)
		return false;
	*until = time_at_tail(ring);
	return true;
}

static uint64_t aux_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->aux_head, __ATOMIC_ACQUIRE);
}

struct span ring_aux_begin(struct ring *ring)
{
	uint64_t from = ring->aux_position;

	ring->aux_position = aux_head(ring);
	if (ring->aux_position != from)
		ring->aux_earlier = from;
	if (ring->aux_position - from > ring->aux_size)
		from = ring->aux_position - ring->aux_size;
	return span_of(ring->aux, ring->aux_size, from,
		       ring->aux_position - from);
}

/*
 * Only whole pages are given back. With less than a page of room that ends in
 * mid-page, the intel_pt driver puts its stop mark a whole lap too far, and the
 * trace overwrites what we have not read, with no record to say so.
 */
void ring_aux_end(struct ring *ring)
{
	__atomic_store_n(&ring->page->aux_tail,
			 ring->aux_position & -(uint64_t)getpagesize(),
			 __ATOMIC_RELEASE);
}

/* The driver may have chosen where to stop before we last made room. */
bool ring_aux_may_be_full(const struct ring *ring, size_t region)
{
	size_t page = getpagesize();

	return aux_head(ring) - ring->aux_earlier >=
	       ring->aux_size - (region > page ? region : page) - page;
}

/*
 * In overwrite mode intel_pt's head is only an offset into the buffer. The
 * trace has gone right round if bytes have changed that @advance does not
 * reach. The buffer starts as zeros, and so does the witness.
 */
static bool lapped(const struct ring *ring, size_t advance)
{
	size_t spared = ring->aux_size - advance;
	size_t size = spared < RING_WITNESS ? spared : RING_WITNESS;
	struct span span = span_of(ring->aux, ring->aux_size,
				   ring->aux_position - size, size);
	char now[RING_WITNESS];

	span_copy(&span, now);
	return memcmp(now, ring->witness + RING_WITNESS - size, size);
}

struct span ring_aux_snapshot(struct ring *ring, size_t most)
{
	size_t advance = (aux_head(ring) - ring->aux_position) &
			 (ring->aux_size - 1);
	struct span span;

	if (lapped(ring, advance))
		advance += ring->aux_size;
	ring->aux_position += advance;
	span = span_of(ring->aux, ring->aux_size,
		       ring->aux_position - RING_WITNESS, RING_WITNESS);
	span_copy(&span, ring->witness);

	/* Old bytes come again, so that a decoder has a PSB to start from. */
	if (most > ring->aux_position)
		most = ring->aux_position;
	if (!advance)
		most = 0;
	return span_of(ring->aux, ring->aux_size, ring->aux_position - most,
		       most);
}
