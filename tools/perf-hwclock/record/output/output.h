/* SPDX-License-Identifier: GPL-2.0 */
/* From passes to a perf.data, in a file or a pipe. */
#ifndef HWCLOCK_RECORD_OUTPUT_H
#define HWCLOCK_RECORD_OUTPUT_H

#include "../capture/counters.h"
#include "../capture/notes.h"
#include "build-id.h"
#include "clock/clock.h"
#include "sink.h"

/* What has been written. */
struct output_totals {
	uint64_t samples, marks, aux_bytes;
	uint64_t sample_times[2]; /* the first and the last */
};

/* What the file says of the conversion, and where, so that it can be refined. */
struct written_time {
	size_t pieces;
	size_t refinements; /* that a pipe could only append */
	uint64_t conv_position; /* of the last TIME_CONV */
	uint64_t pt_info_position;
	bool failed; /* the clock can no longer be followed */
};

struct output {
	struct plan *plan;
	const struct record_options *options;
	struct hwclock_clock *clock;
	const struct rings *rings;
	const struct guest_identity *guest;

	const struct own_event *notes; /* or NULL */
	struct sink sink;
	struct build_ids build_ids;
	struct written_time time;
	struct output_totals totals;
};

/* @output is zeros but for its first four members. */
int output_start(struct output *output);
int output_end(struct output *output);

/* Learn which code @records map, while its files are still there. */
void output_note_code(struct output *output,
		      const struct hwclock_bytes *records);
void output_stream_build_ids(struct output *output);
/* Failures stay in the writer, for output_end_round() to give. */
void output_record(struct output *output,
		   const struct perf_event_header *record);
void output_records(struct output *output, const struct hwclock_bytes *records);
/* An AUXTRACE record, whose size includes up to 7 @leading_pads. */
void output_trace(struct output *output, struct perfdata_auxtrace record,
		  size_t leading_pads, const void *trace);
/* Tell readers that every buffer has been drained, and flush. */
int output_end_round(struct output *output);

/* Say that the recording begins or ends at @ticks. */
void output_boundary(struct output *output, uint64_t ticks);

/* header.c: everything before the first record, and after the last. */
int output_header(struct output *output, const struct perf_event_attr *marks);
int output_footer(struct output *output);

/* time.c: the conversion at the start, and as it changes. */
int output_time(struct output *output);
int output_update_time(struct output *output);
/* Write the conversions that the file lacks after it has been cut back. */
int output_restore_time(struct output *output);

#endif /* HWCLOCK_RECORD_OUTPUT_H */
