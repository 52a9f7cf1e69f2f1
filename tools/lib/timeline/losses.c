// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "timeline/losses.h"

/* A key beside those of the CPUs and LOSS_ANY_CPU. */
#define UNKNOWN_CPU (-2)

struct window {
	uint64_t start, end;
};

/* In the end they are in order, and none touches the next. */
struct windows {
	struct window *list;
	size_t count, capacity;
};

struct buffer {
	int32_t cpu;
	uint64_t last_time;
	uint64_t holes; /* before its last record */
	/* The windows of a loss that the last record told of. */
	struct windows *open[2];
	size_t at[2];
};

static int add_window(struct losses *losses, int32_t key, struct window window,
		      struct windows **windows, size_t *at)
{
	struct windows *to = map_get(&losses->by_cpu, key, struct windows);

	if (!to || hwclock_grow(&to->list, &to->capacity, to->count + 1,
				sizeof(window)))
		return HWCLOCK_ESYS;
	*windows = to;
	*at = to->count;
	to->list[to->count++] = window;
	return 0;
}

int hwclock_losses_add(struct losses *losses, struct loss_place place,
		       uint64_t time, bool tells_of_loss)
{
	const int32_t keys[] = { LOSS_ANY_CPU,
				 place.cpu < 0 ? UNKNOWN_CPU : place.cpu };
	struct buffer *buffer =
		map_get(&losses->buffers, place.buffer, struct buffer);
	int err = 0;

	if (!buffer)
		return HWCLOCK_ESYS;
	tells_of_loss |= buffer->holes != losses->holes;
	for (size_t i = 0; i < ARRAY_SIZE(keys) && !err; i++) {
		struct window *open =
			buffer->open[i] ?
				&buffer->open[i]->list[buffer->at[i]] :
				NULL;

		/* The record behind a LOST was stamped a moment before it. */
		if (open && open->start < time && time < open->end)
			open->end = time;
		buffer->open[i] = NULL;
		if (tells_of_loss)
			err = add_window(losses, keys[i],
					 (struct window){ buffer->last_time,
							  time },
					 &buffer->open[i], &buffer->at[i]);
	}
	if (place.buffer < 0)
		*buffer = (struct buffer){ 0 };
	else
		buffer->last_time = time;
	buffer->cpu = place.cpu;
	buffer->holes = losses->holes;
	return err;
}

static void join(struct windows *windows)
{
	size_t count = 0;

	if (windows->count)
		qsort(windows->list, windows->count, sizeof(*windows->list),
		      compare_leading_u64);
	for (size_t i = 0; i < windows->count; i++) {
		struct window window = windows->list[i];

		if (window.end <= window.start)
			continue;
		if (!count || window.start > windows->list[count - 1].end)
			windows->list[count++] = window;
		else if (window.end > windows->list[count - 1].end)
			windows->list[count - 1].end = window.end;
	}
	windows->count = count;
}

int hwclock_losses_finish(struct losses *losses)
{
	struct windows *windows;
	struct buffer *buffer;
	int err = 0;

	/* A hole may have held the last records of a buffer. */
	map_for_each(&losses->buffers, buffer) {
		const int32_t *key = hwclock_map_key(buffer);

		if (!err && buffer->holes != losses->holes)
			err = hwclock_losses_add(
				losses,
				(struct loss_place){ *key, buffer->cpu },
				UINT64_MAX, true);
	}
	hwclock_map_free(&losses->buffers);
	map_for_each(&losses->by_cpu, windows)
		join(windows);
	return err;
}

void hwclock_losses_free(struct losses *losses)
{
	struct windows *windows;

	map_for_each(&losses->by_cpu, windows)
		free(windows->list);
	hwclock_map_free(&losses->by_cpu);
	hwclock_map_free(&losses->buffers);
}

static uint64_t first_in(const struct losses *losses, int32_t key,
			 uint64_t start, uint64_t end)
{
	const struct windows *windows = map_find(&losses->by_cpu, key);
	size_t at;

	if (!windows || !windows->count)
		return end;
	at = last_at_most(windows->list, windows->count, sizeof(*windows->list),
			  start);
	at += windows->list[at].end <= start;
	if (at == windows->count || windows->list[at].start >= end)
		return end;
	return windows->list[at].start > start ? windows->list[at].start :
						 start;
}

uint64_t hwclock_losses_first(const struct losses *losses, int32_t cpu,
			      uint64_t start, uint64_t end)
{
	if (cpu < 0)
		return first_in(losses, LOSS_ANY_CPU, start, end);
	return first_in(losses, UNKNOWN_CPU, start,
			first_in(losses, cpu, start, end));
}
