/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of an exported timeline, and the CPUs and threads that own them. */
#ifndef HWCLOCK_EXPORT_TRACKS_H
#define HWCLOCK_EXPORT_TRACKS_H

#include "base/map.h"
#include "packet.h"
#include "perf-hwclock/recording.h"

enum track_kind {
	TRACK_RUNNING,
	TRACK_STATE,
	TRACK_PATH,
	TRACK_SAMPLES,
	TRACK_TRACEPOINTS,
	TRACK_LOST,
	TRACK_TRACED,
	TRACK_PTWRITE,
	TRACK_POWER,
	TRACK_FAULTS,
	TRACK_MHZ,
	TRACK_CYCLES,
	TRACK_GUEST,
	TRACK_VM_EXITS,
	TRACK_HOST_THREAD,
	NR_TRACK_KINDS,
};

enum owner_kind {
	OWNER_RECORDING,
	OWNER_CPU,
	OWNER_VCPU,
	OWNER_HOST_CPU,
	OWNER_THREAD,
	OWNER_PROCESS
};

/* An instant, a slice, or a counter's value. */
struct item {
	struct packet_event event;
	uint64_t end; /* the same as event.ns unless this is a slice */
	uint64_t value;
	bool is_slice;
};

struct track {
	struct owner *owner;
	enum track_kind kind;
	uint64_t id; /* 0 until it is declared */

	/* For thinning.c: the items that wait to be written as one. */
	uint64_t count;
	struct item first;
	char *texts[PACKET_MAX_ARGS]; /* the copies of first's text arguments */
	bool mixed_names;
	uint64_t last_start, last_end;
};

struct owner {
	enum owner_kind kind;
	int32_t number; /* the CPU, tid or pid */
	int32_t pid; /* a thread's, or -1 */
	const char *name;
	char label[16]; /* stands in for a name that is not known */
	uint64_t id;
	struct track *tracks[NR_TRACK_KINDS];

	/* For thinning.c. */
	uint64_t items, least_bytes;
	bool left_out;
};

struct tracks {
	FILE *out;
	const struct hwclock_recording *recording;
	struct map owners;
	uint64_t last_id;
	/* After a failed allocation; the calls below then give NULL. */
	bool no_memory;
};

/* These make what is not there yet. tracks_get() takes a NULL @owner too. */
struct owner *tracks_owner(struct tracks *tracks, enum owner_kind kind,
			   int32_t number);
struct track *tracks_get(struct tracks *tracks, struct owner *owner,
			 enum track_kind kind);

/* NULL for the idle task, and for a thread that is unknown. */
struct owner *tracks_thread(struct tracks *tracks,
			    const struct hwclock_thread *thread);

/* These give a track's ID, and declare it if that has not been done. */
uint64_t tracks_owner_id(struct tracks *tracks, struct owner *owner);
uint64_t tracks_id(struct tracks *tracks, struct track *track);
uint64_t tracks_new_id(struct tracks *tracks, struct owner *owner,
		       const char *name, bool is_counter);

bool track_is_counter(enum track_kind kind);
const char *track_name(enum track_kind kind);

void tracks_free(struct tracks *tracks);

#endif /* HWCLOCK_EXPORT_TRACKS_H */
