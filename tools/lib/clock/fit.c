// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <math.h>

#include "clock/fit.h"

/* perf multiplies a remainder of this many bits by a 32-bit mult. */
#define MAX_SHIFT 31
/* Twice the most that NTP may slew: a steeper chord is a step. */
#define MAX_SLEW 1e-3
/* What rounding the clock and the conversion to nanoseconds can add up to. */
#define ROUNDING_NS 2

static double ticks_since(const struct hwclock_pair *pair,
			  const struct hwclock_pair *base)
{
	return (int64_t)(pair->ticks - base->ticks);
}

static double ns_since(const struct hwclock_pair *pair,
		       const struct hwclock_pair *base)
{
	return (int64_t)(pair->ns - base->ns) + pair->fraction - base->fraction;
}

static double chord(const struct hwclock_pair *a, const struct hwclock_pair *b)
{
	return ns_since(b, a) / ticks_since(b, a);
}

static double slope_of(const struct hwclock_conv *conv)
{
	return ldexp(conv->mult, -(int)conv->shift);
}

static double weight(const struct hwclock_pair *pair)
{
	return 1 / ((pair->margin + 1) * (pair->margin + 1));
}

/* How far the clock is ahead of the line. */
static double residual(const struct hwclock_conv *conv,
		       const struct hwclock_pair *pair)
{
	uint64_t time = hwclock_conv_to_time(conv, pair->ticks);

	return (int64_t)(pair->ns - time) + pair->fraction;
}

static double least_squares(const struct hwclock_fit *fit)
{
	const struct hwclock_pair *first = fit->pairs, *pair;
	const struct hwclock_pair *end = first + fit->nr_pairs;
	double total = 0, mean_x = 0, mean_y = 0, xx = 0, xy = 0;

	for (pair = first; pair < end; pair++) {
		total += weight(pair);
		mean_x += weight(pair) * ticks_since(pair, first);
		mean_y += weight(pair) * ns_since(pair, first);
	}
	for (pair = first; pair < end; pair++) {
		double x = ticks_since(pair, first) - mean_x / total;
		double y = ns_since(pair, first) - mean_y / total;

		xx += weight(pair) * x * x;
		xy += weight(pair) * x * y;
	}
	return xy / xx;
}

/*
 * The tsc clocksource takes the finest shift that keeps ten minutes of ticks
 * times mult within 64 bits, and rounds mult to the nearest integer.
 */
static double tsc_clocksource_slope(double khz)
{
	double limit = ldexp(1, 32);
	int shift = 32;

	for (uint64_t high = (uint64_t)(khz * 600e3) >> 32; high; high >>= 1)
		limit /= 2;
	while (shift && round(ldexp(1e6 / khz, shift)) >= limit)
		shift--;
	return ldexp(round(ldexp(1e6 / khz, shift)), -shift);
}

/*
 * Measuring alone leaves the slope some 50 ppb out, which is 3 us a minute.
 * The possible slopes are about 400 ppb apart, so the nearest one is exact.
 */
static double nearest_slope(enum hwclock_slopes slopes, double slope)
{
	double khz = round(1e6 / slope);

	if (slopes == HWCLOCK_SLOPES_ANY || !(khz >= 1 && khz < 1e8))
		return slope;
	return slopes == HWCLOCK_SLOPES_TSC ? tsc_clocksource_slope(khz) :
					      1e6 / khz;
}

/* Draw the line with @slope. True when it passes through every pair. */
static bool draw(struct hwclock_fit *fit, double slope)
{
	const struct hwclock_pair *first = fit->pairs, *pair;
	const struct hwclock_pair *end = first + fit->nr_pairs;
	struct hwclock_conv conv = { .shift = MAX_SHIFT };
	double total = 0, sum = 0;
	bool through = true;

	if (!(slope > 0 && slope < UINT16_MAX))
		return false;
	while (round(ldexp(slope, conv.shift)) > UINT32_MAX)
		conv.shift--;
	conv.mult = round(ldexp(slope, conv.shift));
	conv.zero = first->ns - hwclock_conv_to_time(&conv, first->ticks);
	for (pair = first; pair < end; pair++) {
		total += weight(pair);
		sum += weight(pair) * residual(&conv, pair);
	}
	conv.zero += llround(sum / total);

	fit->conv = conv;
	fit->error_ns = 0;
	for (pair = first; pair < end; pair++) {
		double off = fabs(residual(&conv, pair));

		through &= off <= pair->margin + ROUNDING_NS;
		fit->error_ns = fmax(fit->error_ns, off + pair->margin);
	}
	return through;
}

