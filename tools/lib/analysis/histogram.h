/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Percentiles of any number of values in little memory, to within 1%. */
#ifndef HWCLOCK_ANALYSIS_HISTOGRAM_H
#define HWCLOCK_ANALYSIS_HISTOGRAM_H

#include "base/util.h"

#define HISTOGRAM_BITS 6

#define HISTOGRAM_OCTAVES (64 - HISTOGRAM_BITS + 1)
#define HISTOGRAM_FEW 16

/* Most have only a few values, which are kept as they are. All zeros is empty. */
struct histogram {
	uint64_t count, min, max;
	/* With more, each power of two has its own buckets, once a value falls there. */
	uint64_t **octaves;
	uint64_t few[HISTOGRAM_FEW];
};

int hwclock_histogram_add(struct histogram *histogram, uint64_t value);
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

static inline uint64_t *histogram_bucket(uint64_t *buckets, uint64_t value)
{
	unsigned int octave = histogram_octave(value);

	return &buckets[value >> (octave - !!octave) &
			((1 << HISTOGRAM_BITS) - 1)];
}

/* False if that takes hwclock_histogram_add(). */
static inline bool histogram_try_add(struct histogram *histogram,
				     uint64_t value)
{
	if (likely(histogram->octaves)) {
		uint64_t *buckets = histogram->octaves[histogram_octave(value)];

		if (unlikely(!buckets))
			return false;
		++*histogram_bucket(buckets, value);
	} else if (histogram->count && histogram->count < HISTOGRAM_FEW) {
		histogram->few[histogram->count] = value;
	} else {
		return false;
	}
	histogram->count++;
	if (unlikely(value < histogram->min))
		histogram->min = value;
	if (unlikely(value > histogram->max))
		histogram->max = value;
	return true;
}

#endif /* HWCLOCK_ANALYSIS_HISTOGRAM_H */
