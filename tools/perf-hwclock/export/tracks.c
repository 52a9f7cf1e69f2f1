// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tracks.h"

bool track_is_counter(enum track_kind kind)
{
	return kind == TRACK_MHZ || kind == TRACK_CYCLES;
}

const char *track_name(enum track_kind kind)
{
	static const char *const names[NR_TRACK_KINDS] = {
		[TRACK_RUNNING] = "running",
		[TRACK_STATE] = "state",
		[TRACK_PATH] = "critical path",
		[TRACK_SAMPLES] = "samples",
		[TRACK_TRACEPOINTS] = "tracepoints",
		[TRACK_LOST] = "lost records",
		[TRACK_TRACED] = "PT traced",
		[TRACK_PTWRITE] = "PT ptwrite",
		[TRACK_POWER] = "PT power",
		[TRACK_FAULTS] = "PT faults",
		[TRACK_MHZ] = "PT MHz",
		[TRACK_CYCLES] = "PT cycles",
		[TRACK_GUEST] = "guest",
		[TRACK_VM_EXITS] = "guest exits",
		[TRACK_HOST_THREAD] = "host thread",
	};

	return names[kind];
}

/* @life tells apart the threads that have had one ID. */
static struct owner *get_owner(struct tracks *tracks, enum owner_kind kind,
			       int32_t number, size_t life)
{
	const uint32_t key[] = { kind, number, life };
	struct owner *owner = map_get(&tracks->owners, key, struct owner);

	tracks->no_memory |= !owner;
	if (owner && !owner->pid) {
		owner->kind = kind;
		owner->number = number;
		owner->pid = -1;
		snprintf(owner->label, sizeof(owner->label), ":%d", number);
	}
	return owner;
}

struct owner *tracks_owner(struct tracks *tracks, enum owner_kind kind,
			   int32_t number)
{
	return get_owner(tracks, kind, number, 0);
}

struct track *tracks_get(struct tracks *tracks, struct owner *owner,
			 enum track_kind kind)
{
	struct track *track;

	if (!owner)
		return NULL;
	if (owner->tracks[kind])
		return owner->tracks[kind];
	track = calloc(1, sizeof(*track));
	if (!track) {
		tracks->no_memory = true;
		return NULL;
	}
	track->owner = owner;
	track->kind = kind;
	owner->tracks[kind] = track;
	return track;
}

struct owner *tracks_thread(struct tracks *tracks,
			    const struct hwclock_thread *thread)
{
	struct owner *owner;

	if (!thread || thread->tid <= 0)
		return NULL;
	owner = get_owner(tracks, OWNER_THREAD, thread->tid, thread->index + 1);
	if (owner) {
		owner->pid = thread->pid ?: -1;
		owner->name = hwclock_thread_name(thread, UINT64_MAX);
	}
	return owner;
}

/* It has the name of its main thread, or else of @thread. */
static void declare_process(struct tracks *tracks, int32_t pid,
			    const struct owner *thread)
{
	struct owner *process = tracks_owner(tracks, OWNER_PROCESS, pid);
	const struct hwclock_thread *leader = hwclock_recording_find_thread(
		tracks->recording, pid, UINT64_MAX);

	if (!process || process->id)
		return;
	process->id = ++tracks->last_id;
	packet_process(tracks->out, process->id, pid,
		       hwclock_thread_name(leader, UINT64_MAX) ?: thread->name);
}

uint64_t tracks_owner_id(struct tracks *tracks, struct owner *owner)
{
	/* Only marks know this thread: it gets a process to itself. */
	int32_t pid = owner->pid > 0 ? owner->pid : owner->number;

	if (owner->id || owner->kind != OWNER_THREAD)
		return owner->id;
	declare_process(tracks, pid, owner);
	owner->id = ++tracks->last_id;
	packet_thread(tracks->out, owner->id, pid, owner->number, owner->name);
	return owner->id;
}

/* A viewer may show a track without its parent, so the name says whose it is. */
uint64_t tracks_new_id(struct tracks *tracks, struct owner *owner,
		       const char *name, bool is_counter)
{
	uint64_t parent = tracks_owner_id(tracks, owner);
	char full[128];

	if (owner->kind == OWNER_CPU)
		snprintf(full, sizeof(full), "CPU %d %s", owner->number, name);
	else if (owner->kind == OWNER_VCPU)
		snprintf(full, sizeof(full), "vCPU %d %s", owner->number, name);
	else if (owner->kind == OWNER_HOST_CPU)
		snprintf(full, sizeof(full), "Host CPU %d %s", owner->number,
			 name);
	else if (owner->kind == OWNER_THREAD)
		snprintf(full, sizeof(full), "%.64s %d %s",
			 owner->name ? owner->name : "Thread", owner->number,
			 name);
	else
		snprintf(full, sizeof(full), "%s", name);
	packet_track(tracks->out, ++tracks->last_id, parent, full, is_counter);
	return tracks->last_id;
}

uint64_t tracks_id(struct tracks *tracks, struct track *track)
{
	if (!track->id)
		track->id = tracks_new_id(tracks, track->owner,
					  track_name(track->kind),
					  track_is_counter(track->kind));
	return track->id;
}

static void free_track(struct track *track)
{
	for (size_t i = 0; track && i < PACKET_MAX_ARGS; i++)
		free(track->texts[i]);
	free(track);
}

void tracks_free(struct tracks *tracks)
{
	struct owner *owner;

	map_for_each(&tracks->owners, owner) {
		for (int kind = 0; kind < NR_TRACK_KINDS; kind++)
			free_track(owner->tracks[kind]);
	}
	hwclock_map_free(&tracks->owners);
}
