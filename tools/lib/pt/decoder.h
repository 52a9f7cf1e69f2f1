/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * From a stream's packets to timed events.
 *
 * All that one packet passes on to the next is in struct pt_state, and what
 * lies ahead is read from the stream when it is needed. So decoding can stop
 * after any packet and go on elsewhere, and two decoders whose states are equal
 * give the same events from there on. That is what lets threads share a stream.
 */
#ifndef HWCLOCK_PT_DECODER_H
#define HWCLOCK_PT_DECODER_H

#include "pt/state.h"

void hwclock_pt_add_counts(struct pt_counts *sum,
			   const struct pt_counts *counts);

/* No stream that it will read is longer than @longest. */
int hwclock_pt_decoder_init(struct pt_decoder *decoder,
			    const struct pt_config *config, uint64_t longest);
void hwclock_pt_decoder_free(struct pt_decoder *decoder);

/* Turn to a stream, and read it up to @read_size bytes at a time. */
void hwclock_pt_decoder_attach(struct pt_decoder *decoder,
			       const struct pt_stream *stream,
			       const struct pt_request *request,
			       size_t read_size);

/*
 * Guess the state after the first PSB+ that starts between @from and @until,
 * from that alone. A state of all zeros is the stream's start.
 */
bool hwclock_pt_decoder_guess(struct pt_decoder *decoder, uint64_t from,
			      uint64_t until, struct pt_batch *scratch);

/* Whether @state is at the end, or just after a PSB+ at @until or later. */
static inline bool pt_state_reached(const struct pt_state *state,
				    uint64_t until)
{
	return state->mode == PT_DONE ||
	       (state->at_seam && state->psb >= until);
}

/* For states that are at a seam. */
bool hwclock_pt_state_equal(const struct pt_state *a, const struct pt_state *b);

/*
 * Refill @batch, until the state has reached @until, the batch is full, or
 * about @max_bytes are done. Fails only when the file cannot be read.
 */
int hwclock_pt_decode(struct pt_decoder *decoder, uint64_t until,
		      uint64_t max_bytes, struct pt_batch *batch);

#endif /* HWCLOCK_PT_DECODER_H */
