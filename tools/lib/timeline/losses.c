// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "timeline/losses.h"

/* A key beside those of the CPUs and LOSS_ANY_CPU. */
#define UNKNOWN_CPU (-2)
/* A window is kept under LOSS_ANY_CPU, and under its own CPU. */
#define NR_KEYS 2

struct loss_window {
	uint64_t start, end;
};

/* Once finished, each list is in order, and no window touches the next. */
struct cpu_losses {
	struct loss_windows lost;
	/* These count only where they overlap a round with skipped data. */
	struct loss_windows around_skips;
};

struct loss_buffer {
	struct loss_place place;
	uint64_t last_time;
	uint64_t nr_skips; /* before its last record */
	/* If its last record told of a loss: the windows that this got. */
	bool after_loss;
	struct {
		struct loss_windows *windows;
		size_t index;
	} loss[NR_KEYS];
};

static int add_window(struct loss_windows *to, uint64_t start, uint64_t end)
{
	int err = hwclock_grow(&to->list, &to->capacity, to->count + 1,
			       sizeof(*to->list));

	if (err)
		return err;
	to->list[to->count++] = (struct loss_window){ start, end };
	return 0;
}

static int find_cpus(struct losses *losses, int32_t cpu,
		     struct cpu_losses *cpus[NR_KEYS])
{
	const int32_t keys[] = { LOSS_ANY_CPU, cpu < 0 ? UNKNOWN_CPU : cpu };

	for (int i = 0; i < NR_KEYS; i++) {
		cpus[i] = map_get(&losses->by_cpu, keys[i], struct cpu_losses);
		if (!cpus[i])
			return HWCLOCK_ESYS;
	}
	return 0;
}

static int add_loss(struct losses *losses, struct loss_buffer *buffer,
		    uint64_t time)
{
	struct cpu_losses *cpus[NR_KEYS];
	int err = find_cpus(losses, buffer->place.cpu, cpus);

	for (int i = 0; !err && i < NR_KEYS; i++) {
		buffer->loss[i].windows = &cpus[i]->lost;
		buffer->loss[i].index = cpus[i]->lost.count;
		err = add_window(&cpus[i]->lost, buffer->last_time, time);
	}
	buffer->after_loss = !err;
	return err;
}

/* The record behind a LOST record was stamped a moment before it. */
static void shorten_loss(struct loss_buffer *buffer, uint64_t time)
{
	for (int i = 0; i < NR_KEYS; i++) {
		struct loss_window *window =
			&buffer->loss[i].windows->list[buffer->loss[i].index];

		if (window->start < time && time < window->end)
			window->end = time;
	}
	buffer->after_loss = false;
}

/* Data was skipped between @buffer's last record and its next, at @time. */
static int add_skips(struct losses *losses, struct loss_buffer *buffer,
		     uint64_t time)
{
	struct cpu_losses *cpus[NR_KEYS];
	int err = find_cpus(losses, buffer->place.cpu, cpus);

	for (int i = 0; !err && i < NR_KEYS; i++)
		err = add_window(&cpus[i]->around_skips, buffer->last_time,
				 time);
	buffer->nr_skips = losses->nr_skips;
	return err;
}

/*
 * A round empties every buffer. So no record is older than one that came two
 * or more rounds before it, which bounds the times in a round on both sides.
 */
int hwclock_losses_skip(struct losses *losses)
{
	struct loss_windows *rounds = &losses->rounds_with_skips;

	losses->nr_skips++;
	if (rounds->count > losses->last_round.nr_rounds_with_skips)
		return 0;
	return add_window(rounds, losses->round_before.latest_time, UINT64_MAX);
}

void hwclock_losses_end_round(struct losses *losses)
{
	losses->round_before = losses->last_round;
	losses->last_round = (struct round_end){
		.latest_time = losses->latest_time,
		.nr_rounds_with_skips = losses->rounds_with_skips.count,
	};
}

static void see_time(struct losses *losses, uint64_t time)
{
	losses->latest_time = max_u64(losses->latest_time, time);
	while (losses->nr_ended < losses->round_before.nr_rounds_with_skips)
		losses->rounds_with_skips.list[losses->nr_ended++].end =
			losses->latest_time;
}

