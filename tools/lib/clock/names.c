// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <strings.h>
#include <time.h>

#include "clock/clock.h"
#include "base/util.h"

/* A clock's full name comes before its short one. */
static const struct {
	const char *name;
	int32_t id;
} clocks[] = {
	{ "perf_hw_clock", CLOCK_PERF_HW_CLOCK },
	{ "perf_hw_clock_ns", CLOCK_PERF_HW_CLOCK_NS },
	{ "monotonic", CLOCK_MONOTONIC },
	{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
	{ "realtime", CLOCK_REALTIME },
	{ "boottime", CLOCK_BOOTTIME },
	{ "tai", CLOCK_TAI },
	{ "mono", CLOCK_MONOTONIC },
	{ "raw", CLOCK_MONOTONIC_RAW },
	{ "real", CLOCK_REALTIME },
	{ "boot", CLOCK_BOOTTIME },
};

int hwclock_clock_parse(const char *name, int32_t *clockid)
{
	const char *bare = strncasecmp(name, "CLOCK_", 6) ? name : name + 6;
	uint64_t number;

	if (hwclock_parse_u64(name, &number) && number <= INT32_MAX) {
		*clockid = number;
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		if (!strcasecmp(bare, clocks[i].name)) {
			*clockid = clocks[i].id;
			return 0;
		}
	}
	return hwclock_fail(
		HWCLOCK_EARG,
		"unknown clock '%s'; the clocks are perf_hw_clock, perf_hw_clock_ns, monotonic, monotonic_raw, realtime, boottime and tai",
		name);
}

const char *hwclock_clock_name(int32_t clockid)
{
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		if (clocks[i].id == clockid)
			return clocks[i].name;
	}
	return NULL;
}

const char *hwclock_route_name(enum hwclock_route route)
{
	static const char *const names[] = {
		[HWCLOCK_ROUTE_AUTO] = "auto",
		[HWCLOCK_ROUTE_KERNEL] = "kernel",
		[HWCLOCK_ROUTE_NATIVE] = "native",
		[HWCLOCK_ROUTE_FITTED] = "fitted",
	};

	return (size_t)route < ARRAY_SIZE(names) ? names[route] : NULL;
}
