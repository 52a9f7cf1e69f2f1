// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Skimming 64 bytes at a time, with no branch for each packet.
 *
 * Where a packet starts depends on the size of the one before, which makes a
 * plain loop slow. Here every byte is taken for a first byte, which gives each
 * a link to its successor. Following links twice over (one shuffle) doubles
 * their reach, and a set of the bytes visited goes along with each. After four
 * rounds every byte knows the packet starts from it to the end of its 16-byte
 * lane, and where it enters the next. What is left in order is one look-up a
 * lane.
 */
#include "pt/skim.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define INLINE static inline __attribute__((always_inline)) TARGET

#define BLOCK 64
#define VECTOR 32
#define LANE 16
#define LANES(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)
#define ALL(byte) _mm256_set1_epi8((char)(byte))

/* For each byte of a block, if a packet started there. */
struct paths {
	uint8_t exit[BLOCK]; /* the way into the next lane */
	uint8_t low[BLOCK], high[BLOCK]; /* the starts in the lane's halves */
};

/* One bit for each byte of a block. */
struct masks {
	uint64_t mtc, cyc, pad;
	uint64_t other; /* what a skim does not take */
};

INLINE __m256i load(const uint8_t *bytes)
{
	return _mm256_loadu_si256((const void *)bytes);
}

INLINE __m256i equal(__m256i bytes, uint8_t value)
{
	return _mm256_cmpeq_epi8(bytes, ALL(value));
}

INLINE __m256i matches(__m256i bytes, uint8_t mask, uint8_t value)
{
	return equal(bytes & ALL(mask), value);
}

INLINE uint64_t bits(__m256i mask, int shift)
{
	return (uint64_t)(uint32_t)_mm256_movemask_epi8(mask) << shift;
}

/* The sizes of CYC packets, and 0 for those that are left to the parser. */
INLINE __m256i cyc_sizes(const uint8_t *bytes, __m256i first, __m256i second)
{
	__m256i third = load(bytes + 2);
	__m256i two = matches(first, 7, 7);
	__m256i three = two & matches(second, 1, 1);
	__m256i size = _mm256_sub_epi8(_mm256_sub_epi8(ALL(1), two), three);
	__m256i hard = (two & equal(third, PT_EXT_OVF)) |
		       (three & (matches(third, 1, 1) |
				 equal(load(bytes + 3), PT_EXT_OVF)));

	return _mm256_andnot_si256(hard, size);
}

/* Each byte's size as a packet; 0 where a skim does not take it. */
INLINE __m256i classify(const uint8_t *bytes, int at, bool cyc,
			struct masks *masks)
{
	/* The low nibble picks bits of what the high nibble would mean. */
	const __m256i by_low = LANES(0x10, 0, 0x30, 0, 0x10, 0, 0x10, 0, 0x10,
				     0x40, 0x10, 0, 0x10, 0x0f, 0x10, 0);
	const __m256i by_high = LANES(0x31, 0x11, 0x13, 0x13, 0x15, 0x55, 0x17,
				      0x17, 0x17, 0x17, 0x10, 0x10, 0x19, 0x19,
				      0x10, 0x10);
	/* Class 1 is an even byte, 3 is PT_OP_EXT and 4 is MTC. */
	const __m256i by_class =
		LANES(0, 1, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
	const __m256i nibble = ALL(0x0f);
	__m256i first = load(bytes + at), second = load(bytes + at + 1);
	__m256i code = _mm256_shuffle_epi8(by_low, first & nibble) &
		       _mm256_shuffle_epi8(
			       by_high, _mm256_srli_epi16(first, 4) & nibble);
	__m256i size = (code & nibble) |
		       _mm256_shuffle_epi8(by_class,
					   _mm256_srli_epi16(code, 4) & nibble);

	size |= equal(first, PT_OP_EXT) & equal(second, PT_EXT_PIP) &
		ALL(PT_PIP_SIZE);
	if (cyc) {
		__m256i is_cyc = matches(first, 3, 3);

		size |= is_cyc & cyc_sizes(bytes + at, first, second);
		masks->cyc |= bits(is_cyc, at);
	}
	masks->pad |= bits(equal(first, PT_OP_PAD), at);
	masks->mtc |= bits(equal(first, PT_OP_MTC), at);
	masks->other |= bits(equal(size, 0), at);
	return size;
}

INLINE void trace_paths(__m256i size, int at, struct paths *paths)
{
	/*
	 * At first the halves of a lane are apart. A link that leaves its half
	 * has bit 7 set, for which a shuffle gives 0.
	 */
	const __m256i place = LANES(0x78, 0x79, 0x7a, 0x7b, 0x7c, 0x7d, 0x7e,
				    0x7f, 0x78, 0x79, 0x7a, 0x7b, 0x7c, 0x7d,
				    0x7e, 0x7f);
	const __m256i lower =
		LANES(8, 8, 8, 8, 8, 8, 8, 8, 0, 0, 0, 0, 0, 0, 0, 0);
	__m256i seen = LANES(1, 2, 4, 8, 16, 32, 64, -128, 1, 2, 4, 8, 16, 32,
			     64, -128);
	__m256i link = _mm256_add_epi8(place, size), index;

#pragma GCC unroll 3
	for (int round = 0; round < 3; round++) {
		index = link ^ lower;
		seen |= _mm256_shuffle_epi8(seen, index);
		link = _mm256_max_epu8(link, _mm256_shuffle_epi8(link, index));
	}
	/* Then paths from the lower half go on through the upper. */
	link = _mm256_sub_epi8(link, lower);
	index = _mm256_shuffle_epi8(seen, link);
	link = _mm256_max_epu8(link, _mm256_shuffle_epi8(link, link));

	const __m256i in_lower = _mm256_cmpeq_epi8(lower, ALL(8));

	_mm256_storeu_si256((void *)&paths->exit[at], link & ALL(0x0f));
	_mm256_storeu_si256((void *)&paths->low[at], seen & in_lower);
	_mm256_storeu_si256((void *)&paths->high[at],
			    index | _mm256_andnot_si256(in_lower, seen));
}

/* The packet starts of a block. @entry moves on to the next block's first. */
INLINE uint64_t find_starts(const uint8_t *bytes, bool cyc, size_t *entry,
			    struct masks *masks)
{
	struct paths paths;
	uint64_t starts = 0;

