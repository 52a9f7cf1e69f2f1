// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Skimming 64 bytes at a time, with no branch for each packet.
 *
 * Where a packet starts depends on the size of the one before, which makes a
 * plain loop slow. Here every byte is taken for a first byte, which gives each
 * a link to its successor. Following links twice over (one shuffle) doubles
 * their reach, and a set of the bytes visited goes along with each. After a few
 * rounds every way into a 16-byte lane knows the packet starts that follow from
 * it, and its way into the next. What is left in order is one shuffle a lane.
 */
#include "pt/skim.h"

#ifdef __x86_64__
#include "pt/skim-vector.h"

#define BLOCK 64
#define LANES(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)

/* No packet that is taken is longer, so a lane is entered in its first half. */
#define HALF 8

/* For two lanes, and each byte that a lane's first packet may start at. */
struct paths {
	__m256i starts; /* in the first half, and 8 bytes on, in the second */
	__m256i exit; /* the way into the next lane */
};

/* A byte's code is its size as a packet less one, or else has one of these. */
enum {
	EXT = HALF,
	BAD_IP = 0x10, /* or one of 8 bytes */
	NOT_MTC = 0x20,
	ODD = 0x40,
};

/* One bit for each byte of a block. */
struct masks {
	uint64_t mtc, cyc, pad;
	uint64_t other; /* what a skim does not take */
};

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

/* The codes of CYC packets of several bytes. */
INLINE __m256i long_cyc_codes(const uint8_t *bytes, __m256i first,
			      __m256i second)
{
	__m256i third = load(bytes + 2);
	__m256i two = matches(first, 7, 7);
	__m256i three = matches(second, 1, 1);
	/* Too long, or perhaps cut short by an OVF (SKD007). */
	__m256i hard = equal(third, PT_EXT_OVF) |
		       (three & (matches(third, 1, 1) |
				 equal(load(bytes + 3), PT_EXT_OVF)));

	return two & (_mm256_sub_epi8(ALL(1), three) | (hard & ALL(ODD)));
}

INLINE __m256i classify(const uint8_t *bytes, int at, bool cyc,
			struct masks *masks)
{
	/* The low nibble picks bits of what the high nibble would mean. */
	const char c = cyc ? 0 : ODD, n = NOT_MTC | ODD;
	const __m256i by_low = LANES(0, ODD, EXT, c, 0, ODD, 0, c, 0,
				     NOT_MTC | 1, 0, c, 0, BAD_IP | 6, 0, c);
	const __m256i by_high = LANES(n | EXT, n, n | 2, n | 2, n | 4,
				      ODD | 4 | 1, n | 6, n | 6, n | 6, n | 6,
				      n | BAD_IP, n | BAD_IP, n | BAD_IP,
				      n | BAD_IP, n | BAD_IP, n | BAD_IP);
	const __m256i ext_to_pip = LANES(0, 0, 0, 0, 0, 0, 0, 0,
					 EXT ^ (PT_PIP_SIZE - 1), 0, 0, 0, 0, 0,
					 0, 0);
	const __m256i nibble = ALL(0x0f);
	__m256i first = load(bytes + at), second = load(bytes + at + 1);
	__m256i code = _mm256_shuffle_epi8(by_low, first & nibble) &
		       _mm256_shuffle_epi8(
			       by_high, _mm256_srli_epi16(first, 4) & nibble);

	code ^= _mm256_shuffle_epi8(ext_to_pip, code) &
		equal(second, PT_EXT_PIP);
	if (cyc) {
		code |= long_cyc_codes(bytes + at, first, second);
		masks->cyc |= bits(matches(first, 3, 3), at);
		masks->pad |= bits(equal(first, PT_OP_PAD), at);
	}
	masks->mtc |= bits(equal(first, PT_OP_MTC), at);
	masks->other |= bits(_mm256_cmpgt_epi8(code, ALL(HALF - 1)), at);
	return code;
}

