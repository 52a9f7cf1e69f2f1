/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Reads the control flow of some queues, each in order, and says which thread runs. */
#ifndef HWCLOCK_TIMELINE_FLOW_TRACK_H
#define HWCLOCK_TIMELINE_FLOW_TRACK_H

#include "timeline/filter.h"
#include "timeline/flow-code.h"
#include "pt/parallel.h"

struct flow_track {
	struct flow_code code;
	struct flow_tracks *all;
	const struct queue *queue;
	const struct flow_step *next, *end; /* NULL @next ends it */

	/* As of the last step that was given to flow_track_note(). */
	const struct hwclock_thread *thread; /* NULL when unknown */
	struct period owned; /* ticks in which the records give the queue to it */
	bool running, in_gap;
	uint64_t errors;
	uint64_t instructions; /* for its reader to keep */
};

struct flow_tracks {
	const struct hwclock_recording *recording;
	struct hwclock_symbols *symbols;
	struct flow_track *list;
	size_t count;
	struct pt_source *sources;
	struct pt_parallel *decoder;
	void **heap; /* of the tracks that have not ended, by their next step */
	size_t heap_size;
	struct flow_waits waits;
	struct map told; /* errors, by their file and kind */
};

/* Free @tracks after a failure too. */
int hwclock_flow_tracks_open(struct flow_tracks *tracks,
			     const struct hwclock_recording *recording,
			     const struct filter *filter);
void hwclock_flow_tracks_close(struct flow_tracks *tracks);
/* After the first of the heap has moved on, or with @drop to leave it. */
void hwclock_flow_tracks_reorder(struct flow_tracks *tracks, bool drop);

/* When track->next has reached track->end. The steps before it are gone then. */
int hwclock_flow_track_refill(struct flow_track *track);
void hwclock_flow_track_note(struct flow_track *track,
			     const struct flow_step *step);

static inline struct function *step_function(const struct flow_step *step)
{
	return (struct function *)step->function;
}

/* Bring the track up to @step. False if that cannot have changed anything. */
static inline bool flow_track_note(struct flow_track *track,
				   const struct flow_step *step)
{
	if (likely(step->kind <= FLOW_INTERRUPT &&
		   (step->kind != FLOW_JUMP || !step->function ||
		    !(step_function(step)->traits & FUNCTION_SWITCHES_TASKS))))
		return false;
	hwclock_flow_track_note(track, step);
	return true;
}

#endif /* HWCLOCK_TIMELINE_FLOW_TRACK_H */
