/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Which thread a CPU's trace belongs to, by the context-switch records. */
#ifndef HWCLOCK_TIMELINE_OWNERS_H
#define HWCLOCK_TIMELINE_OWNERS_H

#include "pt/decoder.h"
#include "timeline/recording.h"

/* From @ticks on, @after runs on @cpu. */
struct handover {
	uint64_t ticks, time;
	uint64_t pos;
	int32_t cpu;
	struct task before, after;
	bool leaves; /* a switch-out, whose @after may be unknown */
};

/* Follows the owners of one queue through time. */
struct owner_cursor {
	const struct hwclock_machine *machine;
	const struct hwclock_thread *thread; /* NULL when unknown */
	bool vacant; /* the thread is on its way out */
	const struct handover *next; /* NULL after the last */
	struct table_cursor table;
};

/* For opening: sort the table, and give each queue its part. */
int hwclock_owners_compare(const void *a, const void *b);
int hwclock_owners_index(struct hwclock_recording *recording);

/* The ticks after @after at which @queue changes hands, then UINT64_MAX. */
void hwclock_owners_times(const struct queue *queue, uint64_t after,
			  uint64_t times[PT_CUTS]);

/*
 * The thread whose user code can run in @queue at @ticks, or NULL. Between a switch's
 * two records that is the one that comes. @period is cut down to when this holds.
 */
const struct hwclock_thread *
hwclock_owner_at(const struct hwclock_recording *recording,
		 const struct queue *queue, uint64_t ticks,
		 struct period *period);

int hwclock_owners_start(struct owner_cursor *cursor,
			 const struct hwclock_recording *recording,
			 const struct queue *queue);
/* Make a plain copy of another cursor stand alone, and go on from its place. */
int hwclock_owners_resume(struct owner_cursor *cursor);
/* Go past cursor->next. */
int hwclock_owners_step(struct owner_cursor *cursor);
/* The trace starts here, so on a vacant CPU the next thread has come. */
void hwclock_owners_anticipate(struct owner_cursor *cursor);

#endif /* HWCLOCK_TIMELINE_OWNERS_H */
