/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Notes say what the scheduler's tracepoints do not: the recorder reads it from
 * /proc and the cgroups. Each is the raw data of a sample of one event.
 * Documentation/files.md has the format.
 */
#ifndef HWCLOCK_TIMELINE_SCHED_NOTE_H
#define HWCLOCK_TIMELINE_SCHED_NOTE_H

#include "base/util.h"

#define NOTE_EVENT_NAME "hwclock-sched"
#define NOTE_VERSION 1
/* How many nested quotas a note can give for one thread. */
#define NOTE_MAX_QUOTAS 4

enum note_kind {
	NOTE_WAITING, /* the sample's thread is off the CPU, at its call chain */
	NOTE_STEAL, /* a CPU's steal counter has risen */
	NOTE_MEMBER, /* the sample's thread is under these quotas */
	NOTE_QUOTA, /* the counters of a cgroup with a quota have risen */
	NOTE_REFILL, /* a timer has given some cgroup more CPU time */
	NOTE_MOVES, /* tasks moved or a quota was set, and that was only now looked for */
};

/* The flags of NOTE_WAITING. */
enum note_state {
	NOTE_BLOCKED,
	NOTE_STOPPED,
	NOTE_PREEMPTED,
	NOTE_WOKEN,
};

/* Flags of NOTE_QUOTA. */
enum {
	/* The throttled time cannot be set against the waits in the recording. */
	NOTE_UNMATCHED = 1 << 0,
	/* This kernel lets a throttled thread run until it returns to user space. */
	NOTE_DEFERRED = 1 << 1,
};

/* The flag of NOTE_REFILL: it hands out what other CPUs left unused, and starts no period. */
#define NOTE_SLACK 1

struct sched_note {
	uint16_t version;
	uint8_t kind, flags;
	/*
	 * How long before the sample the last reading was, or this became true.
	 * It is a length, so that it stays right when the file's clock is converted.
	 */
	uint64_t age_ns;
	union {
		struct {
			int32_t cpu; /* for which it waits, or -1 */
		} waiting;
		struct {
			int32_t cpu;
			uint32_t unit_ns; /* of the counter */
			uint64_t ns;
		} __attribute__((packed)) steal;
		/* Numbers of cgroups, the innermost first; then zeros. */
		uint32_t quotas[NOTE_MAX_QUOTAS];
		struct {
			uint32_t cgroup, periods;
			uint64_t throttled_ns; /* summed over the CPUs */
		} __attribute__((packed)) quota;
		struct {
			uint32_t timer;
		} refill;
	} __attribute__((packed));
} __attribute__((packed));

#endif /* HWCLOCK_TIMELINE_SCHED_NOTE_H */
