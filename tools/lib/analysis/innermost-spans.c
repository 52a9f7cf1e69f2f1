// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/innermost-spans.h"

/* Of one thread. */
struct open_spans {
	struct innermost_span *heap; /* the innermost first */
	size_t count, capacity;
	uint64_t reached; /* by the stretches so far */
};

struct finder {
	const struct hwclock_recording *recording;
	struct lanes *lanes;
	struct open_spans *threads;
};

static bool is_inside(const struct innermost_span *a,
		      const struct innermost_span *b)
{
	return a->end < b->end || (a->end == b->end && a->start > b->start);
}

static int push(struct open_spans *open, struct innermost_span span)
{
	size_t at = open->count;
	int err = hwclock_grow(&open->heap, &open->capacity, at + 1,
			       sizeof(span));

	if (err)
		return err;
	for (; at && is_inside(&span, &open->heap[(at - 1) / 2]);
	     at = (at - 1) / 2)
		open->heap[at] = open->heap[(at - 1) / 2];
	open->heap[at] = span;
	open->count++;
	return 0;
}

static void pop(struct open_spans *open)
{
	struct innermost_span *heap = open->heap, last = heap[--open->count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < open->count; at = child) {
		if (child + 1 < open->count &&
		    is_inside(&heap[child + 1], &heap[child]))
			child++;
		if (!is_inside(&heap[child], &last))
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
}

/* Add the thread's stretches up to @time. */
static int advance(struct finder *finder, size_t thread, uint64_t time)
{
	struct open_spans *open = &finder->threads[thread];

	while (open->count && open->reached < time) {
		struct innermost_span stretch = open->heap[0];
		int err;

		if (stretch.end <= time)
			pop(open);
		stretch.start = open->reached;
		stretch.end = min_u64(stretch.end, time);
		if (stretch.end <= stretch.start)
			continue;
		open->reached = stretch.end;
		err = hwclock_lanes_add(finder->lanes, thread, &stretch);
		if (err)
			return err;
	}
	open->reached = max_u64(open->reached, time);
	return 0;
}

static int add_mark(void *context, const struct hwclock_mark *mark)
{
	struct finder *finder = context;
	const struct hwclock_recording *recording = finder->recording;
	struct innermost_span span = { .name = mark->name, .id = mark->id };
	const struct hwclock_thread *thread;
	int err;

	if (!mark->is_span)
		return 0;
	span.start = hwclock_recording_time_of(recording, mark->tsc);
	span.end = hwclock_recording_time_of(recording, mark->end);
	thread = hwclock_recording_find_thread(recording, mark->tid, span.end);
	if (!thread)
		return 0;
	err = advance(finder, thread->index, span.start);
	if (err)
		return err;
	return push(&finder->threads[thread->index], span);
}

int hwclock_find_innermost_spans(const struct hwclock_recording *recording,
				 const struct hwclock_marks *marks,
				 struct lanes *lanes)
{
	struct finder finder = { recording, lanes, NULL };
	size_t count = recording->machine.nr_threads;
	int err =
		hwclock_calloc(&finder.threads, count, sizeof(*finder.threads));

	if (err)
		return err;
	err = hwclock_marks_each(marks, add_mark, &finder);
	for (size_t i = 0; i < count; i++) {
		if (!err)
			err = advance(&finder, i, UINT64_MAX);
		free(finder.threads[i].heap);
	}
	free(finder.threads);
	return err;
}
