/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Notes of the timers by which the kernel refills CPU quotas. A quota's timer runs only while
 * the quota is in use. So one that starts is the only sign of a quota that has just been set,
 * or of a process that was born into an idle cgroup; no tracepoint tells of those.
 */
#ifndef HWCLOCK_RECORD_REFILLS_H
#define HWCLOCK_RECORD_REFILLS_H

#include "../host/tracefs.h"
#include "base/map.h"
#include "notes.h"

/* All zeros to start. */
struct refills {
	bool has_new_timer; /* for the caller to clear */

	/* Private. */
	struct tracepoint_field timer, function;
	uint64_t salt;
	struct map timers; /* that run, by address */
	struct hwclock_bytes held; /* this pass's notes */
};

/* Prepare for the samples of @tracepoint, which is that of the refill timers. */
int refills_expect(struct refills *refills, const char *tracepoint);
/* Take such a sample. */
void refills_take(struct refills *refills, struct notes *notes, uint64_t time,
		  const void *raw);
/* Write the pass's notes if they are @wanted, and otherwise drop them. */
void refills_end_pass(struct refills *refills, struct notes *notes,
		      bool wanted);
/* Call this now and then, to bound the memory. */
void refills_forget_stopped(struct refills *refills, const struct notes *notes);
void refills_free(struct refills *refills);

#endif /* HWCLOCK_RECORD_REFILLS_H */
