// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "thinning.h"

#define COUNTER_BYTES (PACKET_BARE_BYTES + 9)
#define MERGED_BYTES (2 * PACKET_BARE_BYTES + 28) /* and a name */
#define DECLARATION_BYTES 40 /* of a track, thread or process, without a name */

/* A slice as long as a bucket is never merged, with either neighbour. */
static int level_of(const struct track *track, const struct item *item)
{
	uint64_t bits = (item->event.ns ^ track->last_start) |
			(item->end - item->event.ns) |
			(track->last_end - track->last_start);

	if (!track->count)
		return THINNING_LEVELS - 1;
	return bits ? 64 - __builtin_clzll(bits) : 0;
}

/* Enough for @item, whether it stays alone or others join it. */
static uint64_t bytes_of(const struct track *track, const struct item *item)
{
	uint64_t alone, merged;

	if (track_is_counter(track->kind))
		return COUNTER_BYTES;
	alone = packet_bytes(&item->event) + item->is_slice * PACKET_BARE_BYTES;
	merged = MERGED_BYTES + strlen(item->event.name);
	return alone > merged ? alone : merged;
}

static void write_waiting(struct thinning *thinning, struct track *track)
{
	uint64_t id = tracks_id(thinning->tracks, track);
	struct item *item = &track->first;
	FILE *out = thinning->tracks->out;
	char name[PACKET_TEXT_MAX];

	if (track_is_counter(track->kind)) {
		packet_counter(out, id, track->last_start, item->value);
	} else if (track->count > 1) {
		struct packet_event merged = { .ns = item->event.ns,
					       .name = name };

		snprintf(name, sizeof(name), "%s (merged)",
			 track->mixed_names ? "several" : item->event.name);
		packet_add_number(&merged, "count", track->count);
		packet_begin(out, id, &merged);
		packet_end(out, id, track->last_end);
	} else if (item->is_slice) {
		packet_begin(out, id, &item->event);
		packet_end(out, id, item->end);
	} else {
		packet_instant(out, id, &item->event);
	}
}

/* Names last as long as the timeline does, but a text only until its next step. */
static void hold(struct thinning *thinning, struct track *track,
		 const struct item *item)
{
	track->first = *item;
	track->count = 0;
	track->mixed_names = false;
	for (int i = 0; i < item->event.nr_args; i++) {
		struct packet_arg *arg = &track->first.event.args[i];

		if (!arg->text)
			continue;
		free(track->texts[i]);
		arg->text = track->texts[i] = strdup(arg->text);
		thinning->tracks->no_memory |= !arg->text;
	}
}

/* A track's name has its owner's in it, and a thread may need a process too. */
static uint64_t declaration_bytes(const struct track *track)
{
	const struct owner *owner = track->owner;
	uint64_t one =
		DECLARATION_BYTES + (owner->name ? strlen(owner->name) : 0);

	return strlen(track_name(track->kind)) +
	       (owner->kind == OWNER_THREAD && !owner->items ? 3 : 1) * one;
}

static void survey(struct thinning *thinning, struct track *track,
		   const struct item *item, int level)
{
	uint64_t bytes = bytes_of(track, item);

	/* No bucket is wide enough to save a track's first item. */
	if (track->count)
		thinning->bytes[track->kind][level] += bytes;
	else
		track->owner->least_bytes += bytes + declaration_bytes(track);
	track->owner->items++;
}

void thinning_add(struct thinning *thinning, struct track *track,
		  const struct item *item)
{
	int level;

	if (!track || track->owner->left_out)
		return;
	level = level_of(track, item);
	if (!thinning->surveyed) {
		survey(thinning, track, item, level);
	} else if (level >= thinning->floor[track->kind]) {
		if (track->count)
			write_waiting(thinning, track);
		hold(thinning, track, item);
	} else {
		track->first.value = item->value;
		track->mixed_names |= item->event.name !=
				      track->first.event.name;
		/* A counter loses nothing by keeping one value a nanosecond. */
		thinning->merged[track->kind] += level ||
						 !track_is_counter(track->kind);
	}
	track->count++;
	track->last_start = item->event.ns;
	track->last_end = item->end;
}

void thinning_flush(struct thinning *thinning)
{
	struct owner *owner;

	map_for_each(&thinning->tracks->owners, owner) {
		for (int kind = 0; kind < NR_TRACK_KINDS; kind++) {
			struct track *track = owner->tracks[kind];

			if (!track || !track->count)
				continue;
			if (thinning->surveyed)
				write_waiting(thinning, track);
			track->count = 0;
		}
	}
}

static uint64_t bytes_above_floor(const struct thinning *thinning, int kind)
{
	uint64_t bytes = 0;

	for (int level = thinning->floor[kind]; level < THINNING_LEVELS;
	     level++)
		bytes += thinning->bytes[kind][level];
	return bytes;
}

static int fewest_items_first(const void *a, const void *b)
{
	const struct owner *x = *(void *const *)a, *y = *(void *const *)b;

	if (x->items != y->items)
		return x->items < y->items ? -1 : 1;
	return (x->number < y->number) - (x->number > y->number);
}

/*
 * Take from *@room what the tracks need however much is merged. If that is too
 * much, the quietest threads go until half is left for the others' detail.
 */
static int fit_owners(struct thinning *thinning, uint64_t *room)
{
	const struct map *owners = &thinning->tracks->owners;
	void **threads = calloc(owners->count + 1, sizeof(*threads));
	uint64_t needed = 0, allowed;
	struct owner *owner;
	size_t count = 0;

	if (!threads)
		return hwclock_fail_errno("cannot sort the threads");
	map_for_each(owners, owner) {
		needed += owner->least_bytes;
		if (owner->kind == OWNER_THREAD && owner->items)
			threads[count++] = owner;
	}
	qsort(threads, count, sizeof(*threads), fewest_items_first);
	allowed = needed > *room ? *room / 2 : *room;
	while (needed > allowed && thinning->threads_left_out < count) {
		owner = threads[thinning->threads_left_out++];
		owner->left_out = true;
		needed -= owner->least_bytes;
	}
	*room -= needed < *room ? needed : *room;
	free(threads);
	return 0;
}

/* The largest kind gives way first, so that rare events keep their detail. */
int thinning_choose(struct thinning *thinning, uint64_t max_bytes)
{
	int err = fit_owners(thinning, &max_bytes);

	thinning_flush(thinning);
	thinning->surveyed = true;
	for (int kind = 0; kind < NR_TRACK_KINDS; kind++)
		thinning->floor[kind] = track_is_counter(kind);

	for (;;) {
		uint64_t total = 0, most = 0;
		int largest = -1;

		for (int kind = 0; kind < NR_TRACK_KINDS; kind++) {
			uint64_t bytes = bytes_above_floor(thinning, kind);

			total += bytes;
			if (bytes > most &&
			    thinning->floor[kind] < THINNING_LEVELS - 1) {
				most = bytes;
				largest = kind;
			}
		}
		if (total <= max_bytes || largest < 0)
			return err;
		thinning->floor[largest]++;
	}
}

uint64_t thinning_bucket_ns(const struct thinning *thinning,
			    enum track_kind kind)
{
	return thinning->floor[kind] ? 1ULL << (thinning->floor[kind] - 1) : 0;
}
