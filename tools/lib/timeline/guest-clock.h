/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * From a host's TSC to its guest's. That is a straight line, plus the steps by which
 * KVM changed the offset. The line is KVM's own if the handshakes confirm it, and
 * otherwise goes from one handshake to the next. It is unknown where the host lost
 * records, since a step may be among them.
 */
#ifndef HWCLOCK_TIMELINE_GUEST_CLOCK_H
#define HWCLOCK_TIMELINE_GUEST_CLOCK_H

#include "timeline/handshakes.h"

#define GUEST_RATIO_BITS 48

/* A part of the line. */
struct clock_piece {
	uint64_t start, end; /* the host's TSC */
	uint64_t guest; /* at @start, without the steps */
	uint64_t ratio;
	uint64_t run_start, run_end; /* of the pieces that it touches */
};

struct clock_step {
	uint64_t host;
	uint64_t sum; /* of this step and all before it */
};

/* All zeros is none. */
struct guest_clock {
	struct clock_piece *pieces;
	size_t nr_pieces;
	struct clock_step *steps;
	size_t nr_steps;
	bool exact;
	double ratio;
	uint64_t error; /* in the guest's ticks */
};

/*
 * @found has at least one reading, and its readings are used up. There may be no
 * pieces, if they contradict each other. Free @clock after a failure too.
 */
int hwclock_guest_clock_fit(struct guest_clock *clock, struct handshakes *found,
			    const struct hwclock_recording *guest,
			    const struct hwclock_recording *host);
void hwclock_guest_clock_free(struct guest_clock *clock);

/* The first piece that ends at or after the host's @tsc, or NULL. */
const struct clock_piece *hwclock_clock_piece(const struct guest_clock *clock,
					      uint64_t tsc);
/* The sum of the steps up to the host's @tsc. */
uint64_t hwclock_clock_steps(const struct guest_clock *clock, uint64_t tsc);
/* @tsc must be in @piece, or in a later one of its run. */
uint64_t hwclock_guest_tsc(const struct guest_clock *clock,
			   const struct clock_piece *piece, uint64_t tsc);

#endif /* HWCLOCK_TIMELINE_GUEST_CLOCK_H */
