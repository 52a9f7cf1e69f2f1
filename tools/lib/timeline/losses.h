/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * When records are missing. Times are on the file's clock.
 *
 * The kernel writes a LOST record after the fact, so the records that it counts
 * lie anywhere between the record before it in its buffer and itself.
 *
 * Data that the reader skipped can have held records of any buffer. Their times
 * lie between those of that buffer's records before and after the data. They
 * are also near the times of the round that the data is in, which matters for a
 * buffer that has few records.
 *
 * A silence is a time in which perf may have had its events off; see pauses.c.
 */
#ifndef HWCLOCK_TIMELINE_LOSSES_H
#define HWCLOCK_TIMELINE_LOSSES_H

#include "base/map.h"

/* To ask about every CPU at once. A loss on an unknown CPU is one on each. */
#define LOSS_ANY_CPU (-1)

struct loss_windows {
	struct loss_window *list;
	size_t count, capacity;
};

/* How things stood at a FINISHED_ROUND record. */
struct round_end {
	uint64_t latest_time;
	size_t nr_rounds_with_skips;
};

/* All zeros is none. */
struct losses {
	struct map by_cpu; /* empty if no record was lost or skipped */
	struct loss_windows silences;
	/* The times that the rounds with skipped data can have. */
	struct loss_windows rounds_with_skips;

	/* The rest is used only while records are added. */
	struct map buffers;
	struct loss_buffer *last_buffer;
	uint64_t nr_skips, latest_time;
	struct round_end last_round, round_before;
	size_t nr_ended; /* of rounds_with_skips, those whose end is known */
};

/* Where a record was written. */
struct loss_place {
	int32_t buffer; /* any number for it, or -1 when it is unknown */
	int32_t cpu; /* whose records alone go there, or -1 */
};

/*
 * Call these three in the file's order: for each record that has a time, where
 * data was skipped or is cut off, and for each FINISHED_ROUND.
 */
int hwclock_losses_add(struct losses *losses, struct loss_place place,
		       uint64_t time, bool tells_of_loss);
int hwclock_losses_skip(struct losses *losses);
void hwclock_losses_end_round(struct losses *losses);

/* Call this in the order of time. */
int hwclock_losses_add_silence(struct losses *losses, uint64_t start,
			       uint64_t end);

int hwclock_losses_finish(struct losses *losses);
void hwclock_losses_free(struct losses *losses);

/* The halves of hwclock_losses_first(): records lost or skipped, and silences. */
uint64_t hwclock_losses_search(const struct losses *losses, int32_t cpu,
			       uint64_t start, uint64_t end);
uint64_t hwclock_losses_first_silence(const struct losses *losses,
				      uint64_t start, uint64_t end);

/* The first time from @start on when @cpu's records may be missing; at most @end. */
static inline uint64_t hwclock_losses_first(const struct losses *losses,
					    int32_t cpu, uint64_t start,
					    uint64_t end)
{
	if (unlikely(losses->silences.count))
		end = hwclock_losses_first_silence(losses, start, end);
	if (likely(!losses->by_cpu.count))
		return end;
	return hwclock_losses_search(losses, cpu, start, end);
}

#endif /* HWCLOCK_TIMELINE_LOSSES_H */