int hwclock_losses_add(struct losses *losses, struct loss_place place,
		       uint64_t time, bool tells_of_loss)
{
	struct loss_buffer *buffer = losses->last_buffer;
	int err = 0;

	/* The records of one buffer come in long runs. */
	if (!buffer || buffer->place.buffer != place.buffer) {
		buffer = map_get(&losses->buffers, place.buffer,
				 struct loss_buffer);
		if (!buffer)
			return HWCLOCK_ESYS;
		losses->last_buffer = buffer;
	}
	buffer->place = place;
	see_time(losses, time);

	/* A record of an unknown buffer says nothing about the records around it. */
	if (place.buffer < 0)
		return tells_of_loss ? add_loss(losses, buffer, time) : 0;
	if (buffer->after_loss)
		shorten_loss(buffer, time);
	if (tells_of_loss)
		err = add_loss(losses, buffer, time);
	if (!err && buffer->nr_skips != losses->nr_skips)
		err = add_skips(losses, buffer, time);
	buffer->last_time = time;
	return err;
}

int hwclock_losses_add_silence(struct losses *losses, uint64_t start,
			       uint64_t end)
{
	return add_window(&losses->silences, start, end);
}

static void join(struct loss_windows *windows)
{
	size_t count = 0;

	if (windows->count)
		qsort(windows->list, windows->count, sizeof(*windows->list),
		      compare_leading_u64);
	for (size_t i = 0; i < windows->count; i++) {
		struct loss_window window = windows->list[i];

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
	struct loss_buffer *buffer;
	struct cpu_losses *cpu;
	int err = 0;

	/* Skipped data may have held the last records of a buffer. */
	map_for_each(&losses->buffers, buffer) {
		if (!err && buffer->nr_skips != losses->nr_skips)
			err = add_skips(losses, buffer, UINT64_MAX);
	}
	hwclock_map_free(&losses->buffers);
	losses->last_buffer = NULL;
	map_for_each(&losses->by_cpu, cpu) {
		join(&cpu->lost);
		join(&cpu->around_skips);
	}
	join(&losses->rounds_with_skips);
	return err;
}

void hwclock_losses_free(struct losses *losses)
{
	struct cpu_losses *cpu;

	map_for_each(&losses->by_cpu, cpu) {
		free(cpu->lost.list);
		free(cpu->around_skips.list);
	}
	free(losses->rounds_with_skips.list);
	free(losses->silences.list);
	hwclock_map_free(&losses->by_cpu);
	hwclock_map_free(&losses->buffers);
}

/* The first time from @start on that is in one of @windows; at most @end. */
static uint64_t first_in(const struct loss_windows *windows, uint64_t start,
			 uint64_t end)
{
	size_t at;

	if (!windows->count)
		return end;
	at = last_at_most(windows->list, windows->count, sizeof(*windows->list),
			  start);
	at += windows->list[at].end <= start;
	if (at == windows->count || windows->list[at].start >= end)
		return end;
	return max_u64(windows->list[at].start, start);
}

static uint64_t first_in_both(const struct loss_windows *a,
			      const struct loss_windows *b, uint64_t start,
			      uint64_t end)
{
	while (start < end) {
		uint64_t in_a = first_in(a, start, end);

		start = first_in(b, in_a, end);
		if (start == in_a)
			return start;
	}
	return end;
}

static uint64_t first_missing(const struct losses *losses, int32_t key,
			      uint64_t start, uint64_t end)
{
	const struct cpu_losses *cpu = map_find(&losses->by_cpu, key);

	if (!cpu)
		return end;
	return first_in_both(&cpu->around_skips, &losses->rounds_with_skips,
			     start, first_in(&cpu->lost, start, end));
}

uint64_t hwclock_losses_search(const struct losses *losses, int32_t cpu,
			       uint64_t start, uint64_t end)
{
	if (cpu < 0)
		return first_missing(losses, LOSS_ANY_CPU, start, end);
	return first_missing(losses, UNKNOWN_CPU, start,
			     first_missing(losses, cpu, start, end));
}

uint64_t hwclock_losses_first_silence(const struct losses *losses,
				      uint64_t start, uint64_t end)
{
	return first_in(&losses->silences, start, end);
}
