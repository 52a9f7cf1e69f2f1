// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/random.h>

#include "../host/kernel-text.h"
#include "refills.h"

/* Twice the longest period that the kernel allows. */
#define STOPPED_NS (2 * NSEC_PER_SEC)

/* In ticks, and 0 until they are known. */
struct timer {
	uint64_t fired, period;
};

int refills_expect(struct refills *refills, const char *tracepoint)
{
	int err = tracefs_field(tracepoint, "hrtimer", &refills->timer);

	if (err)
		return err;
	if (getrandom(&refills->salt, sizeof(refills->salt), GRND_NONBLOCK) < 0)
		refills->salt = hwclock_read_ticks() * 0x9e3779b97f4a7c15;
	return tracefs_field(tracepoint, "function", &refills->function);
}

/* Whether it has kept its period. After a pause, the address may even be another cgroup's. */
static bool runs_on(struct refills *refills, uint64_t address, uint64_t ticks)
{
	struct timer *timer = map_get(&refills->timers, address, struct timer);
	uint64_t gap;
	bool on_time;

	if (!timer)
		return false;
	/* Each CPU's samples come in a row, so a timer that changes CPUs can seem to go back. */
	if (ticks < timer->fired)
		return true;
	gap = timer->fired ? ticks - timer->fired : 0;
	on_time = timer->period && gap < timer->period + timer->period / 2;
	/* A pause is no period. */
	*timer = (struct timer){ ticks, on_time || !timer->period ? gap : 0 };
	return on_time;
}

void refills_take(struct refills *refills, struct notes *notes, uint64_t time,
		  const void *raw)
{
	uint64_t timer = tracepoint_value(raw, refills->timer);
	struct sched_note note = { .kind = NOTE_REFILL };

	if (tracepoint_value(raw, refills->function) !=
	    kernel_text()->period_timer)
		note.flags = NOTE_SLACK;
	else if (!runs_on(refills, timer,
			  hwclock_clock_to_ticks(notes->clock, time)))
		refills->has_new_timer = true;
	/* A hash tells timers apart, and does not give away an address in the kernel. */
	note.refill.timer = timer * (refills->salt | 1) >> 40;
	note_add(&notes->event, &refills->held,
		 (struct own_sample){ .task = NO_TASK, .time = time }, note);
}

void refills_end_pass(struct refills *refills, struct notes *notes, bool wanted)
{
	struct hwclock_bytes *held = &refills->held;

	notes->pass->records.failed |= held->failed;
	if (wanted)
		hwclock_bytes_add(&notes->pass->records, held->data,
				  held->size);
	held->size = 0;
}

void refills_forget_stopped(struct refills *refills, const struct notes *notes)
{
	struct timer *timer = hwclock_map_next(&refills->timers, NULL), *next;
	uint64_t now = hwclock_read_ticks();

	for (; timer; timer = next) {
		next = hwclock_map_next(&refills->timers, timer);
		if (notes_ns_between(notes, timer->fired, now) > STOPPED_NS)
			hwclock_map_remove(&refills->timers, timer);
	}
}

void refills_free(struct refills *refills)
{
	hwclock_map_free(&refills->timers);
	free(refills->held.data);
}
