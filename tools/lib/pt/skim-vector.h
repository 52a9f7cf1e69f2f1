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
#define IDLE_PAIR 4
/* So that their cycles fit in 32 bits. */
#define MAX_IDLE_PAIRS (1 << 18)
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

/* Add @count MTCs that came in order. */
INLINE void add_idle_mtcs(struct pt_skim *skim, unsigned int count)
{
	skim->mtcs += count;
	skim->periods += count;
	skim->last_mtc += count;
}

/* MTC packets alone. */
INLINE const uint8_t *skim_idle_mtcs(const uint8_t *bytes, const uint8_t *last,
				     struct pt_skim *skim)
{
	const __m256i steps = _mm256_setr_epi16(1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
						11, 12, 13, 14, 15, 16);
	const unsigned int most = VECTOR / PT_MTC_SIZE;
	unsigned int count = most;

	while (count == most && bytes <= last &&
	       skim->max_periods - skim->periods >= most) {
		__m256i expected =
			_mm256_slli_epi16(
				_mm256_add_epi16(
					steps,
					_mm256_set1_epi16(skim->last_mtc)),
				8) |
			_mm256_set1_epi16(PT_OP_MTC);

		count = _tzcnt_u32(~_mm256_movemask_epi8(
				_mm256_cmpeq_epi16(load(bytes), expected))) /
			PT_MTC_SIZE;
		if (!count)
			break;
		add_idle_mtcs(skim, count);
		skim->mtc_cycles = skim->cycles;
		skim->mtc_exact = skim->after_cyc && count == 1;
		skim->after_cyc = false;
		bytes += count * PT_MTC_SIZE;
	}
	return bytes;
}

/* Pairs of a CYC of two bytes and an MTC. */
INLINE const uint8_t *skim_idle_pairs(const uint8_t *bytes, const uint8_t *last,
				      struct pt_skim *skim)
{
	const __m256i places = _mm256_setr_epi32(1, 2, 3, 4, 5, 6, 7, 8);
	const __m256i known = _mm256_set1_epi32(0xffff0107);
	const unsigned int most = VECTOR / IDLE_PAIR;
	__m256i expected =
		_mm256_slli_epi32(
			_mm256_add_epi32(places,
					 _mm256_set1_epi32(skim->last_mtc)),
			24) |
		_mm256_set1_epi32(PT_OP_MTC << 16 | 7);
	uint64_t room =
		min_u64(skim->max_periods - skim->periods, MAX_IDLE_PAIRS);
	__m256i sum = _mm256_setzero_si256();
	unsigned int count = 0;

	for (; bytes + count * IDLE_PAIR <= last && count + most <= room;
	     count += most) {
		__m256i pairs = load(bytes + count * IDLE_PAIR);
		__m256i cycles = (_mm256_srli_epi32(pairs, 3) &
				  _mm256_set1_epi32(0x1f)) |
				 (_mm256_srli_epi32(pairs, 4) &
				  _mm256_set1_epi32(0xfe0));
		uint32_t others = ~_mm256_movemask_epi8(
			_mm256_cmpeq_epi32(pairs & known, expected));

		if (others) {
			unsigned int more = _tzcnt_u32(others) / IDLE_PAIR;

			sum += cycles &
			       _mm256_cmpgt_epi32(_mm256_set1_epi32(more + 1),
						  places);
			count += more;
			break;
		}
		sum += cycles;
		expected = _mm256_add_epi32(expected,
					    _mm256_set1_epi32(most << 24));
	}
	if (count) {
		uint64_t halves = sum_lanes(sum);

		add_idle_mtcs(skim, count);
		skim->cycles += (halves >> 32) + (uint32_t)halves;
		skim->mtc_cycles = skim->cycles;
		skim->mtc_exact = true;
		skim->after_cyc = false;
	}
	return bytes + count * IDLE_PAIR;
}

/* While nothing is traced, as in a visit to the kernel, timing packets come by the hundred. */
INLINE const uint8_t *skim_idle(const uint8_t *bytes, const uint8_t *end,
				struct pt_skim *skim)
{
	if (end - bytes < MARGIN)
		return bytes;
	if (*bytes == PT_OP_MTC)
		bytes = skim_idle_mtcs(bytes, end - MARGIN, skim);
	return skim->take_cyc ? skim_idle_pairs(bytes, end - MARGIN, skim) :
				bytes;
}

INLINE const uint8_t *skim_groups(const uint8_t *bytes, const uint8_t *end,
				  struct pt_skim *skim, skim_group_fn *group)
{
	enum outcome outcome = STOPPED;
	const uint8_t *idle;

	while (outcome != NEARLY_DONE && end - bytes >= MARGIN) {
		/* What ends a skim often comes in clusters, so try a few bytes. */
		if (outcome == STOPPED) {
			const uint8_t *near = bytes + TRIAL;

			bytes = hwclock_pt_skim_scalar(
				bytes, near + PT_PACKET_MAX - 1, skim);
			if (bytes < near)
				return bytes;
		}
		idle = bytes;
		bytes = skim_idle(bytes, end, skim);
		if (bytes - idle >= VECTOR || end - bytes < MARGIN) {
			outcome = STOPPED;
			continue;
		}
		if (skim->after_cyc && !skim->take_cyc)
			break;
		outcome = group(&bytes, end, skim);
	}
	return hwclock_pt_skim_scalar(bytes, end, skim);
}

#endif /* HWCLOCK_PT_SKIM_VECTOR_H */
