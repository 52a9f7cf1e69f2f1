/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * What a recording's notes say of steal and of CPU quotas. A note of a waiting
 * thread becomes an entry instead. Times and lengths are on the file's clock.
 */
#ifndef HWCLOCK_TIMELINE_NOTES_H
#define HWCLOCK_TIMELINE_NOTES_H

#include "perf-hwclock/recording.h"
#include "perfdata/sample.h"
#include "timeline/sched-note.h"

/* By how much a counter rose between two readings. */
struct rise {
	uint64_t time, from; /* of the later reading, and of the earlier */
	uint64_t amount;
	uint32_t owner; /* a CPU, or a cgroup's number */
	union {
		uint32_t unit; /* of a steal counter */
		uint32_t periods; /* that a quota has begun */
	};
	uint8_t flags;
};

struct refill {
	uint64_t time;
	uint32_t timer;
	bool is_slack;
};

struct membership {
	uint64_t since, noted;
	const struct hwclock_thread *thread; /* NULL if no record names it */
	int32_t tid;
	uint32_t quotas[NOTE_MAX_QUOTAS];
};

struct rises {
	struct rise *list; /* by owner, and then by time */
	size_t count, capacity;
};

/* All zeros is none. */
struct noted {
	struct rises steal, throttling;
	struct refill *refills; /* by time */
	size_t nr_refills, refills_capacity;
	struct membership *members; /* by thread, and then by time */
	size_t nr_members, members_capacity;
	bool has_waiters;
};

bool hwclock_is_note_event(const struct hwclock_evsel *evsel);
/* Notes of a later release are passed over. */
int hwclock_add_note(struct hwclock_recording *recording,
		     const struct hwclock_record *record,
		     const struct hwclock_sample *sample);
/*
 * For a recording that has no switch: the event that would have shown one, if
 * its threads were found waiting and so simply never ran; or NULL.
 */
const struct hwclock_evsel *
hwclock_expect_switches(struct hwclock_recording *recording);
/* Once the machine knows the threads. */
void hwclock_finish_notes(struct hwclock_recording *recording);
void hwclock_noted_free(struct noted *noted);

/* NOTE_MAX_QUOTAS numbers of the cgroups whose quotas @thread is under, or NULL. */
const uint32_t *hwclock_quotas_of(const struct noted *noted,
				  const struct hwclock_thread *thread,
				  uint64_t time);

#endif /* HWCLOCK_TIMELINE_NOTES_H */
