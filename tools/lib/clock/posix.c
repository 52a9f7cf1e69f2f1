// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "clock/posix.h"
#include "clock/tsc.h"
#include "base/sysfs.h"
#include "base/util.h"

#define READS 256
#define FIRST_SLEEP_NS 8000000
#define START_PAIRS 6 /* at 0, 8, 16, 32, 64 and 128 ms */

struct reading {
	uint64_t before;
	uint64_t ns;
	uint64_t width;
};

static int by_width(const void *a, const void *b)
{
	const struct reading *x = a, *y = b;

	return (x->width > y->width) - (x->width < y->width);
}

static int read_burst(int32_t id, struct reading *readings)
{
	for (int i = 0; i < READS; i++) {
		uint64_t before = hwclock_rdtsc(), after;
		struct timespec now;
		int err;

		err = clock_gettime(id, &now);
		after = hwclock_rdtsc();
		if (err)
			return hwclock_fail_errno("cannot read clock %d", id);
		readings[i].before = before;
		readings[i].width = after - before;
		readings[i].ns = now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
	}
	return 0;
}

/* The clock's step, when it is long enough to show as repeated values. */
static uint64_t coarse_step(const struct reading *readings)
{
	uint64_t least = UINT64_MAX;
	bool repeats = false;

	for (int i = 1; i < READS; i++) {
		uint64_t step = readings[i].ns - readings[i - 1].ns;

		repeats |= !step;
		if (step && step < least)
			least = step;
	}
	return repeats ? least : 0;
}

/* A reading's middle and value, relative to the first one. */
static double ticks_of(const struct reading *r, const struct reading *first)
{
	return (double)(int64_t)(r->before - first->before) + r->width / 2.0;
}

static double ns_of(const struct reading *r, const struct reading *first)
{
	return (int64_t)(r->ns - first->ns);
}

/*
 * The clock was read somewhere in each bracket, so its line passes through all
 * of them. Their overlap is narrower than any one, but only a clock computed
 * from the TSC is smooth enough for that to be a bound.
 */
static void summarise(const struct reading *first, int count, bool smooth,
		      struct hwclock_pair *pair)
{
	double ticks = 0, ns = 0, width = 0, xx = 0, xy = 0, slope;
	const struct reading *r, *end = first + count;
	double low = -INFINITY, high = INFINITY;

	for (r = first; r < end; r++) {
		ticks += ticks_of(r, first) / count;
		ns += ns_of(r, first) / count;
		width += (double)r->width / count;
	}
	for (r = first; r < end; r++) {
		xx += pow(ticks_of(r, first) - ticks, 2);
		xy += (ticks_of(r, first) - ticks) * (ns_of(r, first) - ns);
	}
	slope = xx ? fmax(xy / xx, 0) : 0;
	for (r = first; r < end; r++) {
		double off = ns_of(r, first) - ns -
			     (ticks_of(r, first) - ticks) * slope;

		low = fmax(low, off - r->width * slope / 2);
		high = fmin(high, off + r->width * slope / 2);
	}
	pair->ticks = first->before + (int64_t)ticks;
	pair->ns = first->ns;
	pair->fraction = ns - (ticks - (int64_t)ticks) * slope;
	pair->margin = smooth && low < high ? fmax(-low, high) :
					      width * slope / 2;
}

static int take_pair(const struct hwclock_posix *clock,
		     struct hwclock_pair *pair)
{
	struct reading readings[READS];
	uint64_t step;
	int err;

	err = read_burst(clock->id, readings);
	if (err)
		return err;
	step = coarse_step(readings);
	if (step == UINT64_MAX)
		return hwclock_fail(
			HWCLOCK_EUNSUPPORTED,
			"the clocksource is too coarse to measure; choose another in /sys/" HWCLOCK_CLOCKSOURCES);
	/* The wider half holds the interrupts and the cache misses. */
	qsort(readings, READS, sizeof(*readings), by_width);
	summarise(readings, READS / 2, clock->fit.slopes != HWCLOCK_SLOPES_ANY,
		  pair);
	pair->ns -= clock->offset;
	pair->margin += step;
	return 0;
}

static uint64_t namespace_offset(int32_t id)
{
	const char *wanted = id == CLOCK_BOOTTIME ? "boottime" : "monotonic";
	uint64_t offset = 0;
	char line[128], *at;
	FILE *file;

	if (id == CLOCK_REALTIME || id == CLOCK_TAI)
		return 0;
	file = fopen("/proc/self/timens_offsets", "re");
	if (!file)
		return 0;
	while (fgets(line, sizeof(line), file)) {
		if (strncmp(line, wanted, strlen(wanted)) != 0)
			continue;
		offset = strtoll(line + strlen(wanted), &at, 10) * NSEC_PER_SEC;
		offset += strtoll(at, NULL, 10);
	}
	fclose(file);
	return offset;
}

static enum hwclock_slopes possible_slopes(int32_t id)
{
	char source[64];

	/* NTP steers the others. */
	if (id != CLOCK_MONOTONIC_RAW ||
	    !hwclock_sysfs_read(source, sizeof(source), HWCLOCK_CLOCKSOURCE))
		return HWCLOCK_SLOPES_ANY;
	if (!strcmp(source, "tsc") || !strcmp(source, "tsc-early"))
		return HWCLOCK_SLOPES_TSC;
	if (!strcmp(source, "kvm-clock") || !strcmp(source, "xen"))
		return HWCLOCK_SLOPES_KHZ;
	return HWCLOCK_SLOPES_ANY;
}

static void sleep_ns(long ns)
{
	struct timespec left = { .tv_nsec = ns };

	while (nanosleep(&left, &left) && errno == EINTR)
		;
}

int hwclock_posix_start(struct hwclock_posix *clock, int32_t id)
{
	struct hwclock_pair pair;
	int err;

	*clock = (struct hwclock_posix){
		.id = id,
		.offset = namespace_offset(id),
		.fit.slopes = possible_slopes(id),
	};
	for (int i = 0; i < START_PAIRS; i++) {
		if (i)
			sleep_ns(FIRST_SLEEP_NS << (i > 1 ? i - 2 : 0));
		err = take_pair(clock, &pair);
		if (err)
			return err;
		if (hwclock_fit_start(&clock->fit, &pair))
			break;
	}
	if (!clock->fit.conv.mult)
		return hwclock_fail(HWCLOCK_EUNSUPPORTED,
				    "clock %d does not advance with the TSC",
				    id);
	return 0;
}

int hwclock_posix_follow(struct hwclock_posix *clock)
{
	struct hwclock_pair pair;
	enum hwclock_change change;
	int err;

	err = take_pair(clock, &pair);
	if (err)
		return err;
	change = hwclock_fit_follow(&clock->fit, &pair);
	/* The cause may be another clocksource, with other slopes and steps. */
	if (change == HWCLOCK_MOVED)
		clock->fit.slopes = possible_slopes(clock->id);
	return change;
}
