/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Joining the pieces of AUX data in a file into a stream. */
#ifndef HWCLOCK_PT_ASSEMBLE_H
#define HWCLOCK_PT_ASSEMBLE_H

#include "base/table.h"
#include "pt/stream.h"

/* The payload of an AUXTRACE record, or the AUX data of a sample. */
struct pt_piece {
	uint64_t file_pos;
	uint64_t size; /* with up to 7 bytes of padding */
	uint64_t offset; /* in the kernel's stream; unused for a snapshot */
	uint64_t reference;
	uint64_t queue; /* a key, to sort by */
	uint64_t nr_pauses; /* how often the recording had paused before it */
};

struct pt_pieces {
	struct table_cursor *items; /* at the first; in the order of recording */
	size_t count;
	bool snapshots; /* they may overlap, and start and end anywhere */
	/* Offsets at which the kernel said that it had no room, in order. */
	uint64_t *losses;
	size_t nr_losses, losses_capacity;
};

/* @stream is empty, but for its means to read. */
int hwclock_pt_assemble(struct pt_stream *stream,
			const struct pt_pieces *pieces);

#endif /* HWCLOCK_PT_ASSEMBLE_H */
