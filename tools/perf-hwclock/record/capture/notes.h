/* SPDX-License-Identifier: GPL-2.0 */
/* What the sources of notes share: their event, and the pace at which they read. */
#ifndef HWCLOCK_RECORD_NOTES_H
#define HWCLOCK_RECORD_NOTES_H

#include "clock/clock.h"
#include "own-event.h"
#include "timeline/sched-note.h"

#define NOTE_EVENT_ID (MARK_EVENT_ID + 1)
#define NSEC_PER_MSEC 1000000ULL

struct notes {
	struct own_event event;
	const struct hwclock_clock *clock;
	struct pass *pass; /* to which they go */
};

uint64_t notes_ns_between(const struct notes *notes, uint64_t from_ticks,
			  uint64_t to_ticks);

/* @sample lacks only its raw data. */
void note_add(const struct own_event *event, struct hwclock_bytes *records,
	      struct own_sample sample, struct sched_note note);
/* Add a note for this moment, which covers the time from the tick @since. */
void notes_add_now(struct notes *notes, struct own_sample sample,
		   struct sched_note note, uint64_t since);

/*
 * Keeps a repeated job to a small share of one CPU, since the kernel's files
 * take far longer to read on a large machine. All zeros to start.
 */
struct pacer {
	uint64_t last; /* ticks: when the job last began */
	uint64_t debt_ns; /* CPU time that waiting has not made up for */
	uint64_t cpu_ns; /* ours, when it began */
};

/* Whether to do the job now, which is at most once in @least_ns. If so, call pacer_end() after it. */
bool pacer_begin(struct pacer *pacer, const struct notes *notes,
		 uint64_t least_ns);
void pacer_end(struct pacer *pacer);

#endif /* HWCLOCK_RECORD_NOTES_H */
