/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Which interrupts a CPU is handling, and so on whose behalf it makes a wake-up. */
#ifndef HWCLOCK_ANALYSIS_INTERRUPTS_H
#define HWCLOCK_ANALYSIS_INTERRUPTS_H

#include "timeline/sched-events.h"

#define MAX_NESTED_IRQS 4

enum wake_source {
	WAKE_NOT_RECORDED,
	/* The thread on the CPU, perhaps in a softirq that it raised, as a send on loopback does. */
	WAKE_THREAD,
	WAKE_TIMER, /* in a softirq; in a hard interrupt only the stack tells */
	WAKE_INTERRUPT,
	/* A softirq of which the recording does not say who raised it. */
	WAKE_SOFTIRQ,
};

struct handler {
	const char *name;
	bool soft;
	enum wake_source source; /* of the wake-ups that it makes */
};

/* Of one CPU. All zeros is none. */
struct interrupts {
	struct handler handlers[MAX_NESTED_IRQS]; /* the innermost last */
	size_t depth;
	uint64_t since; /* the last entry or exit */
	/* Bits for the pending softirqs, by who raised them. */
	uint16_t raised_by_thread, raised_by_other;
};

/* Call this for each of the CPU's entries. @has_raises: irq:softirq_raise was recorded. */
void hwclock_interrupts_step(struct interrupts *interrupts,
			     const struct entry *entry, bool has_raises);

enum wake_source hwclock_wake_source(const struct interrupts *interrupts,
				     const struct entry *wakeup);

#endif /* HWCLOCK_ANALYSIS_INTERRUPTS_H */