static bool redraw(struct hwclock_fit *fit)
{
	double slope = least_squares(fit);

	return draw(fit, nearest_slope(fit->slopes, slope)) || draw(fit, slope);
}

static void add_pair(struct hwclock_fit *fit, const struct hwclock_pair *pair)
{
	struct hwclock_pair *pairs = fit->pairs;
	size_t drop = 1;

	if (fit->nr_pairs < HWCLOCK_FIT_PAIRS) {
		pairs[fit->nr_pairs++] = *pair;
		return;
	}
	/* Give up the pair that leaves the smallest hole. */
	for (size_t i = 2; i < HWCLOCK_FIT_PAIRS - 1; i++) {
		if (ticks_since(&pairs[i + 1], &pairs[i - 1]) <
		    ticks_since(&pairs[drop + 1], &pairs[drop - 1]))
			drop = i;
	}
	for (; drop < HWCLOCK_FIT_PAIRS - 1; drop++)
		pairs[drop] = pairs[drop + 1];
	pairs[drop] = *pair;
}

bool hwclock_fit_start(struct hwclock_fit *fit, const struct hwclock_pair *pair)
{
	double slope, nearest, spacing, early;

	add_pair(fit, pair);
	if (fit->nr_pairs < 3)
		return false;
	redraw(fit);
	if (fit->slopes == HWCLOCK_SLOPES_ANY)
		return false;

	/* Both halves of the time must point at one slope, and clearly. */
	slope = least_squares(fit);
	early = chord(fit->pairs, &fit->pairs[fit->nr_pairs - 2]);
	nearest = nearest_slope(fit->slopes, slope);
	spacing = slope * slope / 1e6;
	return fabs(slope - nearest) < spacing / 4 &&
	       nearest_slope(fit->slopes, early) == nearest;
}

/* Start again at @pair, joined to the last good one unless there is a step. */
static void move(struct hwclock_fit *fit, const struct hwclock_pair *pair)
{
	struct hwclock_pair last = fit->pairs[fit->nr_pairs - 1];
	double slope = slope_of(&fit->conv);

	/* Nothing tells when, between the two pairs, the clock turned. */
	fit->moved_ns = residual(&fit->conv, pair);
	fit->past_error_ns = fmax(fmax(fit->past_error_ns, fit->error_ns),
				  fabs(fit->moved_ns) + pair->margin);
	fit->nr_pairs = 0;
	if (fabs(chord(&last, pair) / slope - 1) < MAX_SLEW) {
		slope = chord(&last, pair);
		add_pair(fit, &last);
	}
	add_pair(fit, pair);
	fit->from = fit->pairs[0].ticks;
	draw(fit, slope);
}

enum hwclock_change hwclock_fit_follow(struct hwclock_fit *fit,
				       const struct hwclock_pair *pair)
{
	double off = fabs(residual(&fit->conv, pair));
	struct hwclock_fit trial;

	/* Act well inside the margin, so that a drift never gets to use it. */
	if (off <= pair->margin / 3 + ROUNDING_NS) {
		add_pair(fit, pair);
		fit->error_ns = fmax(fit->error_ns, off + pair->margin);
		return HWCLOCK_UNCHANGED;
	}
	trial = *fit;
	add_pair(&trial, pair);
	if (!redraw(&trial)) {
		move(fit, pair);
		return HWCLOCK_MOVED;
	}
	if (trial.conv.mult == fit->conv.mult &&
	    off <= pair->margin + ROUNDING_NS) {
		add_pair(fit, pair);
		fit->error_ns = fmax(fit->error_ns, off + pair->margin);
		return HWCLOCK_UNCHANGED;
	}
	*fit = trial;
	return HWCLOCK_REFINED;
}
