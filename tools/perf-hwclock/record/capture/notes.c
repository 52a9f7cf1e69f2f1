// SPDX-License-Identifier: GPL-2.0
#include <time.h>

#include "notes.h"

/* A job may take a hundredth of a CPU, and for a short while more. */
#define ELAPSED_PER_CPU_NS 100
#define MOST_DEBT_NS (20 * NSEC_PER_MSEC)

uint64_t notes_ns_between(const struct notes *notes, uint64_t from_ticks,
			  uint64_t to_ticks)
{
	const struct hwclock_conv *conv = &notes->clock->ns;

	if (to_ticks <= from_ticks)
		return 0;
	return hwclock_conv_to_time(conv, to_ticks - from_ticks) - conv->zero;
}

void note_add(const struct own_event *event, struct hwclock_bytes *records,
	      struct own_sample sample, struct sched_note note)
{
	note.version = NOTE_VERSION;
	sample.raw = &note;
	sample.raw_size = sizeof(note);
	own_event_add(event, records, &sample);
}

void notes_add_now(struct notes *notes, struct own_sample sample,
		   struct sched_note note, uint64_t since)
{
	uint64_t now = hwclock_read_ticks();

	sample.time = hwclock_clock_to_time(notes->clock, now);
	note.age_ns = notes_ns_between(notes, since, now);
	note_add(&notes->event, &notes->pass->records, sample, note);
}

static uint64_t own_cpu_ns(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * NSEC_PER_SEC + used.tv_nsec;
}

bool pacer_begin(struct pacer *pacer, const struct notes *notes,
		 uint64_t least_ns)
{
	uint64_t now = hwclock_read_ticks();
	uint64_t elapsed = notes_ns_between(notes, pacer->last, now);
	uint64_t repaid = min_u64(pacer->debt_ns, elapsed / ELAPSED_PER_CPU_NS);

	if ((pacer->last && elapsed < least_ns) ||
	    pacer->debt_ns - repaid > MOST_DEBT_NS)
		return false;
	pacer->last = now;
	pacer->debt_ns -= repaid;
	pacer->cpu_ns = own_cpu_ns();
	return true;
}

void pacer_end(struct pacer *pacer)
{
	pacer->debt_ns += own_cpu_ns() - pacer->cpu_ns;
}
