/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A recording's three units: "time" is what its records hold, "ticks" the TSC,
 * and "ns" nanoseconds on its clock. On the raw clock time is ticks; on every
 * other clock it is ns. So one history of ticks to ns serves all of them.
 *
 * The TSC can restart while the clock goes on, as after a suspend. What is to be
 * put in order by ticks is then "unwrapped" first, so that they keep rising.
 */
#ifndef HWCLOCK_PERFDATA_TIMEBASE_H
#define HWCLOCK_PERFDATA_TIMEBASE_H

#include "perfdata/format.h"
#include "base/util.h"

/* Applies until the next piece. The first also applies before its start. */
struct hwclock_time_piece {
	uint64_t from_ticks;
	uint64_t from_ns;
	struct hwclock_conv conv;
	uint64_t unwrap; /* to add to its ticks */
};

#define TIMEBASE_MAX_RESTARTS 64

/* The pieces between two restarts of the TSC, and the ticks that they cover. */
struct hwclock_epoch {
	size_t first_piece;
	uint64_t first, last;
};

/* All zeros is the default clock with no conversion. */
struct hwclock_timebase {
	bool use_clockid;
	int32_t clockid;
	struct hwclock_time_piece *pieces;
	size_t nr_pieces, capacity;
	size_t nr_restarts; /* those past the limit have no epoch of their own */
	struct hwclock_epoch epochs[TIMEBASE_MAX_RESTARTS + 1];
};

static inline bool hwclock_timebase_is_raw(const struct hwclock_timebase *base)
{
	return base->use_clockid && base->clockid == CLOCK_PERF_HW_CLOCK;
}

/* CLOCK_PERF_HW_CLOCK or CLOCK_PERF_HW_CLOCK_NS */
static inline bool hwclock_timebase_is_ours(const struct hwclock_timebase *base)
{
	return hwclock_timebase_is_raw(base) ||
	       (base->use_clockid && base->clockid == CLOCK_PERF_HW_CLOCK_NS);
}

/* Whether records' times and the TSC convert into each other. */
static inline bool hwclock_timebase_has_tsc(const struct hwclock_timebase *base)
{
	return hwclock_timebase_is_raw(base) || base->nr_pieces;
}

/* Whether records' times convert to ns. For ticks, test nr_pieces. */
static inline bool hwclock_timebase_has_ns(const struct hwclock_timebase *base)
{
	return !hwclock_timebase_is_raw(base) || base->nr_pieces;
}

/*
 * Each gives 0 when the conversion is unknown. Time 0, which marks a
 * synthesized record, stays 0, as does a time from before tick 0.
 */
uint64_t hwclock_ticks_to_ns(const struct hwclock_timebase *base,
			     uint64_t ticks);
uint64_t hwclock_ns_to_ticks(const struct hwclock_timebase *base, uint64_t ns);

static inline uint64_t
hwclock_file_time_to_ticks(const struct hwclock_timebase *base, uint64_t time)
{
	return hwclock_timebase_is_raw(base) ? time :
					       hwclock_ns_to_ticks(base, time);
}

static inline uint64_t
hwclock_file_time_to_ns(const struct hwclock_timebase *base, uint64_t time)
{
	return hwclock_timebase_is_raw(base) ? hwclock_ticks_to_ns(base, time) :
					       time;
}

/* Unwrapped ticks, of a time and of a TSC value. */
uint64_t hwclock_unwrap_time(const struct hwclock_timebase *base,
			     uint64_t time);
uint64_t hwclock_unwrap_tsc(const struct hwclock_timebase *base, uint64_t tsc);

/*
 * The times of the first and the last record, which tell on which side of a
 * restart a TSC value lies. False if some value is on both.
 */
bool hwclock_timebase_set_extent(struct hwclock_timebase *base, uint64_t first,
				 uint64_t last);

/* By the first piece, rounded; 0 when unknown. */
uint64_t hwclock_timebase_tsc_khz(const struct hwclock_timebase *base);

/* "perf_hw_clock", "monotonic_raw", ...; or "default". */
const char *hwclock_timebase_clock_name(const struct hwclock_timebase *base);

/* "kernel", "native" or "fitted"; NULL when there is no way to the TSC. */
const char *hwclock_timebase_route(const struct hwclock_timebase *base);

/*
 * Append @conv (ticks to ns), in force from @from_ticks; 0 replaces the whole
 * history. One that is unusable, such as mult 0, is left out.
 */
int hwclock_timebase_add(struct hwclock_timebase *base,
			 const struct hwclock_conv *conv, uint64_t from_ticks);
void hwclock_timebase_free(struct hwclock_timebase *base);

/* For writers. @from_ticks is 0 in the records that start a file. */
struct perfdata_time_conv
hwclock_time_conv_record(const struct hwclock_conv *conv, uint64_t from_ticks);

#endif /* HWCLOCK_PERFDATA_TIMEBASE_H */