INLINE struct paths trace_paths(__m256i code)
{
	const __m256i place =
		LANES(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
	const __m256i room =
		LANES(7, 6, 5, 4, 3, 2, 1, 0, 7, 6, 5, 4, 3, 2, 1, 0);
	__m256i seen = LANES(1, 2, 4, 8, 16, 32, 64, -128, 1, 2, 4, 8, 16, 32,
			     64, -128);
	__m256i size = _mm256_add_epi8(code, ALL(1)), out;
	/* At first the halves are apart, and the last packet of each links to itself. */
	__m256i link =
		_mm256_add_epi8(place, size & _mm256_cmpgt_epi8(room, code));

#pragma GCC unroll 3
	for (int round = 0; round < 3; round++) {
		seen |= _mm256_shuffle_epi8(seen, link);
		link = _mm256_shuffle_epi8(link, link);
	}
	/* Then paths from the first half go on through the second. */
	out = _mm256_shuffle_epi8(_mm256_add_epi8(place, size), link);
	return (struct paths){
		.starts = _mm256_unpacklo_epi64(seen,
						_mm256_shuffle_epi8(seen, out)),
		.exit = _mm256_shuffle_epi8(out, out) & ALL(HALF - 1),
	};
}

/* Go through two lanes. Every byte of @entry holds the way in, and moves on. */
INLINE __m256i follow(struct paths paths, __m128i *entry, __m256i placing)
{
	__m128i second =
		_mm_shuffle_epi8(_mm256_castsi256_si128(paths.exit), *entry);
	__m256i entries = _mm256_set_m128i(second, *entry);

	*entry = _mm_shuffle_epi8(_mm256_extracti128_si256(paths.exit, 1),
				  second);
	return _mm256_shuffle_epi8(paths.starts, entries | placing);
}

/* The packet starts of a block, one bit for each byte. */
INLINE uint64_t find_starts(const uint8_t *bytes, bool cyc, __m128i *entry,
			    struct masks *masks)
{
	/* Each lane's two bytes of starts go to their own place in the word. */
	const __m256i lanes_0_1 = _mm256_setr_epi64x(0x8080808080800800, 0,
						     0x8080808008008080, 0);
	const __m256i lanes_2_3 = _mm256_setr_epi64x(0x8080080080808080, 0,
						     0x0800808080808080, 0);
	struct paths first = trace_paths(classify(bytes, 0, cyc, masks));
	struct paths second = trace_paths(classify(bytes, VECTOR, cyc, masks));
	__m256i starts = follow(first, entry, lanes_0_1);

	starts |= follow(second, entry, lanes_2_3);
	return (_mm256_castsi256_si128(starts) |
		_mm256_extracti128_si256(starts, 1))[0];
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
	uint64_t cycs = starts & masks->cyc, mtcs = starts & masks->mtc;

	skim->cycles += sum_cycs(bytes, cycs);
	if (mtcs) {
		*tail = (struct tail){ bytes, after_last(cycs, mtcs) };
		skim->mtc_cycles = skim->cycles;
	}
	note_order(skim, starts & ~masks->pad, cycs, mtcs);
}

INLINE enum outcome skim_blocks(const uint8_t **at, const uint8_t *end,
				bool cyc, struct pt_skim *result)
{
	uint64_t room = result->max_periods - result->periods;
	uint64_t refuse_mtc = room ? 0 : UINT64_MAX, stops = 0;
	uint8_t payloads[PAYLOADS_MAX];
	size_t blocks = (end - *at - PT_PACKET_MAX) / BLOCK, count = 0;
	__m128i entry = _mm_setzero_si128();
	struct pt_skim skim = *result;
	const uint8_t *bytes = *at;
	struct tail tail = {};

	for (blocks = blocks < GROUP ? blocks : GROUP; blocks; blocks--) {
		__m128i next_entry = entry;
		struct masks masks = {};
		uint64_t starts = find_starts(bytes, cyc, &next_entry, &masks);
		uint64_t mtcs;

		stops = starts & (masks.other | (masks.mtc & refuse_mtc));
		starts &= ~stops & (stops - 1);
		mtcs = starts & masks.mtc;
		if (unlikely(count + _mm_popcnt_u64(mtcs) > room)) {
			stops = 0;
			break;
		}
		gather_mtcs(bytes, mtcs, payloads + 1 + count);
		count += _mm_popcnt_u64(mtcs);
		if (cyc)
			add_cycs(bytes, starts, &masks, &skim, &tail);
		if (unlikely(stops))
			break;
		entry = next_entry;
		bytes += BLOCK;
	}

	if (!add_mtcs(&skim, payloads, count))
		return NEARLY_DONE;
	if (tail.cycs)
		skim.mtc_cycles -= sum_cycs(tail.bytes, tail.cycs);
	*result = skim;
	*at = bytes + (stops ? _tzcnt_u64(stops) : (uint8_t)entry[0]);
	return stops ? STOPPED : blocks ? NEARLY_DONE : GO_ON;
}

static AVX2 enum outcome skim_group(const uint8_t **at, const uint8_t *end,
				    struct pt_skim *skim)
{
	return skim->take_cyc ? skim_blocks(at, end, true, skim) :
				skim_blocks(at, end, false, skim);
}

AVX2 const uint8_t *hwclock_pt_skim_avx2(const uint8_t *bytes,
					 const uint8_t *end,
					 struct pt_skim *skim)
{
	return skim_groups(bytes, end, skim, skim_group);
}
#endif /* __x86_64__ */
