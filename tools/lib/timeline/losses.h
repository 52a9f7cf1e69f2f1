/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * When records were lost. A LOST record comes after the fact, so those that it
 * counts lie anywhere between the record before it in its buffer and itself.
 * Times are on the file's clock.
 */
#ifndef HWCLOCK_TIMELINE_LOSSES_H
#define HWCLOCK_TIMELINE_LOSSES_H

#include "base/map.h"

/* To ask about every CPU at once. A loss on an unknown CPU is one on each. */
#define LOSS_ANY_CPU (-1)

/* All zeros is none. */
struct losses {
	struct map buffers; /* while records are added */
	struct map by_cpu;
	uint64_t holes; /* so far in the file, where any buffer may have lost some */
};

/* Where a record was written. */
struct loss_place {
	int32_t buffer; /* any number for it, or -1 when it is unknown */
	int32_t cpu; /* whose records alone go there, or -1 */
};

/* For each record that has a time, in the file's order. */
int hwclock_losses_add(struct losses *losses, struct loss_place place,
		       uint64_t time, bool tells_of_loss);
int hwclock_losses_finish(struct losses *losses);
void hwclock_losses_free(struct losses *losses);

/* The first time from @start on when @cpu may have lost records; at most @end. */
uint64_t hwclock_losses_first(const struct losses *losses, int32_t cpu,
			      uint64_t start, uint64_t end);

#endif /* HWCLOCK_TIMELINE_LOSSES_H */
