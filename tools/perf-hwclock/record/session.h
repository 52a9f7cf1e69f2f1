/* SPDX-License-Identifier: GPL-2.0 */
/* A recording in progress. */
#ifndef HWCLOCK_RECORD_SESSION_H
#define HWCLOCK_RECORD_SESSION_H

#include "clock/clock.h"
#include "counters.h"
#include "sink.h"
#include "synth.h"

struct totals {
	uint64_t samples;
	uint64_t lost_records;
	uint64_t lost_samples; /* dropped by the PMU, not for want of room */
	uint64_t throttles;
	uint64_t aux_bytes;
	uint64_t aux_truncations;
	uint64_t aux_gaps; /* the CPU could not trace, however much room there was */
	uint64_t snapshots;
};

/* What the file says of the conversion, and where, so that it can be refined. */
struct written_time {
	size_t pieces;
	size_t refinements; /* that a pipe could only append */
	uint64_t conv_position; /* of the last TIME_CONV */
	uint64_t pt_info_position;
	bool failed; /* the clock can no longer be followed */
};

struct session {
	const struct record_options *options;
	struct plan *plan;
	struct hwclock_clock *clock;
	struct rings rings;
	struct sink sink;
	struct build_ids build_ids;
	struct synth synth;
	struct written_time time;
	struct totals totals;
	bool stopped; /* the events are off for good */
};

/* header.c: everything before the first record, and after the last. */
int session_write_header(struct session *session);
int session_write_footer(struct session *session);

/* time.c: the conversion at the start, and as it changes. */
int session_write_time(struct session *session);
int session_update_time(struct session *session);

/* drain.c: copy what the kernel has written. */
int session_drain(struct session *session);
/* After the last drain, add the losses that no record has told of. */
int session_count_losses(struct session *session);
/* The end of a record that we write for @counter at this moment. */
struct sample_id session_id_now(const struct session *session,
				const struct counter *counter);

/* trace.c: the same for Intel PT, after @ring's records. */
int session_drain_trace(struct session *session, struct ring *ring);
int session_snapshot(struct session *session);
/* The kernel had no room for the trace that follows @offset. */
void session_note_truncation(struct session *session, struct ring *ring,
			     uint64_t offset);

#endif /* HWCLOCK_RECORD_SESSION_H */
