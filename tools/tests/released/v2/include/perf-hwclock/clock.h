/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A perf event clock that converts to and from the TSC, on any x86 kernel. */
#ifndef PERF_HWCLOCK_CLOCK_H
#define PERF_HWCLOCK_CLOCK_H

#include "base.h"

struct perf_event_attr;

/* How record times are tied to the TSC, best first. */
enum hwclock_route {
	HWCLOCK_ROUTE_AUTO = 0, /* the first of the others that works */
	HWCLOCK_ROUTE_KERNEL = 1, /* a kernel with CONFIG_PERF_HW_CLOCK */
	HWCLOCK_ROUTE_NATIVE = 2, /* the default clock, cap_user_time_zero */
	HWCLOCK_ROUTE_FITTED = 3, /* a POSIX clock and a measured line */
};

/* Zero means the default for every member but @sz. */
struct hwclock_clock_opts {
	size_t sz; /* sizeof(struct hwclock_clock_opts) */
	const char *name; /* see hwclock_clock_parse(); "perf_hw_clock_ns" */
	hwclock_warn_fn *warn;
	void *context; /* for @warn */
	enum hwclock_route route;
	uint32_t reserved;
};

/* Any threads may convert at once, but not during hwclock_clock_update(). */
struct hwclock_clock;

/*
 * Read a clock as "perf record -k" does: perf_hw_clock, perf_hw_clock_ns,
 * monotonic, monotonic_raw, realtime, boottime, tai, mono, raw, real or boot,
 * in any case and with or without CLOCK_, or a decimal or hexadecimal number.
 */
HWCLOCK_API int hwclock_clock_parse(const char *name, int32_t *clockid);

/* The clock's full name in lower case, or NULL when it has none. */
HWCLOCK_API const char *hwclock_clock_name(int32_t clockid);

/* "auto", "kernel", "native" or "fitted"; NULL for any other value. */
HWCLOCK_API const char *hwclock_route_name(enum hwclock_route route);

/*
 * Find a route and prove it with a real sample between two reads of the TSC.
 * @opts may be NULL. The fitted route sleeps for 16 to 130 ms while it
 * measures. A POSIX clock always takes that route.
 */
HWCLOCK_API int hwclock_clock_open(struct hwclock_clock **clock,
				   const struct hwclock_clock_opts *opts);

HWCLOCK_API void hwclock_clock_close(struct hwclock_clock *clock);

/* Set use_clockid, clockid and ns_clockid in @attr, and nothing else. */
HWCLOCK_API void hwclock_clock_apply(const struct hwclock_clock *clock,
				     struct perf_event_attr *attr);

/* Between the time of a record from such an event and the TSC. */
HWCLOCK_API uint64_t hwclock_clock_to_ticks(const struct hwclock_clock *clock,
					    uint64_t time);
HWCLOCK_API uint64_t hwclock_clock_to_time(const struct hwclock_clock *clock,
					   uint64_t ticks);

/*
 * Compare the conversion with the clock again, which takes microseconds. Call
 * it before each batch of records, and at least once a second. Gives 1 when
 * the conversion changed and 0 when it did not. Earlier times stay convertible.
 */
HWCLOCK_API int hwclock_clock_update(struct hwclock_clock *clock);

HWCLOCK_API enum hwclock_route
hwclock_clock_route(const struct hwclock_clock *clock);

/* A bound on the conversion's error, from the opening to the last update. */
HWCLOCK_API uint64_t hwclock_clock_error_ns(const struct hwclock_clock *clock);

HWCLOCK_API uint64_t hwclock_clock_tsc_khz(const struct hwclock_clock *clock);

/* The TSC, read after all earlier instructions and before all later ones. */
HWCLOCK_API uint64_t hwclock_read_ticks(void);

#endif /* PERF_HWCLOCK_CLOCK_H */
