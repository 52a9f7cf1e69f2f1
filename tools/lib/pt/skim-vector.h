/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * What the vector skims share. They find the packets in a block of bytes, and
 * check the MTC packets of a group of blocks together.
 */
#ifndef HWCLOCK_PT_SKIM_VECTOR_H
#define HWCLOCK_PT_SKIM_VECTOR_H

#include <immintrin.h>

#include "pt/skim.h"

#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define INLINE static inline __attribute__((always_inline)) AVX2

#define VECTOR 32
#define BLOCK_MAX 64
#define GROUP 64
#define PAYLOADS_MAX (GROUP * BLOCK_MAX / PT_MTC_SIZE + 2 * BLOCK_MAX)
#define TRIAL 12
#define MARGIN (TRIAL + BLOCK_MAX + 2 * PT_PACKET_MAX)
#define ALL(byte) _mm256_set1_epi8((char)(byte))

enum outcome {
	GO_ON,
	STOPPED, /* at a packet that the scalar version may yet take */
	NEARLY_DONE, /* near the limit of periods */
};

/* Skim up to GROUP blocks. At least BLOCK_MAX + PT_PACKET_MAX bytes are left. */
typedef enum outcome skim_group_fn(const uint8_t **at, const uint8_t *end,
				   struct pt_skim *skim);

INLINE __m256i load(const uint8_t *bytes)
{
	return _mm256_loadu_si256((const void *)bytes);
}

INLINE uint64_t sum_lanes(__m256i sum)
{
	__m128i half =
		_mm256_castsi256_si128(sum) + _mm256_extracti128_si256(sum, 1);

	return half[0] + half[1];
}

/* The periods that @count payloads skip. The one before them comes first. */
INLINE uint64_t sum_skipped(const uint8_t *payloads, size_t count)
{
	const __m256i places =
		_mm256_setr_epi64x(0x0706050403020100, 0x0f0e0d0c0b0a0908,
				   0x1716151413121110, 0x1f1e1d1c1b1a1918);
	const __m256i zero = _mm256_setzero_si256();
	__m256i sum = zero;

	for (size_t i = 0; i < count; i += VECTOR) {
		__m256i skipped = _mm256_add_epi8(load(payloads + i + 1),
						  ~load(payloads + i));

		if (count - i < VECTOR)
			skipped &= _mm256_cmpgt_epi8(ALL(count - i), places);
		sum += _mm256_sad_epu8(skipped, zero);
	}
	return sum_lanes(sum);
}

/* @payloads has room for one before the @count. False if they go too far. */
INLINE bool add_mtcs(struct pt_skim *skim, uint8_t *payloads, size_t count)
{
	payloads[0] = skim->last_mtc;
	skim->last_mtc = payloads[count];
	skim->mtcs += count;
	skim->periods += count + sum_skipped(payloads, count);
	return skim->periods <= skim->max_periods;
}

/* The bits of @mask above the highest of @marks, which has one. */
INLINE uint64_t after_last(uint64_t mask, uint64_t marks)
{
	return mask & ~(UINT64_MAX >> __builtin_clzll(marks));
}

/* The masks have a bit for each such packet, in order; @solid is all but PAD. */
INLINE void note_order(struct pt_skim *skim, uint64_t solid, uint64_t cycs,
		       uint64_t mtcs)
{
	/* The carry runs from each CYC to the packet after it. */
	uint64_t exact = (~solid + (cycs << 1 | skim->after_cyc)) & mtcs;

	if (mtcs)
		skim->mtc_exact = exact > (mtcs & ~exact);
	if (solid)
		skim->after_cyc = cycs > (solid & ~cycs);
}

INLINE const uint8_t *skim_groups(const uint8_t *bytes, const uint8_t *end,
				  struct pt_skim *skim, skim_group_fn *group)
{
	enum outcome outcome = STOPPED;

	while (outcome != NEARLY_DONE && end - bytes >= MARGIN) {
		/* What ends a skim often comes in clusters, so try a few bytes. */
		if (outcome == STOPPED) {
			const uint8_t *near = bytes + TRIAL;

			bytes = hwclock_pt_skim_scalar(
				bytes, near + PT_PACKET_MAX - 1, skim);
			if (bytes < near)
				return bytes;
		}
		if (skim->after_cyc && !skim->take_cyc)
			break;
		outcome = group(&bytes, end, skim);
	}
	return hwclock_pt_skim_scalar(bytes, end, skim);
}

#endif /* HWCLOCK_PT_SKIM_VECTOR_H */
