// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Recovering the TSC:CTC ratio. Each span between two TMA packets has its ticks
 * in full, but its crystal count only modulo 2^16. So every number of wraps in
 * the shortest span is tried, and the others confirm or refute it.
 */
#include <math.h>
#include <stdlib.h>

#include "pt/inferred-config.h"

#define WRAP (1 << PT_TMA_CTC_BITS)
#define MAX_WRAPS 4096
/* The fast counter has 9 bits, and no crystal is as fast as a TSC. */
#define MIN_RATIO 2
#define MAX_RATIO 1024
/* A crystal edge falls between two ticks. */
#define SLACK 1
/* Shorter spans fit too many ratios. */
#define MIN_TICKS 256

/* So many ticks took so many counts, give or take SLACK. */
struct fit {
	uint64_t ticks, counts;
};

/* Whether the fit so far can tell the wraps of @span; 0 counts if it is off. */
static bool unwrap(const struct fit *fit, const struct pt_span *span,
		   int mtc_period, uint64_t *counts)
{
	double expected = (double)span->ticks * fit->counts / fit->ticks;
	double doubt = 2 * SLACK * expected / fit->ticks + 1;
	uint64_t nearest = llround(expected);

	if (doubt > WRAP / 8.0)
		return false;
	*counts = nearest + (int16_t)(span->ctc - nearest);
	if (fabs((double)*counts - expected) > doubt ||
	    (mtc_period >= 0 && span->mtcs > (*counts >> mtc_period) + 2))
		*counts = 0;
	return true;
}

/* Lengthen @fit span by span. Gives how many agree, or 0 if too few do. */
static size_t confirm(struct fit *fit, const struct pt_span *sorted,
		      size_t count, int mtc_period)
{
	size_t agree = 0, disagree = 0;
	uint64_t counts;

	for (size_t i = 0; i < count; i++) {
		if (!unwrap(fit, &sorted[i], mtc_period, &counts))
			break;
		if (!counts) {
			if (++disagree > count / 8)
				return 0;
			continue;
		}
		agree++;
		*fit = (struct fit){ sorted[i].ticks, counts };
	}
	return agree > 4 * disagree ? agree : 0;
}

/* Spans that follow each other add up with no more slack than one has. */
static void join_spans(struct fit *fit, const struct pt_survey *survey)
{
	struct fit sum = { 0 };

	for (size_t i = 0; i < survey->nr_spans; i++) {
		const struct pt_span *span = &survey->spans[i];
		uint64_t counts = 0;

		if (!unwrap(fit, span, -1, &counts) || !counts ||
		    !span->follows)
			sum = (struct fit){ 0 };
		if (!counts)
			continue;
		sum.ticks += span->ticks;
		sum.counts += counts;
		if (sum.ticks > fit->ticks)
			*fit = sum;
	}
}

/* The simplest fraction from a/b to c/d, by their continued fractions. */
static struct fit simplest(uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
	struct fit last = { 1, 0 }, before = { 0, 1 }, next;

	for (;;) {
		uint64_t whole = a / b, rest_a = a % b, rest_c = c - whole * d;
		bool found = !rest_a || rest_c >= d;

		whole += found && rest_a;
		next.ticks = whole * last.ticks + before.ticks;
		next.counts = whole * last.counts + before.counts;
		if (found)
			return next;
		before = last;
		last = next;
		a = d;
		c = b;
		b = rest_c;
		d = rest_a;
	}
}

static struct fit to_ratio(const struct fit *fit)
{
	return simplest(fit->ticks - SLACK, fit->counts, fit->ticks + SLACK,
			fit->counts);
}

static int by_ticks(const void *a, const void *b)
{
	const struct pt_span *x = a, *y = b;

	return (x->ticks > y->ticks) - (x->ticks < y->ticks);
}

/* Evenly spaced spans fit several ratios. Higher is more likely, in order. */
static int64_t merit(size_t agree, bool mtcs_agree, const struct fit *ratio)
{
	return ((int64_t)agree << 34) + ((int64_t)mtcs_agree << 33) -
	       (int64_t)(ratio->counts < UINT32_MAX ? ratio->counts :
						      UINT32_MAX);
}

/* The best of the ratios that fit @sorted[0], unless there is a tie. */
static struct fit best_ratio(const struct pt_survey *survey,
			     const struct pt_span *sorted, size_t count,
			     int mtc_period)
{
	uint64_t least = sorted->ticks / MAX_RATIO;
	uint64_t most = sorted->ticks / MIN_RATIO;
	struct fit best = { 0 };
	int64_t best_merit = 0, its_merit;

	if (most / WRAP > MAX_WRAPS)
		return best;
	for (uint64_t counts = sorted->ctc; counts <= most; counts += WRAP) {
		struct fit fit = { sorted->ticks, counts };
		size_t agree = counts > least ? confirm(&fit, sorted, count,
							mtc_period) :
						0;
		bool mtcs_agree = mtc_period >= 0 &&
				  counts >> mtc_period <=
					  sorted->mtcs + sorted->mtcs / 16 + 1;

		if (!agree)
			continue;
		join_spans(&fit, survey);
		fit = to_ratio(&fit);
		its_merit = merit(agree, mtcs_agree, &fit);
		if (its_merit < best_merit)
			continue;
		best = its_merit > best_merit ? fit : (struct fit){ 0 };
		best_merit = its_merit;
	}
	return best;
}

bool hwclock_pt_survey_ratio(const struct pt_survey *survey, int mtc_period,
			     uint32_t *n, uint32_t *d)
{
	struct pt_span sorted[PT_SURVEY_SPANS];
	struct fit fit = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < survey->nr_spans; i++)
		if (survey->spans[i].ticks >= MIN_TICKS)
			sorted[count++] = survey->spans[i];
	qsort(sorted, count, sizeof(*sorted), by_ticks);
	/* The shortest may itself be the odd one out. */
	for (size_t i = 0; i < count && i <= count / 8 && i < 4 && !fit.counts;
	     i++)
		fit = best_ratio(survey, sorted + i, count - i, mtc_period);
	if (!fit.counts || fit.ticks > UINT32_MAX)
		return false;
	*n = fit.ticks;
	*d = fit.counts;
	return true;
}

bool hwclock_pt_survey_refutes(const struct pt_survey *survey, uint32_t n,
			       uint32_t d)
{
	size_t off = 0;

	for (size_t i = 0; i < survey->nr_spans; i++) {
		const struct pt_span *span = &survey->spans[i];
		uint64_t counts = pt_scale(span->ticks, d, n);

		off += abs((int16_t)(span->ctc - counts)) > 2;
	}
	return off >= 2 && 2 * off > survey->nr_spans;
}
