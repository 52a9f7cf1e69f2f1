/* SPDX-License-Identifier: GPL-2.0 */
/* A recording in progress. */
#ifndef HWCLOCK_RECORD_SESSION_H
#define HWCLOCK_RECORD_SESSION_H

#include "clock/clock.h"
#include "counters.h"
#include "flight.h"
#include "mark-sources.h"
#include "sink.h"
#include "twins.h"

struct totals {
	uint64_t samples, marks; /* in the output */
	uint64_t sample_times[2]; /* the first and the last */
	uint64_t lost_marks;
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

/* When the recording began, and when the last two passes did, in ticks. */
struct pass_times {
	uint64_t first, previous, current;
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
	struct pass_times passes;
	struct followed followed;
	struct mark_sources marks;
	struct twins twins;
	struct flight flight;
	bool marks_seen;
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
void session_count_sample(struct session *session,
			  const struct sample_start *sample);
void session_stream_build_ids(struct session *session);
/* If anything has been written since the position @start. */
int session_end_round(struct session *session, uint64_t start);
/* After the last drain, add the losses that no record has told of. */
int session_count_losses(struct session *session);
/* The end of a record that we write for @counter at this moment. */
struct sample_id session_id_now(const struct session *session,
				const struct counter *counter);

/* summary.c */
void session_report_losses(const struct session *session);
void session_summarise(const struct session *session);

/* marks.c */
#define MARK_EVENT_ID \
	(1ULL << 62) /* far above the kernel's, which count from 1 */
int session_describe_marks(struct session *session);
/* True if a program has turned up whose marks the next pass will read. */
bool session_drain_marks(struct session *session);

/* trace.c: the same for Intel PT, after @ring's records. */
int session_drain_trace(struct session *session, struct ring *ring);
int session_snapshot(struct session *session);
/* The kernel had no room for the trace that follows @offset. */
void session_note_truncation(struct session *session, struct ring *ring,
			     uint64_t offset);

#endif /* HWCLOCK_RECORD_SESSION_H */
