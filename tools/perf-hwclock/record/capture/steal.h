/* SPDX-License-Identifier: GPL-2.0 */
/* Notes of the time for which a hypervisor kept each CPU waiting, from /proc/stat. */
#ifndef HWCLOCK_RECORD_STEAL_H
#define HWCLOCK_RECORD_STEAL_H

#include "notes.h"

/* All zeros to start. */
struct steal {
	struct pacer pacer;
	struct steal_reading {
		uint64_t ticks; /* just before it; 0 if there has been none */
		uint64_t count;
	} * cpus;
	size_t nr_cpus;
};

/* Read the counters, if they are due or this is the @last chance. */
int steal_read(struct steal *steal, struct notes *notes, bool last);
void steal_free(struct steal *steal);

#endif /* HWCLOCK_RECORD_STEAL_H */
