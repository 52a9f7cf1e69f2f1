// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/windows.h"
#include "perf-hwclock/analysis.h"

int hwclock_windows_add(struct windows *windows,
			const struct hwclock_thread *thread,
			struct window window)
{
	struct window_list *list = thread ? map_get(&windows->threads,
						    thread->index,
						    struct window_list) :
					    &windows->shared;

	if (!list || hwclock_grow(&list->items, &list->capacity,
				  list->count + 1, sizeof(window)))
		return HWCLOCK_ESYS;
	list->items[list->count++] = window;
	return 0;
}

static void finish(struct window_list *list, bool merge)
{
	struct window *last = list->items;

	if (!list->count) {
		/* So that the end of an empty list is a pointer too. */
		hwclock_grow(&list->items, &list->capacity, 1, sizeof(*last));
		return;
	}
	qsort(list->items, list->count, sizeof(*last), compare_leading_u64);
	if (!merge)
		return;
	for (size_t i = 1; i < list->count; i++) {
		struct window window = list->items[i];

		window.before = last->before + (last->end - last->start);
		if (window.start <= last->end)
			last->end = max_u64(last->end, window.end);
		else
			*++last = window;
	}
	list->count = last + 1 - list->items;
}

void hwclock_windows_finish(struct windows *windows, bool merge)
{
	struct window_list *list;

	map_for_each(&windows->threads, list)
		finish(list, merge);
	finish(&windows->shared, merge);
}

struct chooser {
	struct windows *windows;
	const struct hwclock_recording *recording;
	const struct filter *filter;
};

static int add_span(void *context, const struct hwclock_mark *mark)
{
	const struct chooser *chooser = context;
	const struct hwclock_recording *recording = chooser->recording;
	const struct filter *filter = chooser->filter;
	uint64_t start = hwclock_unwrap_tsc(recording->time, mark->tsc);
	const struct hwclock_thread *thread;

	if (!mark->is_span ||
	    !hwclock_mark_is_selected(recording, &filter->selection, mark))
		return 0;
	thread = hwclock_recording_find_thread(
		recording, mark->tid,
		hwclock_recording_time_of(recording, mark->tsc));
	/* A bare stream has no threads, so its one is every span's. */
	if (!thread && mark->tid >= 0 && recording->machine.nr_threads)
		return 0;
	return hwclock_windows_add(
		chooser->windows, thread,
		(struct window){ .start = max_u64(start, filter->start),
				 .end = min_u64(start + (mark->end - mark->tsc),
						filter->end) });
}

int hwclock_windows_select(struct windows *windows,
			   const struct hwclock_recording *recording,
			   const struct filter *filter, bool *all)
{
	const struct hwclock_selection *selection = &filter->selection;
	int err;

	*all = !selection->span_name && !filter->start &&
	       filter->end == UINT64_MAX;
	if (selection->span_name)
		err = hwclock_marks_each(selection->mark_table, add_span,
					 &(struct chooser){ windows, recording,
							    filter });
	else
		err = hwclock_windows_add(
			windows, NULL,
			(struct window){
				.start = filter->start,
				.end = max_u64(filter->start, filter->end) });
	hwclock_windows_finish(windows, true);
	return err;
}

void hwclock_windows_free(struct windows *windows)
{
	struct window_list *list;

	map_for_each(&windows->threads, list)
		free(list->items);
	hwclock_map_free(&windows->threads);
	free(windows->shared.items);
}

const struct window_list *
hwclock_windows_of(const struct windows *windows,
		   const struct hwclock_thread *thread)
{
	return (thread ? map_find(&windows->threads, thread->index) : NULL) ?:
		       &windows->shared;
}

static const struct window *last_before(const struct window_list *list,
					uint64_t ticks)
{
	if (!list->count || list->items->start > ticks)
		return NULL;
	return &list->items[last_at_most(list->items, list->count,
					 sizeof(*list->items), ticks)];
}

uint64_t hwclock_windows_until(const struct window_list *list, uint64_t ticks)
{
	const struct window *window = last_before(list, ticks);

	return window ? window->before +
				(min_u64(ticks, window->end) - window->start) :
			0;
}

bool hwclock_windows_have(const struct window_list *list, uint64_t ticks)
{
	const struct window *window = last_before(list, ticks);

	return window && ticks <= window->end;
}
