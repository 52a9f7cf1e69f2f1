// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/histogram.h"

#define BUCKETS (1ULL << HISTOGRAM_BITS)

uint64_t *hwclock_histogram_grow(struct histogram *histogram,
				 unsigned int octave)
{
	hwclock_calloc(&histogram->octaves[octave], BUCKETS, sizeof(uint64_t));
	return histogram->octaves[octave];
}

uint64_t hwclock_histogram_percentile(const struct histogram *histogram,
				      unsigned int percent)
{
	uint64_t rank = (histogram->count * percent + 99) / 100, seen = 0;

	for (size_t octave = 0;
	     rank < histogram->count && octave < ARRAY_SIZE(histogram->octaves);
	     octave++) {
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
	for (size_t i = 0; i < ARRAY_SIZE(histogram->octaves); i++)
		free(histogram->octaves[i]);
}
