// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "detail.h"

#define COUNTER_BYTES (PACKET_BARE_BYTES + 9)
#define MERGED_BYTES (2 * PACKET_BARE_BYTES + 28) /* and a name */
#define TRACK_BYTES 96 /* its declaration, and its share of its owner's */

/* A slice as long as a bucket is never merged, with either neighbour. */
static int level_of(const struct track *track, const struct item *item)
{
	uint64_t bits = (item->event.ns ^ track->last_start) |
			(item->end - item->event.ns) |
			(track->last_end - track->last_start);

	if (!track->count)
		return DETAIL_LEVELS - 1;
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

static void write_waiting(struct detail *detail, struct track *track)
{
	uint64_t id = tracks_id(detail->tracks, track);
	struct item *item = &track->first;
	FILE *out = detail->tracks->out;
	char name[PACKET_TEXT_MAX];

	if (track_is_counter(track->kind)) {
		packet_counter(out, id, track->last_start, item->value);
	} else if (track->count > 1) {
		struct packet_event merged = { item->event.ns, name, {}, 0 };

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
static void hold(struct detail *detail, struct track *track,
		 const struct item *item)
{
	track->first = *item;
	track->count = 0;
	track->mixed_names = false;
	for (int i = 0; i < item->event.nr_args; i++) {
		struct packet_arg *arg = &track->first.event.args[i];

		if (!arg->text)
			continue;
		free(track->text);
		arg->text = track->text = strdup(arg->text);
		detail->tracks->no_memory |= !track->text;
	}
}

void detail_add(struct detail *detail, struct track *track,
		const struct item *item)
{
	int level;

	if (!track)
		return;
	level = level_of(track, item);
	if (!detail->surveyed) {
		detail->bytes[track->kind][level] +=
			bytes_of(track, item) +
			(track->count ? 0 : TRACK_BYTES);
	} else if (level >= detail->floor[track->kind]) {
		if (track->count)
			write_waiting(detail, track);
		hold(detail, track, item);
	} else {
		track->first.value = item->value;
		track->mixed_names |= item->event.name !=
				      track->first.event.name;
		/* A counter loses nothing by keeping one value a nanosecond. */
		detail->merged[track->kind] += level ||
					       !track_is_counter(track->kind);
	}
	track->count++;
	track->last_start = item->event.ns;
	track->last_end = item->end;
}

void detail_flush(struct detail *detail)
{
	for (struct owner *o = detail->tracks->owners; o; o = o->next) {
		for (int kind = 0; kind < NR_TRACK_KINDS; kind++) {
			struct track *track = o->tracks[kind];

			if (!track || !track->count)
				continue;
			if (detail->surveyed)
				write_waiting(detail, track);
			track->count = 0;
		}
	}
}

static uint64_t bytes_above_floor(const struct detail *detail, int kind)
{
	uint64_t bytes = 0;

	for (int level = detail->floor[kind]; level < DETAIL_LEVELS; level++)
		bytes += detail->bytes[kind][level];
	return bytes;
}

/* The largest kind gives way first, so that rare events keep their detail. */
void detail_choose(struct detail *detail, uint64_t max_bytes)
{
	detail_flush(detail);
	detail->surveyed = true;
	for (int kind = 0; kind < NR_TRACK_KINDS; kind++)
		detail->floor[kind] = track_is_counter(kind);

	for (;;) {
		uint64_t total = 0, most = 0;
		int largest = -1;

		for (int kind = 0; kind < NR_TRACK_KINDS; kind++) {
			uint64_t bytes = bytes_above_floor(detail, kind);

			total += bytes;
			if (bytes > most &&
			    detail->floor[kind] < DETAIL_LEVELS - 1) {
				most = bytes;
				largest = kind;
			}
		}
		if (total <= max_bytes || largest < 0)
			return;
		detail->floor[largest]++;
	}
}

uint64_t detail_bucket_ns(const struct detail *detail, enum track_kind kind)
{
	return detail->floor[kind] ? 1ULL << (detail->floor[kind] - 1) : 0;
}
