// SPDX-License-Identifier: GPL-2.0
#include <search.h>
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
		[TRACK_OFF_CPU] = "off CPU",
		[TRACK_SAMPLES] = "samples",
		[TRACK_TRACEPOINTS] = "tracepoints",
		[TRACK_LOST] = "lost records",
		[TRACK_TRACED] = "PT traced",
		[TRACK_PTWRITE] = "PT ptwrite",
		[TRACK_POWER] = "PT power",
		[TRACK_FAULTS] = "PT faults",
		[TRACK_MHZ] = "PT MHz",
		[TRACK_CYCLES] = "PT cycles",
	};

	return names[kind];
}

static int compare_owners(const void *left, const void *right)
{
	const struct owner *a = left, *b = right;

	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	return (a->number > b->number) - (a->number < b->number);
}

struct owner *tracks_owner(struct tracks *tracks, enum owner_kind kind,
			   int32_t number)
{
	struct owner key, *owner, **found;

	key.kind = kind;
	key.number = number;
	found = tfind(&key, &tracks->tree, compare_owners);
	if (found)
		return *found;

	owner = malloc(sizeof(*owner));
	if (owner)
		*owner = (struct owner){ .kind = kind,
					 .number = number,
					 .pid = -1,
					 .next = tracks->owners };
	if (!owner || !tsearch(owner, &tracks->tree, compare_owners)) {
		free(owner);
		tracks->no_memory = true;
		return NULL;
	}
	snprintf(owner->label, sizeof(owner->label), ":%d", number);
	tracks->owners = owner;
	return owner;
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

struct owner *tracks_thread(struct tracks *tracks, int32_t pid, int32_t tid,
			    const char *comm)
{
	struct owner *thread, *process;

	if (tid <= 0)
		return NULL;
	thread = tracks_owner(tracks, OWNER_THREAD, tid);
	if (!thread || pid <= 0 || tracks->names_final ||
	    (thread->pid == pid && thread->name == comm))
		return thread;

	thread->pid = pid;
	if (!comm)
		return thread;
	thread->name = comm;
	process = tracks_owner(tracks, OWNER_PROCESS, pid);
	if (process && (tid == pid || !process->name))
		process->name = comm;
	return thread;
}

static void declare_process(struct tracks *tracks, struct owner *process)
{
	if (!process || process->id)
		return;
	process->id = ++tracks->last_id;
	packet_process(tracks->out, process->id, process->number,
		       process->name);
}

uint64_t tracks_owner_id(struct tracks *tracks, struct owner *owner)
{
	/* Only marks know this thread: it gets a process to itself. */
	int32_t pid = owner->pid > 0 ? owner->pid : owner->number;

	if (owner->id || owner->kind != OWNER_THREAD)
		return owner->id;
	declare_process(tracks, tracks_owner(tracks, OWNER_PROCESS, pid));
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

static void free_owner(void *node)
{
	struct owner *owner = node;

	for (int kind = 0; kind < NR_TRACK_KINDS; kind++) {
		if (owner->tracks[kind])
			free(owner->tracks[kind]->text);
		free(owner->tracks[kind]);
	}
	free(owner);
}

void tracks_free(struct tracks *tracks)
{
	tdestroy(tracks->tree, free_owner);
}
