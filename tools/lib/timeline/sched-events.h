/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * What the scheduler's and the interrupts' tracepoints say. Before Linux 4.3, and in
 * many recordings, sched:sched_switch is all there is of context switches.
 */
#ifndef HWCLOCK_TIMELINE_SCHED_EVENTS_H
#define HWCLOCK_TIMELINE_SCHED_EVENTS_H

#include "perfdata/sample.h"
#include "timeline/entry.h"

/* In prev_state; higher bits only say that the thread was preempted. */
#define TASK_STATE_MASK 0xff
#define TASK_STOPPED_OR_TRACED (0x04 | 0x08)
#define TASK_DEAD_OR_ZOMBIE (0x10 | 0x20)

/* The kernel's numbers. An entry has NR_SOFTIRQS for any that is newer. */
enum {
	TIMER_SOFTIRQ = 1,
	HRTIMER_SOFTIRQ = 8,
	NR_SOFTIRQS = 10
};

/* Whether an event is the tracepoint @name, such as "sched_waking". */
bool hwclock_has_tracepoint(const struct hwclock_perfdata *file,
			    const char *name);

/* Start with zeros. */
struct sched_reader {
	const struct hwclock_perfdata *file;
	struct sched_format *formats; /* for each event */
	/*
	 * A tracepoint's fields number threads as the kernel does, and all else in a
	 * recording as the recorder's PID namespace does.
	 */
	bool learnt, differs;
	struct map aliases; /* tasks, by the kernel's number */
};

int hwclock_sched_reader_init(struct sched_reader *reader,
			      const struct hwclock_perfdata *file);
void hwclock_sched_reader_free(struct sched_reader *reader);

bool hwclock_sched_has_meaning(const struct sched_reader *reader,
			       const struct hwclock_evsel *evsel);
/*
 * Set the type of @entry and what goes with it, such as a switch-out or a wake-up.
 * The event must have a meaning. HWCLOCK_END if the sample lacks a field.
 */
int hwclock_sched_parse(struct sched_reader *reader,
			struct hwclock_machine *machine,
			const struct hwclock_sample *sample,
			struct entry *entry);

#endif /* HWCLOCK_TIMELINE_SCHED_EVENTS_H */
