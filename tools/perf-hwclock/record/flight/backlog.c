// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/mman.h>

#include "backlog.h"

#define LEAST_CHUNK_BYTES (1 << 20)
/* The spare chunks are beyond the limit, so each is a small part of it. */
#define CHUNKS_PER_BACKLOG 16

/*
 * Passes lie one behind another in mappings of their own. In the heap, among
 * the small things that outlive them, they would leave holes as large as the
 * backlog whenever their size changed.
 */
struct chunk {
	size_t size, used;
};

static size_t usual_chunk_bytes(const struct backlog *backlog)
{
	return backlog->limit / CHUNKS_PER_BACKLOG;
}

/* Faulting in new pages took a third of the recorder's time, so a few chunks are used again. */
static struct chunk *new_chunk(struct backlog *backlog, size_t bytes)
{
	struct chunk *chunk;

	if (bytes <= usual_chunk_bytes(backlog) && backlog->nr_spare) {
		chunk = backlog->spare[--backlog->nr_spare];
		chunk->used = sizeof(*chunk);
		return chunk;
	}
	bytes = max_u64(bytes,
			max_u64(usual_chunk_bytes(backlog), LEAST_CHUNK_BYTES));
	chunk = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (chunk == MAP_FAILED)
		return NULL;
	*chunk = (struct chunk){ bytes, sizeof(*chunk) };
	return chunk;
}

static void free_chunk(struct backlog *backlog, struct chunk *chunk)
{
	if (backlog->nr_spare < ARRAY_SIZE(backlog->spare) &&
	    chunk->size == usual_chunk_bytes(backlog))
		backlog->spare[backlog->nr_spare++] = chunk;
	else
		munmap(chunk, chunk->size);
}

/* Room for a round with @size bytes of records, or NULL. */
static struct round *new_round(struct backlog *backlog, size_t size)
{
	struct chunk *chunk = backlog->newest ? backlog->newest->chunk : NULL;
	struct round *round;

	size += sizeof(*round);
	if (!chunk || size > chunk->size - chunk->used)
		chunk = new_chunk(backlog, sizeof(*chunk) + size);
	if (!chunk)
		return NULL;
	round = (struct round *)((char *)chunk + chunk->used);
	*round = (struct round){ .chunk = chunk };
	chunk->used += size;
	return round;
}

static void free_oldest(struct backlog *backlog)
{
	const struct round *round = backlog->oldest;
	struct chunk *chunk = round->chunk;

	backlog->oldest = round->next;
	backlog->bytes -= sizeof(*round) + round->pass.records.size;
	if (!round->next || round->next->chunk != chunk)
		free_chunk(backlog, chunk);
}

int backlog_add(struct backlog *backlog, const struct pass *pass)
{
	size_t size = pass->records.size;
	struct round *round = backlog->newest;

	/* Passes with nothing in them only make the last one longer. */
	if (!size && round && !round->wanted && !round->pass.records.size) {
		round->pass.end = pass->end;
		return 0;
	}
	round = new_round(backlog, size);
	if (!round)
		return hwclock_fail_errno("cannot keep the backlog");
	round->pass = *pass;
	round->pass.records =
		(struct hwclock_bytes){ .data = (char *)(round + 1),
					.size = size };
	if (size)
		memcpy(round + 1, pass->records.data, size);
	if (backlog->newest)
		backlog->newest->next = round;
	else
		backlog->oldest = round;
	backlog->newest = round;
	backlog->bytes += sizeof(*round) + size;
	return 0;
}

uint64_t backlog_excess_until(const struct backlog *backlog)
{
	size_t bytes = backlog->bytes;
	uint64_t until = 0;

	for (const struct round *round = backlog->oldest;
	     bytes > backlog->limit && round != backlog->newest;
	     round = round->next) {
		bytes -= sizeof(*round) + round->pass.records.size;
		until = round->pass.end;
	}
	return until;
}

int backlog_drop_oldest(struct backlog *backlog)
{
	int err = context_advance(&backlog->context, &backlog->oldest->pass);

	free_oldest(backlog);
	return err;
}

void backlog_free(struct backlog *backlog)
{
	while (backlog->oldest)
		free_oldest(backlog);
	while (backlog->nr_spare)
		munmap(backlog->spare[--backlog->nr_spare],
		       usual_chunk_bytes(backlog));
	context_free(&backlog->context);
}

const char *first_psb(const struct perfdata_auxtrace *record)
{
	static const char psb[16] =
		"\2\202\2\202\2\202\2\202\2\202\2\202\2\202\2\202";

	return memmem(record + 1, record->size, psb, sizeof(psb));
}

/* The start of the last pass before @from with a PSB, if the trace goes on. */
static uint64_t reach_back(const struct backlog *backlog, size_t trace,
			   uint64_t from)
{
	uint64_t last_psb = backlog->oldest->pass.start;

	for (const struct round *round = backlog->oldest; round;
	     round = round->next) {
		for_each_record(record, &round->pass.records) {
			const struct perfdata_auxtrace *piece =
				(const void *)record;

			if (record->type != PERFDATA_RECORD_AUXTRACE ||
			    piece->idx != trace)
				continue;
			if (round->pass.end > from)
				return last_psb;
			if (first_psb(piece))
				last_psb = round->pass.start;
		}
	}
	return from;
}

const struct round *backlog_want(struct backlog *backlog, uint64_t from,
				 size_t nr_traces)
{
	struct round *first = backlog->oldest;
	uint64_t earliest = from;

	for (size_t i = 0; i < nr_traces; i++)
		earliest = min_u64(earliest, reach_back(backlog, i, from));
	while (first->next && first->pass.end <= earliest)
		first = first->next;
	for (struct round *round = first; round; round = round->next)
		round->wanted = true;
	return first;
}
