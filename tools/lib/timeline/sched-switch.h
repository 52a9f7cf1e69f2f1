/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Context switches from sched:sched_switch samples, which before Linux 4.3 and
 * in many recordings are all there is.
 */
#ifndef HWCLOCK_TIMELINE_SCHED_SWITCH_H
#define HWCLOCK_TIMELINE_SCHED_SWITCH_H

#include "perfdata/sample.h"
#include "machine/threads.h"

/*
 * A tracepoint's fields number threads as the kernel does, and all else in a
 * recording as the recorder's PID namespace does. Start with zeros.
 */
struct tid_map {
	bool learnt;
	bool differs;
	struct map aliases; /* tasks, by the kernel's number */
};

struct sched_switch {
	struct task next; /* NO_TASK when it has no number in the namespace */
	bool preempted;
};

/* 0, HWCLOCK_END for a sample of anything else, or a failure. */
int hwclock_sched_switch_parse(const struct hwclock_perfdata *file,
			       struct tid_map *map,
			       const struct hwclock_sample *sample,
			       struct sched_switch *result);
void hwclock_tid_map_free(struct tid_map *map);

#endif /* HWCLOCK_TIMELINE_SCHED_SWITCH_H */
