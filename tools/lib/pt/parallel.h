/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Decoding on several threads, with the result of decoding on one.
 *
 * A stream is cut into chunks. A worker starts its chunk at the first PSB+ and
 * guesses the state from that alone. The reader takes the result only if the
 * chunk before ended in exactly that state, and otherwise decodes it again.
 */
#ifndef HWCLOCK_PT_PARALLEL_H
#define HWCLOCK_PT_PARALLEL_H

#include "pt/decoder.h"
#include "pt/flow.h"

#define PT_MAX_THREADS 256

struct pt_parallel;

/* A stream to decode. All of it must outlive the parallel. */
struct pt_source {
	const struct pt_stream *stream;
	struct pt_request request;
	const struct pt_state *from; /* NULL for the stream's start */
	const struct code_source
		*code; /* to follow control flow; for all sources or none */
};

/* @threads counts the caller's. Memory does not grow with the streams. */
int hwclock_pt_parallel_open(struct pt_parallel **parallel,
			     const struct pt_config *config,
			     const struct pt_source *sources, size_t nr_sources,
			     unsigned int threads);
void hwclock_pt_parallel_close(struct pt_parallel *parallel);

/*
 * The next batch of source @index, which may be empty and is valid until its
 * next one; HWCLOCK_END after the last.
 */
int hwclock_pt_parallel_next(struct pt_parallel *parallel, size_t index,
			     const struct pt_batch **batch);

/* The same for a source with code. */
int hwclock_pt_parallel_steps(struct pt_parallel *parallel, size_t index,
			      const struct flow_steps **steps);
/* Where that next batch will start. Another decoder can start from a copy. */
const struct pt_state *
hwclock_pt_parallel_state(const struct pt_parallel *parallel, size_t index);

/* How much of all its streams has been handed out. */
uint64_t hwclock_pt_parallel_done(const struct pt_parallel *parallel);

#endif /* HWCLOCK_PT_PARALLEL_H */
