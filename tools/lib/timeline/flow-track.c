// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/heap.h"
#include "timeline/flow-track.h"

#define MAX_ERRORS_TOLD 10
/* A switch has two records, and the trace's time may lie before both. */
#define SWITCH_RECORDS 3

int hwclock_flow_track_refill(struct flow_track *track)
{
	struct flow_tracks *tracks = track->all;
	const struct flow_steps *steps;
	int err;

	track->next = track->end = NULL;
	do {
		err = hwclock_pt_parallel_steps(tracks->decoder,
						track - tracks->list, &steps);
		if (err)
			return err == HWCLOCK_END ? 0 : err;
		flow_waits_add(&tracks->waits, steps->waits);
		recording_progress(tracks->recording,
				   hwclock_pt_parallel_done(tracks->decoder),
				   tracks->recording->info.pt_bytes);
	} while (!steps->count);
	track->next = steps->list;
	track->end = steps->list + steps->count;
	return 0;
}

static bool is_before(const void *a, const void *b)
{
	const struct flow_track *x = a, *y = b;

	return x->next->time < y->next->time ||
	       (x->next->time == y->next->time && x < y);
}

int hwclock_flow_tracks_open(struct flow_tracks *tracks,
			     const struct hwclock_recording *recording,
			     const struct filter *filter)
{
	size_t most = recording->nr_queues;
	int err;

	*tracks = (struct flow_tracks){ .recording = recording,
					.symbols = filter->selection.symbols };
	if (!tracks->symbols)
		return hwclock_fail(
			HWCLOCK_EARG,
			"control flow needs the selection's symbols");
	err = hwclock_calloc(&tracks->list, most, sizeof(*tracks->list)) ?:
		      hwclock_calloc(&tracks->sources, most, sizeof(*tracks->sources)) ?:
		      hwclock_calloc(&tracks->heap, most, sizeof(void *));
	for (size_t i = 0; !err && i < most; i++) {
		struct flow_track *track = &tracks->list[tracks->count];

		if (!hwclock_filter_has_queue(filter, &recording->queues[i]))
			continue;
		*track = (struct flow_track){

			.all = tracks, .queue = &recording->queues[i]
		};
		hwclock_flow_code_init(&track->code, recording, tracks->symbols,
				       track->queue);
		tracks->sources[tracks->count++] = (struct pt_source){
			.stream = &track->queue->stream,
			.request = { .kinds = PT_KIND_BIT(PT_KIND_PGE) |
					      PT_KIND_BIT(PT_KIND_PGD),
				     .ips = true,
				     .branches = true },
			.code = &track->code.source,
		};
	}
	err = err   ?:
		      hwclock_pt_parallel_open(&tracks->decoder,
					       &recording->setup.config,
					       tracks->sources, tracks->count,
					       recording->opts.threads);
	for (size_t i = 0; !err && i < tracks->count; i++) {
		err = hwclock_flow_track_refill(&tracks->list[i]);
		if (tracks->list[i].next)
			tracks->heap[tracks->heap_size++] = &tracks->list[i];
	}
	heap_build(tracks->heap, tracks->heap_size, is_before);
	return err;
}

void hwclock_flow_tracks_close(struct flow_tracks *tracks)
{
	hwclock_pt_parallel_close(tracks->decoder);
	hwclock_map_free(&tracks->told);
	free(tracks->list);
	free(tracks->sources);
	free(tracks->heap);
}

void hwclock_flow_tracks_reorder(struct flow_tracks *tracks, bool drop)
{
	const struct flow_track *first = tracks->heap[0];

	if (drop || !first->next)
		tracks->heap[0] = tracks->heap[--tracks->heap_size];
	heap_sift(tracks->heap, tracks->heap_size, 0, is_before);
}

/* Once for each file and kind of error. */
static void tell(struct flow_tracks *tracks, const struct flow_step *gap)
{
	const struct function *function = gap->function;
	const char *name = tracks->recording->info.name;
	bool kernel = is_kernel_address(gap->to);
	const uint64_t key[] = { kernel	  ? 1 :
				 function ? (uintptr_t)function->dso :
					    0,
				 gap->size };
	char place[HWCLOCK_MESSAGE_MAX / 2];

	if (tracks->told.count >= MAX_ERRORS_TOLD ||
	    map_find(&tracks->told, key) || !map_get(&tracks->told, key, bool))
		return;
	snprintf(place, sizeof(place), "0x%" PRIx64 "%s%.200s%s%.200s", gap->to,
		 function ? " in " : "", function ? function->shown.name : "",
		 function ? " of " : "", function ? function->shown.dso : "");
	if (gap->size == FLOW_MISMATCH)
		hwclock_recording_warn(
			tracks->recording,
			kernel ? HWCLOCK_PROBLEM_NO_KERNEL_CODE :
				 HWCLOCK_PROBLEM_CODE_MISMATCH,
			"%s: the code at %s is not what the trace ran", name,
			place);
	else if (gap->size == FLOW_BAD_INSTRUCTION)
		recording_warn(
			tracks->recording, CODE_MISMATCH,
			"%s: the instruction at %s is invalid, or of a kind that is not known",
			name, place);
	else if (gap->size == FLOW_REPLACED_CODE)
		recording_warn(
			tracks->recording, OTHER,
			"%s: the code at %s was replaced between two timing packets, so it is not known which ran; record with intel_pt/cyc/",
			name, place);
	else if (!kernel && function && function->dso->problem)
		hwclock_resolver_tell(tracks->symbols, function->dso);
	else
		hwclock_recording_warn(tracks->recording,
				       kernel ? HWCLOCK_PROBLEM_NO_KERNEL_CODE :
						HWCLOCK_PROBLEM_UNMAPPED_CODE,
				       "%s: the %s at %s is not at hand", name,
				       kernel ? "kernel's code" : "code",
				       place);
}

static void find_thread(struct flow_track *track, uint64_t ticks)
{
	if (ticks < track->owned.until)
		return;
	track->owned = ALL_TIME;
	track->thread = hwclock_owner_at(track->all->recording, track->queue,
					 ticks, &track->owned);
}

/* The trace shows the very instruction at which the kernel changes stacks. */
static void switch_threads(struct flow_track *track, uint64_t ticks)
{
	const struct hwclock_thread *last = track->thread;

	find_thread(track, ticks);
	for (int i = 0; i < SWITCH_RECORDS && track->thread == last &&
			track->owned.until < UINT64_MAX;
	     i++)
		find_thread(track, track->owned.until);
}

void hwclock_flow_track_note(struct flow_track *track,
			     const struct flow_step *step)
{
	switch (step->kind) {
	case FLOW_JUMP:
		switch_threads(track, step->time);
		break;
	case FLOW_RESUME:
		if (step->to && !is_kernel_address(step->to))
			find_thread(track, step->time);
		break;
	case FLOW_START:
	case FLOW_SYNC:
		if (!track->running)
			find_thread(track, step->time);
		/* A PSB in code that cannot be read is followed by the same gap again. */
		if (step->kind == FLOW_SYNC && track->in_gap &&
		    !step->is_readable)
			break;
		track->running = true;
		track->in_gap = false;
		break;
	case FLOW_GAP:
		if (step->size >= FLOW_NO_CODE && !track->in_gap) {
			track->errors++;
			tell(track->all, step);
		}
		track->in_gap =
			step->size >= FLOW_NO_CODE ||
			(track->in_gap && step->size == FLOW_UNKNOWN_RETURN);
		track->running = false;
		break;
	case FLOW_STOP:
		track->running = false;
		break;
	default:
		break;
	}
}
