/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What the recorder needs of a clock beyond the public header. */
#ifndef HWCLOCK_CLOCK_CLOCK_H
#define HWCLOCK_CLOCK_CLOCK_H

#include "base/attr.h"
#include "clock/posix.h"
#include "clock/probe.h"
#include "perf-hwclock/clock.h"

/* A conversion that holds from the tick @from until the next piece. */
struct hwclock_clock_piece {
	uint64_t from;
	struct hwclock_conv conv;
};

struct hwclock_clock {
	enum hwclock_route route;
	int32_t id; /* what the events use, not always what was asked for */
	struct hwclock_conv ns; /* to nanoseconds, even when @id counts ticks */
	struct hwclock_clock_piece *pieces;
	size_t nr_pieces, max_pieces;
	uint64_t updated; /* the tick of the last update */
	uint64_t error_ns;
	struct hwclock_probe probe;
	struct hwclock_posix posix;
	hwclock_warn_fn *warn;
	void *context;
};

struct hwclock_proof {
	unsigned int samples;
	unsigned int inside; /* their brackets, give or take the clock's error */
	uint64_t worst_ns; /* the farthest outside a bracket */
	uint64_t narrowest_ns; /* of the brackets */
};

/* Take @samples real samples. Only the opening thread may call it. */
int hwclock_clock_prove(const struct hwclock_clock *clock, unsigned int samples,
			struct hwclock_proof *proof);

#endif /* HWCLOCK_CLOCK_CLOCK_H */
