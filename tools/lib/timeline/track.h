/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Reads one queue's events in order, and keeps what the decoder does not: the
 * running total of cycles, and the thread that the trace belongs to.
 */
#ifndef HWCLOCK_TIMELINE_TRACK_H
#define HWCLOCK_TIMELINE_TRACK_H

#include "pt/parallel.h"
#include "timeline/owners.h"

struct pt_track {
	const struct hwclock_recording *recording;
	const struct queue *queue;
	struct pt_parallel *decoder;
	size_t lane; /* of the decoder's */
	bool warns; /* of damage, and shows its progress */
	uint64_t bytes_before; /* of other queues, for the progress */

	const struct pt_event *first, *next, *end; /* NULL @next ends it */
	struct pt_event last; /* of the batch before */
	struct pt_state batch_state; /* where the decoder began this batch */
	struct pt_counts before_batch, counts; /* without it, and with it */

	/* As of the last event that was taken. */
	uint64_t stretch_work; /* at the start of the stretch */
	uint64_t stretch_cycles;
	uint64_t cycles;
	uint64_t errors, losses;
	bool enabled;
	struct owner_cursor owners;
};

/* Set the first six members, and zero the rest. */
int hwclock_track_start(struct pt_track *track);
/*
 * @track is a plain copy of one whose next event was its batch's first. Give it a
 * decoder that starts from its @batch_state.
 */
int hwclock_track_resume(struct pt_track *track);
int hwclock_track_take_any(struct pt_track *track,
			   const struct pt_event **taken);
void hwclock_track_free(struct pt_track *track);

/* The running total at track->next. */
static inline uint64_t track_cycles(const struct pt_track *track)
{
	const struct pt_config *config = &track->recording->setup.config;
	uint64_t work = track->before_batch.work + track->next->work -
			track->stretch_work;

	if (!config->cyc)
		work = config->nonturbo ? work / config->nonturbo : 0;
	return track->stretch_cycles + work;
}

/* Nearly all events change nothing but the time and the cycles. */
static inline bool track_next_is_plain(const struct pt_track *track)
{
	const struct pt_event *event = track->next;

	return pt_kind_is_plain(event->kind) && event + 1 != track->end &&
	       (!track->owners.next || event->time < track->owners.next->ticks);
}

/* Bring the track up to track->next, and move on. @taken lasts until the next. */
static inline int track_take(struct pt_track *track,
			     const struct pt_event **taken)
{
	track->cycles = track_cycles(track);
	if (!track_next_is_plain(track))
		return hwclock_track_take_any(track, taken);
	*taken = track->next++;
	return 0;
}

#endif /* HWCLOCK_TIMELINE_TRACK_H */
