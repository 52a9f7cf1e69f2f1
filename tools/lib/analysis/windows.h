/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The stretches of each thread's time that an analysis looks at, such as spans. */
#ifndef HWCLOCK_ANALYSIS_WINDOWS_H
#define HWCLOCK_ANALYSIS_WINDOWS_H

#include "timeline/filter.h"

struct window {
	uint64_t start, end; /* ticks */
	uint64_t before; /* after merging: the length of the earlier windows */
	void *tag;
};

/* By their starts. */
struct window_list {
	struct window *items;
	size_t count, capacity;
};

/* All zeros is none. */
struct windows {
	struct map threads; /* lists, by the thread's index */
	struct window_list
		shared; /* for the threads that have none of their own */
};

/* @thread is NULL for a shared one. */
int hwclock_windows_add(struct windows *windows,
			const struct hwclock_thread *thread,
			struct window window);
/* With @merge, those that overlap become one. */
void hwclock_windows_finish(struct windows *windows, bool merge);
/* The merged windows of the selection's spans, or of its times. *@all says that there is no limit. */
int hwclock_windows_select(struct windows *windows,
			   const struct hwclock_recording *recording,
			   const struct filter *filter, bool *all);
void hwclock_windows_free(struct windows *windows);

const struct window_list *
hwclock_windows_of(const struct windows *windows,
		   const struct hwclock_thread *thread);
/* For merged windows: how much of them lies before @ticks. */
uint64_t hwclock_windows_until(const struct window_list *list, uint64_t ticks);
/* For merged windows. */
bool hwclock_windows_have(const struct window_list *list, uint64_t ticks);

/* Step through those that reach into @start to @end. *@first is 0 at first, and @start never falls. */
#define windows_for_each(window, list, first, from, to)  \
	for ((window) = windows_skip(list, first, from); \
	     (window) < (list)->items + (list)->count && \
	     (window)->start <= (to);                    \
	     (window)++)

static inline const struct window *windows_skip(const struct window_list *list,
						size_t *first, uint64_t ticks)
{
	while (*first < list->count && list->items[*first].end < ticks)
		++*first;
	return list->items + *first;
}

#endif /* HWCLOCK_ANALYSIS_WINDOWS_H */