	*masks = (struct masks){};
	trace_paths(classify(bytes, 0, cyc, masks), 0, &paths);
	trace_paths(classify(bytes, VECTOR, cyc, masks), VECTOR, &paths);
#pragma GCC unroll 4
	for (int lane = 0; lane < BLOCK; lane += LANE) {
		starts |= (uint64_t)paths.low[lane + *entry] << lane |
			  (uint64_t)paths.high[lane + *entry] << (lane + 8);
		*entry = paths.exit[lane + *entry];
	}
	return starts;
}

INLINE void add_mtcs(const uint8_t *bytes, uint64_t mtcs, struct pt_skim *skim)
{
	unsigned int count = _mm_popcnt_u64(mtcs);

	skim->mtcs += count;
	skim->periods += count;
	for (; mtcs; mtcs = _blsr_u64(mtcs)) {
		uint8_t mtc = bytes[_tzcnt_u64(mtcs) + 1];

		skim->periods += (uint8_t)(mtc - skim->last_mtc - 1);
		skim->last_mtc = mtc;
	}
}

/* Bits of @mask as whole bytes. */
INLINE __m256i spread(uint32_t mask)
{
	const __m256i byte = _mm256_setr_epi64x(
		0, 0x0101010101010101, 0x0202020202020202, 0x0303030303030303);
	const __m256i bit = _mm256_set1_epi64x(0x8040201008040201);

	return _mm256_cmpeq_epi8(
		_mm256_shuffle_epi8(_mm256_set1_epi32(mask), byte) & bit, bit);
}

/* Each of a CYC's three bytes is summed apart, and then weighed. */
INLINE uint64_t sum_cycs(const uint8_t *bytes, uint64_t cycs)
{
	const __m256i zero = _mm256_setzero_si256();
	__m256i sum = zero;
	__m128i half;

#pragma GCC unroll 2
	for (int at = 0; at < BLOCK; at += VECTOR) {
		__m256i first = load(bytes + at) & spread(cycs >> at);
		__m256i second = load(bytes + at + 1) & matches(first, 4, 4);
		__m256i third = load(bytes + at + 2) & matches(second, 1, 1);

		sum += _mm256_srli_epi64(
			_mm256_sad_epu8(first & ALL(0xf8), zero), 3);
		sum += _mm256_sad_epu8(second & ALL(0xfe), zero) << 4;
		sum += _mm256_sad_epu8(third, zero) << 11;
	}
	half = _mm256_castsi256_si128(sum) + _mm256_extracti128_si256(sum, 1);
	return half[0] + half[1];
}

INLINE void add_with_cycs(const uint8_t *bytes, uint64_t starts,
			  const struct masks *masks, struct pt_skim *skim)
{
	uint64_t solid = starts & ~masks->pad, before;
	uint64_t cycs = starts & masks->cyc, mtcs = starts & masks->mtc;
	/* The carry runs from each CYC to the packet after it. */
	uint64_t exact = (~solid + (cycs << 1 | skim->after_cyc)) & mtcs;

	if (exact) {
		before = UINT64_MAX >> __builtin_clzll(exact);
		add_mtcs(bytes, mtcs & before, skim);
		skim->exact_periods = skim->periods;
		skim->exact_cycles =
			skim->cycles + sum_cycs(bytes, cycs & before);
		mtcs &= ~before;
	}
	add_mtcs(bytes, mtcs, skim);
	skim->cycles += sum_cycs(bytes, cycs);
	if (solid)
		skim->after_cyc = cycs > (solid & ~cycs);
}

INLINE const uint8_t *skim_blocks(const uint8_t *bytes, const uint8_t *end,
				  bool cyc, struct pt_skim *result)
{
	uint64_t refuse_mtc = result->max_periods ? 0 : UINT64_MAX;
	struct pt_skim skim = *result;
	size_t entry = 0;

	while (end - bytes >= BLOCK + PT_PACKET_MAX) {
		struct pt_skim next = skim;
		size_t next_entry = entry;
		struct masks masks;
		uint64_t starts = find_starts(bytes, cyc, &next_entry, &masks);
		uint64_t stops = starts &
				 (masks.other | (masks.mtc & refuse_mtc));

		starts &= _blsi_u64(stops) - 1;
		if (cyc)
			add_with_cycs(bytes, starts, &masks, &next);
		else
			add_mtcs(bytes, starts & masks.mtc, &next);
		if (unlikely(next.periods > next.max_periods))
			break;
		skim = next;
		if (unlikely(stops)) {
			entry = _tzcnt_u64(stops);
			break;
		}
		entry = next_entry;
		bytes += BLOCK;
	}
	*result = skim;
	return bytes + entry;
}

TARGET const uint8_t *hwclock_pt_skim_avx2(const uint8_t *bytes,
					   const uint8_t *end,
					   struct pt_skim *skim)
{
	if (skim->take_cyc)
		bytes = skim_blocks(bytes, end, true, skim);
	else if (!skim->after_cyc)
		bytes = skim_blocks(bytes, end, false, skim);
	return hwclock_pt_skim_scalar(bytes, end, skim);
}
#endif /* __x86_64__ */
