// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/steal.h"
#include "pt/clock.h"

/*
 * The counter's first step after a quiet time may have built up at any moment of
 * that, so it says nothing. Steps that follow within so many units are one run.
 */
#define RUN_UNITS 20
/* A run is cut into stretches of at least so many steps, so that one is a small error. */
#define STRETCH_UNITS 5

struct stolen_stretch {
	uint64_t start, end;
	uint64_t counted; /* which is within a unit of what was stolen in it */
	uint64_t most; /* the same, but a unit more at the start of a run */
	uint64_t late; /* by how much all samples in it were, once @has_late */
	bool has_late;
};

struct cpu_steal {
	struct stolen_stretch *list;
	size_t count, capacity;
	uint64_t unit;
};

/* Steal is counted at the CPU's next tick, which is at most a unit later. */
static struct stolen_stretch start_run(const struct rise *rise,
				       uint64_t reached)
{
	uint64_t before = min_u64(rise->amount + 2ULL * rise->unit, rise->from);

	return (struct stolen_stretch){
		.start = max_u64(rise->from - before, reached),
		.end = rise->time,
		.counted = rise->amount,
		.most = rise->amount + rise->unit,
	};
}

static void join(struct stolen_stretch *stretch,
		 const struct stolen_stretch *next)
{
	stretch->end = next->end;
	stretch->counted += next->counted;
	stretch->most += next->most;
}

static int add_rise(struct cpu_steal *cpu, const struct rise *rise)
{
	struct stolen_stretch *last = cpu->count ? &cpu->list[cpu->count - 1] :
						   NULL;
	struct stolen_stretch next = { .start = last ? last->end : 0,
				       .end = rise->time,
				       .counted = rise->amount,
				       .most = rise->amount };
	int err;

	cpu->unit = rise->unit;
	if (!last || rise->from > last->end + rise->amount +
					  (uint64_t)RUN_UNITS * rise->unit) {
		next = start_run(rise, next.start);
	} else if (last->counted < (uint64_t)STRETCH_UNITS * rise->unit ||
		   next.counted > next.end - next.start) {
		join(last, &next);
		return 0;
	}
	err = hwclock_grow(&cpu->list, &cpu->capacity, cpu->count + 1,
			   sizeof(next));
	if (!err)
		cpu->list[cpu->count++] = next;
	return err;
}

int hwclock_steal_find(struct steal *steal, struct schedule *schedule)
{
	const struct rises *rises = &schedule->recording->noted.steal;

	steal->schedule = schedule;
	for (size_t i = 0; i < rises->count; i++) {
		struct cpu_steal *cpu = map_get(
			&steal->cpus, rises->list[i].owner, struct cpu_steal);
		int err = cpu ? add_rise(cpu, &rises->list[i]) : HWCLOCK_ESYS;

		if (err)
			return err;
	}
	return 0;
}

void hwclock_steal_free(struct steal *steal)
{
	struct cpu_steal *cpu;

	map_for_each(&steal->cpus, cpu)
		free(cpu->list);
	hwclock_map_free(&steal->cpus);
}

/*
 * The part of @start to @end in which @thread's timer was overdue, in the gaps
 * that lack a whole sample. The thread was on a CPU for all that time.
 */
static uint64_t late_time(struct schedule *schedule,
			  const struct hwclock_thread *thread, uint64_t start,
			  uint64_t end)
{
	uint64_t period = recording_length_of_ns(schedule->recording,
						 schedule->sample_period);
	struct stored_interval turn =
		hwclock_schedule_interval(schedule, thread, end);
	uint64_t late = 0, until = end;

	if (schedule->sample_clock != SAMPLES_OF_ALL_TIME ||
	    !thread_of(thread)->sampled)
		return 0;
	turn.start = max_u64(turn.start, schedule->sampled_since);
	while (until > max_u64(start, turn.start)) {
		const struct activity *activity =
			schedule_activity(schedule, thread, until);
		uint64_t since =
			max_u64(activity ? activity->end : 0, turn.start);

		if (until > since + 2 * period)
			late += overlap_u64(since + period, until, start, end);
		until = activity ? activity->start : 0;
	}
	return late;
}

static uint64_t late_in(struct schedule *schedule, int32_t cpu,
			struct stolen_stretch *stretch)
{
	const struct turn *found;
	struct turn turn;

	for (uint64_t time = stretch->end;
	     !stretch->has_late && time > stretch->start &&
	     (found = schedule_turn(schedule, cpu, time)) &&
	     found->end > stretch->start;
	     time = turn.start) {
		turn = *found;
		if (turn.thread)
			stretch->late +=
				late_time(schedule, turn.thread,
					  max_u64(turn.start, stretch->start),
					  min_u64(turn.end, time));
	}
	stretch->has_late = true;
	return stretch->late;
}

/* How much of the counter's rise the time outside @tally's pieces can account for. */
static uint64_t room_elsewhere(const struct steal_tally *tally)
{
	uint64_t length = tally->stretch->end - tally->stretch->start;

	return length - min_u64(tally->time, length) + tally->allowance;
}

/* The counter is out by up to a unit over any time, so adjoining stretches need only one. */
static void enter(struct steal_tally *tally,
		  const struct stolen_stretch *stretch, uint64_t unit)
{
	const struct stolen_stretch *last = tally->stretch;
	uint64_t allowance = unit;

	if (last && last->start == stretch->end) {
		uint64_t room = room_elsewhere(tally);

		allowance = min_u64(room - min_u64(room, last->counted), unit);
	}
	*tally = (struct steal_tally){ .stretch = stretch,
				       .allowance = allowance };
}

/* What the pieces in @tally have for certain, or by their late samples. */
static uint64_t stolen_in(const struct steal_tally *tally, uint64_t all_late)
{
	const struct stolen_stretch *stretch = tally->stretch;
	uint64_t certain = stretch->counted -
			   min_u64(stretch->counted, room_elsewhere(tally));
	uint64_t late = tally->late;

	/* A timer is late for other reasons too, such as the host's page faults. */
	if (all_late > stretch->most)
		late = pt_scale(late, stretch->most, all_late);
	return min_u64(max_u64(late, certain), tally->time);
}

uint64_t hwclock_stolen_time(const struct steal *steal,
			     struct steal_tally *tally,
			     const struct hwclock_thread *thread, int32_t cpu,
			     uint64_t start, uint64_t end)
{
	const struct cpu_steal *own = map_find(&steal->cpus, cpu);
	struct schedule *schedule = steal->schedule;
	uint64_t stolen = 0;

	if (!own)
		return 0;
	for (size_t i = last_at_most(own->list, own->count, sizeof(*own->list),
				     end - 1) +
			1;
	     i-- && own->list[i].end > start;) {
		struct stolen_stretch *stretch = &own->list[i];
		uint64_t from = max_u64(start, stretch->start);
		uint64_t to = min_u64(end, stretch->end), total;

		if (stretch->counted <= own->unit || from >= to)
			continue;
		if (tally->stretch != stretch)
			enter(tally, stretch, own->unit);
		tally->time += to - from;
		tally->late += late_time(schedule, thread, from, to);
		total = stolen_in(tally, late_in(schedule, cpu, stretch));
		stolen += total - tally->given;
		tally->given = total;
	}
	return stolen;
}
