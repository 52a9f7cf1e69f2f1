/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A recording's three units: "time" is what its records hold, "ticks" the TSC,
 * and "ns" nanoseconds on its clock. On the raw clock time is ticks; on every
 * other clock it is ns. So one history of ticks to ns serves all of them.
 */
#ifndef HWCLOCK_PERFDATA_TIMEBASE_H
#define HWCLOCK_PERFDATA_TIMEBASE_H

#include "perfdata/format.h"
#include "util.h"

/* Applies until the next piece. The first also applies before its start. */
struct hwclock_time_piece {
	uint64_t from_ticks;
	uint64_t from_ns;
	struct hwclock_conv conv;
};

/* All zeros is the default clock with no conversion. */
struct hwclock_timebase {
	bool use_clockid;
	int32_t clockid;
	struct hwclock_time_piece *pieces;
	size_t nr_pieces, capacity;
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
