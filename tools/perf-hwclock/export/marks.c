// SPDX-License-Identifier: GPL-2.0
/*
 * Slices on one track must nest, and a thread's spans need not: an event loop
 * has many requests open at once. Those that cross others go to further lanes.
 */
#include <stdlib.h>

#include "../message.h"
#include "analysis/spans.h"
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
	const struct thread *thread; /* NULL if the recording does not know it */
};

static int by_thread_and_time(const void *left, const void *right)
{
	const struct placed_mark *a = left, *b = right;

	if (a->mark->tid != b->mark->tid)
		return a->mark->tid < b->mark->tid ? -1 : 1;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->end != b->end)
		return a->end > b->end ? -1 : 1;
	return (a->mark > b->mark) - (a->mark < b->mark);
}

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
	struct packet_event event = { placed->start, placed->mark->name, {}, 0 };
	struct lane *lane = find_lane(lanes, placed);

	if (!lane || hwclock_grow(&lane->ends, &lane->capacity, lane->depth + 1,
				  sizeof(*lane->ends)))
		return HWCLOCK_ESYS;
	packet_add_number(&event, "tsc", placed->mark->tsc);
	if (placed->mark->is_span) {
		packet_begin(lanes->tracks->out, lane->id, &event);
		lane->ends[lane->depth++] = placed->end;
	} else {
		packet_instant(lanes->tracks->out, lane->id, &event);
	}
	return 0;
}

/* Write the marks of the first one's thread, and step past them. */
static int write_thread(struct tracks *tracks, const struct placed_mark **at,
			const struct placed_mark *end)
{
	const struct thread *thread = (*at)->thread;
	int32_t tid = (*at)->mark->tid;
	enum owner_kind kind = tid > 0 ? OWNER_THREAD : OWNER_RECORDING;
	struct lanes lanes = {
		.tracks = tracks,
		.owner = tracks_thread(tracks, thread) ?:
				 tracks_owner(tracks, kind, tid),
	};
	int err = lanes.owner ? 0 : hwclock_fail_errno("cannot add a track");

	for (; !err && *at < end && (*at)->mark->tid == tid &&
	       (*at)->thread == thread;
	     ++*at)
		err = write_mark(&lanes, *at);
	for (size_t i = 0; i < lanes.count; i++) {
		close_until(&lanes, &lanes.items[i], UINT64_MAX);
		free(lanes.items[i].ends);
	}
	free(lanes.items);
	return err;
}

static size_t place_marks(const struct reader *reader,
			  const struct markers *markers,
			  struct placed_mark *placed)
{
	size_t count = 0, unplaced = 0;

	for (size_t i = 0; i < markers->count; i++) {
		const struct hwclock_mark *mark =
			hwclock_marks_get(markers->table, i);
		struct placed_mark one = {
			hwclock_timeline_to_ns(reader->timeline, mark->tsc),
			hwclock_timeline_to_ns(reader->timeline, mark->end),
			mark,
			hwclock_mark_thread(reader->recording, mark),
		};

		if (!markers_selected(reader, mark))
			continue;
		if (one.end > INT64_MAX || one.start > one.end)
			unplaced++;
		else
			placed[count++] = one;
	}
	if (unplaced)
		pr_warning(
			"left out %zu marks whose times this recording's clock cannot show",
			unplaced);
	return count;
}

int export_marks(struct exporter *exporter, const struct markers *markers)
{
	const struct placed_mark *at;
	struct placed_mark *placed;
	size_t count;
	int err = 0;

	if (!markers->count)
		return 0;
	if (!hwclock_timeline_info(exporter->reader->timeline)->has_ns)
		return hwclock_fail(
			HWCLOCK_EDATA,
			"%s has no conversion from ticks to nanoseconds for the marks",
			exporter->reader->input);
	placed = calloc(markers->count, sizeof(*placed));
	if (!placed)
		return hwclock_fail_errno("cannot sort the marks");
	count = place_marks(exporter->reader, markers, placed);
	qsort(placed, count, sizeof(*placed), by_thread_and_time);
	for (at = placed; !err && at < placed + count;)
		err = write_thread(&exporter->tracks, &at, placed + count);
	free(placed);
	return err;
}
