/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Percentiles of any number of values in little memory, to within 1%. */
#ifndef HWCLOCK_ANALYSIS_HISTOGRAM_H
#define HWCLOCK_ANALYSIS_HISTOGRAM_H

#include "base/util.h"

#define HISTOGRAM_BITS 6

/* Each power of two has its own buckets, once a value falls there. All zeros is empty. */
struct histogram {
	uint64_t count, min, max;
	uint64_t *octaves[64 - HISTOGRAM_BITS + 1];
};

uint64_t *hwclock_histogram_grow(struct histogram *histogram,
				 unsigned int octave);
/* By nearest rank; 0 when it is empty. */
uint64_t hwclock_histogram_percentile(const struct histogram *histogram,
				      unsigned int percent);
void hwclock_histogram_free(struct histogram *histogram);

/* Octave 0 has the small values one by one. The others have their top bits. */
static inline unsigned int histogram_octave(uint64_t value)
{
	return 64 - HISTOGRAM_BITS -
	       __builtin_clzll(value | ((1 << HISTOGRAM_BITS) - 1));
}

/* False if it would have to grow first. */
static inline bool histogram_try_add(struct histogram *histogram,
				     uint64_t value)
{
	unsigned int octave = histogram_octave(value);
	uint64_t *buckets = histogram->octaves[octave];

	if (unlikely(!buckets))
		return false;
	buckets[value >> (octave - !!octave) & ((1 << HISTOGRAM_BITS) - 1)]++;
	histogram->count++;
	if (unlikely(value < histogram->min))
		histogram->min = value;
	if (unlikely(value > histogram->max))
		histogram->max = value;
	return true;
}

static inline int histogram_add(struct histogram *histogram, uint64_t value)
{
	if (!histogram->count)
		histogram->min = value;
	while (!histogram_try_add(histogram, value)) {
		if (!hwclock_histogram_grow(histogram, histogram_octave(value)))
			return HWCLOCK_ESYS;
	}
	return 0;
}

#endif /* HWCLOCK_ANALYSIS_HISTOGRAM_H */
