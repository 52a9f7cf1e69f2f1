// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "analysis/histogram.h"

#define BUCKETS (1ULL << HISTOGRAM_BITS)

/* NULL after hwclock_fail(). */
static uint64_t *buckets_for(struct histogram *histogram, uint64_t value)
{
	uint64_t **buckets = &histogram->octaves[histogram_octave(value)];

	if (!*buckets)
		hwclock_calloc(buckets, BUCKETS, sizeof(uint64_t));
	return *buckets;
}

static int move_to_buckets(struct histogram *histogram)
{
	int err = hwclock_calloc(&histogram->octaves, HISTOGRAM_OCTAVES,
				 sizeof(void *));

	for (size_t i = 0; !err && i < HISTOGRAM_FEW; i++) {
		uint64_t *buckets = buckets_for(histogram, histogram->few[i]);

		if (!buckets)
			return HWCLOCK_ESYS;
		++*histogram_bucket(buckets, histogram->few[i]);
	}
	return err;
}

int hwclock_histogram_add(struct histogram *histogram, uint64_t value)
{
	if (!histogram->count) {
		histogram->min = histogram->max = histogram->few[0] = value;
		histogram->count = 1;
		return 0;
	}
	while (!histogram_try_add(histogram, value)) {
		if ((!histogram->octaves && move_to_buckets(histogram)) ||
		    !buckets_for(histogram, value))
			return HWCLOCK_ESYS;
	}
	return 0;
}

static uint64_t of_few(const struct histogram *histogram, uint64_t rank)
{
	uint64_t sorted[HISTOGRAM_FEW];

	memcpy(sorted, histogram->few, sizeof(sorted));
	qsort(sorted, histogram->count, sizeof(*sorted), compare_leading_u64);
	return sorted[rank - !!rank];
}

uint64_t hwclock_histogram_percentile(const struct histogram *histogram,
				      unsigned int percent)
{
	uint64_t rank = (histogram->count * percent + 99) / 100, seen = 0;

	if (rank >= histogram->count)
		return histogram->max;
	if (!histogram->octaves)
		return of_few(histogram, rank);
	for (size_t octave = 0; octave < HISTOGRAM_OCTAVES; octave++) {
		for (uint64_t i = 0; histogram->octaves[octave] && i < BUCKETS;
		     i++) {
			uint64_t width = octave ? 1ULL << (octave - 1) : 1;
			uint64_t middle =
				(octave ? BUCKETS + i : i) * width + width / 2;

			seen += histogram->octaves[octave][i];
			if (seen >= rank)
				return min_u64(max_u64(middle, histogram->min),
					       histogram->max);
		}
	}
	return histogram->max;
}

void hwclock_histogram_free(struct histogram *histogram)
{
	for (size_t i = 0; histogram->octaves && i < HISTOGRAM_OCTAVES; i++)
		free(histogram->octaves[i]);
	free(histogram->octaves);
}
