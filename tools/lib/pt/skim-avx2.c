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
/* Blocks whose MTC packets are checked together. */
#define GROUP 32
#define TRIAL 12
#define MARGIN (2 * BLOCK + PT_PACKET_MAX)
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

struct block {
	struct paths paths;
	struct masks masks;
} __attribute__((aligned(VECTOR)));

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

INLINE void analyse(const uint8_t *bytes, bool cyc, struct block *block)
{
	struct masks masks = {};

	trace_paths(classify(bytes, 0, cyc, &masks), 0, &block->paths);
	trace_paths(classify(bytes, VECTOR, cyc, &masks), VECTOR,
		    &block->paths);
	block->masks.mtc = masks.mtc;
	block->masks.other = masks.other;
	if (cyc)
		block->masks = masks;
}

/* The packet starts of a block. @entry moves on to the next block's first. */
INLINE uint64_t find_starts(const struct paths *paths, size_t *entry)
{
	uint64_t starts = 0;

#pragma GCC unroll 4
	for (int lane = 0; lane < BLOCK; lane += LANE) {
		starts |= (uint64_t)paths->low[lane + *entry] << lane |
			  (uint64_t)paths->high[lane + *entry] << (lane + 8);
		*entry = paths->exit[lane + *entry];
	}
	return starts;
}

/*
 * Copy the payloads of MTC packets. A few too many cost less than a branch
 * that depends on their number.
 */
INLINE void gather_mtcs(const uint8_t *bytes, uint64_t mtcs, uint8_t *out)
{
	do {
#pragma GCC unroll 4
		for (int i = 0; i < 4; i++) {
			*out++ = bytes[_tzcnt_u64(mtcs) + 1];
			mtcs = _blsr_u64(mtcs);
		}
	} while (mtcs);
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
	return sum_lanes(sum);
}

/* The CYC packets after the last MTC in its block, summed only at the end. */
struct tail {
	const uint8_t *bytes;
	uint64_t cycs;
};

INLINE void add_cycs(const uint8_t *bytes, uint64_t starts,
		     const struct masks *masks, struct pt_skim *skim,
		     struct tail *tail)
{
	uint64_t solid = starts & ~masks->pad;
	uint64_t cycs = starts & masks->cyc, mtcs = starts & masks->mtc;
	/* The carry runs from each CYC to the packet after it. */
	uint64_t exact = (~solid + (cycs << 1 | skim->after_cyc)) & mtcs;

	skim->cycles += sum_cycs(bytes, cycs);
	if (mtcs) {
		*tail = (struct tail){ bytes, cycs & ~(UINT64_MAX >>
						       __builtin_clzll(mtcs)) };
		skim->mtc_cycles = skim->cycles;
		skim->mtc_exact = exact > (mtcs & ~exact);
	}
	if (solid)
		skim->after_cyc = cycs > (solid & ~cycs);
}

/* Skim up to GROUP blocks. False when it is time for the scalar version. */
INLINE bool skim_group(const uint8_t **at, const uint8_t *end, bool cyc,
		       struct pt_skim *result)
{
	uint64_t room = result->max_periods - result->periods;
	uint64_t refuse_mtc = room ? 0 : UINT64_MAX;
	uint8_t payloads[GROUP * BLOCK / 2 + 2 * VECTOR];
	struct block blocks[2], *block = blocks, *next = blocks + 1, *spare;
	const uint8_t *bytes = *at, *last = bytes + (GROUP - 1) * BLOCK;
	struct pt_skim skim = *result;
	size_t entry = 0, count = 0;
	struct tail tail = {};
	bool more = false;

	if (end - bytes < MARGIN)
		return false;
	if (end - last < MARGIN)
		last = end - MARGIN;
	analyse(bytes, cyc, block);
	for (;;) {
		size_t next_entry = entry;
		uint64_t starts, stops, mtcs;

		/* One block ahead, to overlap the waits in the two halves. */
		starts = find_starts(&block->paths, &next_entry);
		analyse(bytes + BLOCK, cyc, next);
		stops = starts &
			(block->masks.other | (block->masks.mtc & refuse_mtc));
		starts &= _blsi_u64(stops) - 1;
		mtcs = starts & block->masks.mtc;
		if (unlikely(count + _mm_popcnt_u64(mtcs) > room))
			break;
		gather_mtcs(bytes, mtcs, payloads + 1 + count);
		count += _mm_popcnt_u64(mtcs);
		if (cyc)
			add_cycs(bytes, starts, &block->masks, &skim, &tail);
		if (unlikely(stops)) {
			entry = _tzcnt_u64(stops);
			break;
		}
		entry = next_entry;
		bytes += BLOCK;
		more = bytes > last;
		if (more)
			break;
		spare = block;
		block = next;
		next = spare;
	}

	payloads[0] = skim.last_mtc;
	skim.last_mtc = payloads[count];
	skim.mtcs += count;
	skim.periods += count + sum_skipped(payloads, count);
	if (skim.periods > skim.max_periods)
		return false;
	if (tail.cycs)
		skim.mtc_cycles -= sum_cycs(tail.bytes, tail.cycs);
	*result = skim;
	*at = bytes + entry;
	return more;
}

TARGET const uint8_t *hwclock_pt_skim_avx2(const uint8_t *bytes,
					   const uint8_t *end,
					   struct pt_skim *skim)
{
	/* What ends a skim often comes in clusters, so try a few bytes first. */
	if (end - bytes >= MARGIN) {
		const uint8_t *near = bytes + TRIAL;

		bytes = hwclock_pt_skim_scalar(bytes, near + PT_PACKET_MAX - 1,
					       skim);
		if (bytes < near)
			return bytes;
	}
	if (skim->take_cyc) {
		while (skim_group(&bytes, end, true, skim))
			;
	} else if (!skim->after_cyc) {
		while (skim_group(&bytes, end, false, skim))
			;
	}
	return hwclock_pt_skim_scalar(bytes, end, skim);
}
#endif /* __x86_64__ */
