// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

#include "timeline/describe.h"
#include "timeline/pt-setup.h"
#include "timeline/track.h"

#define MAX_ERRORS_TOLD 10
/* Real TSC packets trail the MTC before them by a few ticks, never by this. */
#define SUSPECT_HOLD 100000
#define LABEL_MAX (PERFDATA_WHERE_MAX + 32)

static const char *label(const struct queue *queue, const char *where,
			 char text[LABEL_MAX])
{
	if (queue->cpu < 0 && queue->tid < 0)
		return where;
	snprintf(text, LABEL_MAX, "%s: %s %d", where,
		 queue->cpu >= 0 ? "CPU" : "thread",
		 queue->cpu >= 0 ? queue->cpu : queue->tid);
	return text;
}

static void tell_error(struct pt_track *track, const struct pt_event *event)
{
	const struct hwclock_recording *recording = track->recording;
	const struct pt_stream *stream = &track->queue->stream;
	const struct pt_run *run = &stream->runs[event->run];
	struct trace_warnings *warnings = recording->warnings;
	size_t queue = track->queue - recording->queues;
	char where[PERFDATA_WHERE_MAX], text[LABEL_MAX], cause[128];

	if (!track->warns || track->errors <= warnings->queues[queue].errors)
		return;
	warnings->queues[queue].errors = track->errors;
	if (warnings->errors > MAX_ERRORS_TOLD)
		return;
	if (warnings->errors++ == MAX_ERRORS_TOLD) {
		recording_warn(recording, MORE_TRACE_ERRORS,
			       "%s: there are more errors in the trace",
			       recording->file->name);
		return;
	}
	hwclock_perfdata_where(
		recording->file,
		hwclock_pt_stream_file_pos(
			stream, run->start + (event->offset - run->offset)),
		where);
	hwclock_describe_error(event->cause, event->value, cause,
			       sizeof(cause));
	recording_warn(recording, TRACE_ERROR,
		       "%s: trace offset %" PRIu64 ": %s",
		       label(track->queue, where, text), event->offset, cause);
}

static void tell_end(struct pt_track *track)
{
	const struct hwclock_recording *recording = track->recording;
	struct trace_warnings *warnings = recording->warnings;
	size_t queue = track->queue - recording->queues;
	char text[LABEL_MAX];
	const char *name = label(track->queue, recording->file->name, text);

	if (!track->warns ||
	    atomic_exchange(&warnings->queues[queue].end, true))
		return;
	if (track->counts.corrupt_tmas)
		hwclock_warn_of_skz84(recording);
	if (track->losses)
		recording_warn(recording, LOST_TRACE,
			       "%s: trace was lost in %" PRIu64 " place(s)",
			       name, track->losses);
	if (track->counts.longest_hold > SUSPECT_HOLD)
		recording_warn(
			recording, WRONG_TIMING,
			"%s: the trace's time steps back, by up to %" PRIu64
			" ticks; it is held until it catches up",
			name, track->counts.longest_hold);
}

static int next_batch(struct pt_track *track)
{
	const struct pt_batch *batch;
	int err;

	track->next = NULL;
	do {
		track->batch_state =
			*hwclock_pt_parallel_state(track->decoder, track->lane);
		err = hwclock_pt_parallel_next(track->decoder, track->lane,
					       &batch);
		if (err == HWCLOCK_END)
			tell_end(track);
		if (err)
			return err == HWCLOCK_END ? 0 : err;
		track->before_batch = track->counts;
		hwclock_pt_add_counts(&track->counts, &batch->counts);
		if (track->warns)
			recording_progress(track->recording,
					   track->bytes_before +
						   hwclock_pt_parallel_done(
							   track->decoder),
					   track->recording->info.pt_bytes);
	} while (!batch->nr_events);
	track->first = track->next = batch->events;
	track->end = batch->events + batch->nr_events;
	return 0;
}

int hwclock_track_start(struct pt_track *track)
{
	return hwclock_owners_start(&track->owners, track->recording, track->queue) ?:
		       next_batch(track);
}

int hwclock_track_resume(struct pt_track *track)
{
	track->counts = track->before_batch;
	return hwclock_owners_resume(&track->owners) ?: next_batch(track);
}

static void change_state(struct pt_track *track, const struct pt_event *event)
{
	bool starts = !track->enabled && (event->kind == PT_KIND_TSC ||
					  event->kind == PT_KIND_PGE);

	if (event->flags & PT_ENDS_STRETCH) {
		track->stretch_work = track->before_batch.work + event->work;
		track->stretch_cycles = track->cycles;
	}
	if (event->kind == PT_KIND_ERROR) {
		track->errors++;
		tell_error(track, event);
	}
	track->losses += event->cause == HWCLOCK_PT_DATA_LOST;
	if (event->kind == PT_KIND_PGE)
		track->enabled = true;
	else if (pt_kind_stops_tracing(event->kind))
		track->enabled = false;
	if (starts && event->flags & PT_TIMED)
		hwclock_owners_anticipate(&track->owners);
}

int hwclock_track_take_any(struct pt_track *track,
			   const struct pt_event **taken)
{
	const struct pt_event *event = track->next;

	*taken = event;
	while (track->owners.next && track->owners.next->ticks <= event->time) {
		int err = hwclock_owners_step(&track->owners);

		if (err)
			return err;
	}
	change_state(track, event);
	if (++track->next < track->end)
		return 0;
	track->last = *event;
	*taken = &track->last;
	return next_batch(track);
}

void hwclock_track_free(struct pt_track *track)
{
	hwclock_table_cursor_free(&track->owners.table);
}
