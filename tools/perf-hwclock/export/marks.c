// SPDX-License-Identifier: GPL-2.0
/*
 * Slices on one track must nest, and a thread's spans need not: an event loop
 * has many requests open at once. Those that cross others go to further lanes.
 */
#include <stdlib.h>

#include "../message.h"
#include "exporter.h"

/* With many lanes, trying each for every span would take quadratic time. */
#define LANES_TRIED 16UL

struct lane {
	uint64_t id;
	uint64_t *ends; /* of the open spans, the outermost first */
	size_t depth, capacity;
};

/* One thread's. */
struct lanes {
	struct tracks *tracks;
	struct owner *owner;
	struct lane *items;
	size_t count, capacity, cursor;
};

struct placed_mark {
	uint64_t start, end; /* nanoseconds */
	const struct hwclock_mark *mark;
};

static void close_until(struct lanes *lanes, struct lane *lane, uint64_t ns)
{
	while (lane->depth && lane->ends[lane->depth - 1] <= ns)
		packet_end(lanes->tracks->out, lane->id,
			   lane->ends[--lane->depth]);
}

static struct lane *add_lane(struct lanes *lanes)
{
	struct owner *owner = lanes->owner;
	struct lane *lane;
	char name[32] = "marks";

	if (hwclock_grow(&lanes->items, &lanes->capacity, lanes->count + 1,
			 sizeof(*lane)))
		return NULL;
	lane = &lanes->items[lanes->count++];
	*lane = (struct lane){};
	if (lanes->count > 1)
		snprintf(name, sizeof(name), "marks %zu", lanes->count);
	if (lanes->count == 1 && owner->kind == OWNER_THREAD)
		lane->id = tracks_owner_id(lanes->tracks, owner);
	else
		lane->id = tracks_new_id(lanes->tracks, owner, name, false);
	return lane;
}

/* The first few lanes are always tried, and the others in turn. */
static struct lane *find_lane(struct lanes *lanes,
			      const struct placed_mark *placed)
{
	for (size_t i = 0; i < lanes->count && i < 2 * LANES_TRIED; i++) {
		struct lane *lane = &lanes->items[i];

		if (i >= LANES_TRIED)
			lane = &lanes->items[LANES_TRIED +
					     lanes->cursor++ % (lanes->count -
								LANES_TRIED)];
		close_until(lanes, lane, placed->start);
		if (!lane->depth || placed->end <= lane->ends[lane->depth - 1])
			return lane;
	}
	return add_lane(lanes);
}

static int write_mark(struct lanes *lanes, const struct placed_mark *placed)
{
	struct packet_event event = { .ns = placed->start,
				      .name = placed->mark->name,
				      .flow = placed->mark->id };
	struct lane *lane = find_lane(lanes, placed);

	if (!lane || hwclock_grow(&lane->ends, &lane->capacity, lane->depth + 1,
				  sizeof(*lane->ends)))
		return HWCLOCK_ESYS;
	packet_add_number(&event, "tsc", placed->mark->tsc);
	if (placed->mark->id)
		packet_add_number(&event, "id", placed->mark->id);
	if (placed->mark->is_open)
		packet_add_number(&event, "open", 1);
	if (placed->mark->is_span) {
		packet_begin(lanes->tracks->out, lane->id, &event);
		lane->ends[lane->depth++] = placed->end;
	} else {
		packet_instant(lanes->tracks->out, lane->id, &event);
	}
	return 0;
}

/* @threads has the lanes of each owner. */
static int add_mark(struct exporter *exporter, struct map *threads,
		    const struct hwclock_event *event, size_t *unplaced)
{
	const struct hwclock_recording *recording = exporter->reader->recording;
	const struct hwclock_mark *mark = event->mark;
	struct tracks *tracks = &exporter->tracks;
	const struct placed_mark placed = {
		hwclock_recording_to_ns(recording, mark->tsc),
		hwclock_recording_to_ns(recording, mark->end),
		mark,
	};
	struct lanes *lanes;
	uintptr_t key;
	struct owner *owner;

	if (!hwclock_mark_is_selected(recording, &exporter->reader->selection,
				      mark))
		return 0;
	if (placed.end > INT64_MAX || placed.start > placed.end) {
		++*unplaced;
		return 0;
	}
	owner = tracks_thread(tracks, event->thread) ?:
						       tracks_owner(tracks,
					    mark->tid > 0 ? OWNER_THREAD :
										    OWNER_RECORDING,
								    mark->tid);
	key = (uintptr_t)owner;
	lanes = owner ? map_get(threads, key, struct lanes) : NULL;
	if (!lanes)
		return HWCLOCK_ESYS;
	lanes->tracks = tracks;
	lanes->owner = owner;
	return write_mark(lanes, &placed);
}

static void end_lanes(struct lanes *lanes)
{
	for (size_t i = 0; i < lanes->count; i++) {
		close_until(lanes, &lanes->items[i], UINT64_MAX);
		free(lanes->items[i].ends);
	}
	free(lanes->items);
}

int export_marks(struct exporter *exporter)
{
	const struct reader *reader = exporter->reader;
	/* A span that starts before --time may still reach into it. */
	const struct hwclock_selection all = {
		.sz = sizeof(all),
		.kinds = HWCLOCK_KIND_BIT(HWCLOCK_KIND_MARK),
		.mark_table = reader->selection.mark_table,
	};
	const struct hwclock_event *event;
	struct hwclock_iterator *marks;
	struct map threads = { 0 };
	struct lanes *lanes;
	size_t unplaced = 0;
	int err;

	if (!hwclock_marks_count(all.mark_table))
		return 0;
	if (!reader->info->has_ns)
		return hwclock_fail(
			HWCLOCK_EDATA,
			"%s has no conversion from ticks to nanoseconds for the marks",
			reader->input);
	err = hwclock_iterator_open(&marks, reader->recording, &all);
	while (!err)
		err = hwclock_iterator_next(marks, &event) ?:
			      add_mark(exporter, &threads, event, &unplaced);
	hwclock_iterator_close(marks);
	map_for_each(&threads, lanes)
		end_lanes(lanes);
	hwclock_map_free(&threads);
	if (unplaced)
		pr_warning(
			"left out %zu marks whose times this recording's clock cannot show",
			unplaced);
	return err == HWCLOCK_END ? 0 : err;
}
