// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Following one queue: its running cycles, its thread, and its warnings. */
#include <inttypes.h>
#include <stdio.h>

#include "timeline/private.h"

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

static void tell_error(struct track *track, const struct pt_event *event)
{
	struct hwclock_timeline *timeline = track->timeline;
	const struct pt_stream *stream = &track->queue->stream;
	const struct pt_run *run = &stream->runs[event->run];
	char where[PERFDATA_WHERE_MAX], text[LABEL_MAX], cause[128];

	if (++track->errors <= track->queue->errors_told)
		return;
	track->queue->errors_told = track->errors;
	if (timeline->errors_told > MAX_ERRORS_TOLD)
		return;
	if (timeline->errors_told++ == MAX_ERRORS_TOLD) {
		timeline_warn(
			timeline,
			"%s: there are more errors in the trace; script lists them all",
			timeline->file->name);
		return;
	}
	hwclock_perfdata_where(
		timeline->file,
		hwclock_pt_stream_file_pos(
			stream, run->start + (event->offset - run->offset)),
		where);
	hwclock_describe_pt(timeline, event, cause, sizeof(cause));
	timeline_warn(timeline, "%s: trace offset %" PRIu64 ": %s",
		      label(track->queue, where, text), event->offset, cause);
}

void hwclock_warn_of_skz84(struct hwclock_timeline *timeline)
{
	if (timeline->skz84_told)
		return;
	timeline->skz84_told = true;
	timeline_warn(
		timeline,
		"%s has corrupt TMA packets (erratum SKZ84, in a guest with a TSC offset or scaling), so the MTC packets after them are ignored; record with intel_pt/cyc,mtc=0/",
		timeline->file->name);
}

static void tell_end(struct track *track)
{
	struct hwclock_timeline *timeline = track->timeline;
	char text[LABEL_MAX];
	const char *name = label(track->queue, timeline->file->name, text);

	if (track->queue->end_told)
		return;
	track->queue->end_told = true;
	if (track->counts.corrupt_tmas)
		hwclock_warn_of_skz84(timeline);
	if (track->losses)
		timeline_warn(timeline,
			      "%s: trace was lost in %" PRIu64
			      " place(s); a larger AUX buffer (-m,SIZE) helps",
			      name, track->losses);
	if (track->counts.longest_hold > SUSPECT_HOLD)
		timeline_warn(
			timeline,
			"%s: the trace's time steps back, by up to %" PRIu64
			" ticks; it is held until it catches up",
			name, track->counts.longest_hold);
}

static int next_batch(struct track *track)
{
	struct hwclock_timeline *timeline = track->timeline;
	const struct pt_batch *batch;
	int err;

	track->next = NULL;
	do {
		err = hwclock_pt_feed_next(track->feed, track->lane, &batch);
		if (err == HWCLOCK_END)
			tell_end(track);
		if (err)
			return err == HWCLOCK_END ? 0 : err;
		track->batch_work = track->counts.work;
		hwclock_pt_add_counts(&track->counts, &batch->counts);
		timeline_progress(timeline,
				  timeline->pt_done +
					  hwclock_pt_feed_done(track->feed),
				  timeline->info.pt_bytes);
	} while (!batch->nr_events);
	track->next = batch->events;
	track->end = batch->events + batch->nr_events;
	return 0;
}

int hwclock_track_start(struct track *track, struct hwclock_timeline *timeline,
			struct queue *queue, struct pt_feed *feed, size_t lane)
{
	*track = (struct track){
		.timeline = timeline,
		.queue = queue,
		.feed = feed,
		.lane = lane,
	};
	return hwclock_owners_start(track) ?: next_batch(track);
}

static int change_state(struct track *track, const struct pt_event *event)
{
	bool starts = !track->enabled && (event->kind == HWCLOCK_KIND_TSC ||
					  event->kind == HWCLOCK_KIND_PGE);

	if (event->flags & PT_ENDS_STRETCH) {
		track->stretch_work = track->batch_work + event->work;
		track->stretch_cycles = track->cycles;
	}
	if (event->kind == HWCLOCK_KIND_ERROR)
		tell_error(track, event);
	track->losses += event->cause == PT_DATA_LOST;
	if (event->kind == HWCLOCK_KIND_PGE)
		track->enabled = true;
	else if (pt_kind_stops_tracing(event->kind))
		track->enabled = false;
	return starts && event->flags & PT_TIMED ?
		       hwclock_owners_anticipate(track) :
		       0;
}

int hwclock_track_take_any(struct track *track, const struct pt_event **taken)
{
	const struct pt_event *event = track->next;
	int err = 0;

	*taken = event;
	while (!err && track->next_owner &&
	       track->next_owner->ticks <= event->time)
		err = hwclock_owners_step(track);
	if (!err)
		err = change_state(track, event);
	if (err || ++track->next < track->end)
		return err;
	track->last = *event;
	*taken = &track->last;
	return next_batch(track);
}

void hwclock_track_free(struct track *track)
{
	hwclock_table_cursor_free(&track->owners);
}
