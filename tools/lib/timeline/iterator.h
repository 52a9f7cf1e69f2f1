/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* One pass over a recording's events, in order of time. */
#ifndef HWCLOCK_TIMELINE_ITERATOR_H
#define HWCLOCK_TIMELINE_ITERATOR_H

#include "timeline/filter.h"
#include "timeline/track.h"

/* Its members are private, but for @thread. */
struct hwclock_iterator {
	const struct hwclock_recording *recording;
	struct trace_warnings *warnings;
	struct filter filter;
	bool started;
	int status; /* once it has ended or failed */

	struct table_cursor entries;
	const struct entry *entry;
	uint64_t entry_ticks;
	size_t marks_taken;
	struct mark_place {
		uint64_t ticks;
		size_t index;
	} * mark_order; /* NULL if it is the selection's */
	struct pt_source *sources;
	struct pt_parallel *decoder;
	struct pt_track *tracks;
	size_t nr_tracks;
	void **heap; /* of the tracks that have not ended */
	size_t heap_size;
	/* Before this time, the first track's MTC and CYC events have no rival. */
	uint64_t streak_end;

	/* The last event, and what its detail is made from. */
	struct hwclock_event event;
	const struct thread *thread; /* the event's, or NULL */
	struct entry last_entry;
	const struct pt_event *last_pt;
	struct hwclock_cursor cursor; /* to go back to a tracepoint's record */
	char detail[4096];
};

/*
 * As hwclock_timeline_select(), _next() and _detail(). @warnings may be NULL, for
 * a pass that says nothing. Free the iterator after a failure too.
 */
int hwclock_iterator_init(struct hwclock_iterator *iterator,
			  const struct hwclock_recording *recording,
			  const struct hwclock_selection *selection,
			  struct trace_warnings *warnings);
int hwclock_iterator_next(struct hwclock_iterator *iterator,
			  const struct hwclock_event **event);
const char *hwclock_iterator_detail(struct hwclock_iterator *iterator);
void hwclock_iterator_free(struct hwclock_iterator *iterator);

#endif /* HWCLOCK_TIMELINE_ITERATOR_H */
