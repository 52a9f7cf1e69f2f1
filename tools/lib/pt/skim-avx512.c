// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * As in skim-avx2.c, every byte gets a link to the packet that would follow it,
 * and the links' reach is doubled. But here one permutation covers a whole
 * block, so the links lead straight to a list of its packets. A block is
 * shorter than a vector, whose last bytes are the ways out and link nowhere.
 */
#include "pt/skim.h"

#ifdef __x86_64__
#include "pt/skim-vector.h"

#define AVX512          \
	__attribute__(( \
		target("avx512bw,avx512vbmi,avx512vbmi2,bmi,bmi2,popcnt")))
#define WIDE static inline __attribute__((always_inline)) AVX512
#define EACH(byte) _mm512_set1_epi8((char)(byte))

/* No packet that is taken is longer than the 8 bytes that this leaves. */
#define BLOCK 56
#define IN_BLOCK ((1ULL << BLOCK) - 1)

/* A byte's code is its size as a packet less one, and these. */
enum {
	SIZE = 7,
	STOP = 0x10,
	EXT = 0x20, /* taken if it is a PIP */
	CYC = 0x40,
	MTC = 0x80,
};

/*
 * The code is what the low and the high six bits both allow. The high bits
 * describe the byte that ends in binary 01; 0x02 borrows from 0x01, a STOP.
 */
#define LOW(second) 0, (uint8_t) ~(EXT | CYC), second, CYC
#define LOW_4(second) LOW(second), LOW(0), LOW(0), LOW(0)
static const uint8_t by_low[64] = {
	LOW_4(EXT | (PT_PIP_SIZE - 1)),
	LOW_4(0),
	LOW_4(0),
	LOW_4(0),
};

#define ODD (CYC | STOP)
#define HIGH(first, ip, mtc) \
	ODD | (first), ODD, ODD, CYC | (ip), ODD, ODD, CYC | (mtc), CYC | (ip)
static const uint8_t by_high[64] = {
	HIGH(EXT | (PT_PIP_SIZE - 1), 0, STOP),
	HIGH(0, 2, STOP),
	HIGH(0, 4, MTC | (PT_MTC_SIZE - 1)),
	HIGH(0, 6, STOP),
	HIGH(0, 6, STOP),
	HIGH(0, STOP, STOP),
	HIGH(0, STOP, STOP),
	HIGH(0, STOP, STOP),
};

/* For each byte, as if a packet began there. */
struct block {
	__m512i first, second, code;
	__m512i cyc_second, cyc_third; /* zero where a CYC is shorter */
};

WIDE __m512i pick(__m512i table, __m512i places)
{
	return _mm512_permutexvar_epi8(places, table);
}

WIDE uint64_t has(__m512i bytes, uint8_t bits)
{
	return _mm512_test_epi8_mask(bytes, EACH(bits));
}

WIDE uint64_t equals(__m512i bytes, uint8_t value)
{
	return _mm512_cmpeq_epi8_mask(bytes, EACH(value));
}

WIDE void size_long_cycs(const uint8_t *bytes, struct block *block)
{
	__m512i third = _mm512_loadu_si512(bytes + 2), code = block->code;
	uint64_t two = equals(block->first & EACH(7), 7) & IN_BLOCK;
	uint64_t three = two & has(block->second, 1);
	/* Too long, or perhaps cut short by an OVF (SKD007). */
	uint64_t hard =
		(two & equals(third, PT_EXT_OVF)) |
		(three & (has(third, 1) |
			  equals(_mm512_loadu_si512(bytes + 3), PT_EXT_OVF)));

	code = _mm512_mask_mov_epi8(code, two, EACH(CYC | 1));
	code = _mm512_mask_mov_epi8(code, three, EACH(CYC | 2));
	block->code = _mm512_mask_mov_epi8(code, hard, EACH(STOP));
	block->cyc_second = _mm512_maskz_mov_epi8(two, block->second);
	block->cyc_third = _mm512_maskz_mov_epi8(three, third);
}

WIDE struct block classify(const uint8_t *bytes, bool cyc)
{
	struct block block = { .first = _mm512_loadu_si512(bytes),
			       .second = _mm512_loadu_si512(bytes + 1) };

	block.code = _mm512_maskz_permutexvar_epi8(IN_BLOCK, block.first,
						   _mm512_loadu_si512(by_low)) &
		     pick(_mm512_loadu_si512(by_high),
			  _mm512_srli_epi16(block.first, 2));
	if (cyc)
		size_long_cycs(bytes, &block);
	return block;
}

/*
 * The places of a block's packets in order, and then that of the way out over
 * and over. Every byte of @entry holds the way in, and moves on.
 */
WIDE __m512i list_packets(__m512i code, __m512i *entry)
{
	/* Place n of the list takes the jumps whose reaches add up to n. */
	static const uint64_t takes[] = {
		0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc, 0xf0f0f0f0f0f0f0f0,
		0xff00ff00ff00ff00, 0xffff0000ffff0000,
	};
	const __m512i next_byte = _mm512_setr_epi64(
		0x0807060504030201, 0x100f0e0d0c0b0a09, 0x1817161514131211,
		0x201f1e1d1c1b1a19, 0x2827262524232221, 0x302f2e2d2c2b2a29,
		0x3837363534333231, 0x3f3e3d3c3b3a3938);
	__m512i jump = _mm512_add_epi8(next_byte, code & EACH(SIZE));
	__m512i jumps[ARRAY_SIZE(takes)], half, list;

#pragma GCC unroll 5
	for (size_t i = 0; i < ARRAY_SIZE(takes); i++) {
		jumps[i] = jump;
		jump = pick(jump, jump);
	}
	/* The next block waits only for these two. */
	half = pick(jump, *entry);
	list = _mm512_mask_mov_epi32(*entry, 0xff00, half);
	*entry = pick(jump, half) & EACH(SIZE);
#pragma GCC unroll 5
	for (size_t i = 0; i < ARRAY_SIZE(takes); i++)
		list = _mm512_mask_permutexvar_epi8(list, takes[i], list,
						    jumps[i]);
	return list;
}

/* The three bytes of a block's CYC packets, by their place in the list. */
struct cycs {
	__m512i bytes[3];
};

WIDE struct cycs list_cycs(const struct block *block, __m512i list)
{
	return (struct cycs){ { pick(block->first, list) & EACH(0xf8),
				pick(block->cyc_second, list) & EACH(0xfe),
				pick(block->cyc_third, list) } };
}

/* Eight times the cycles of @which, in parts. */
WIDE __m512i sum_cycs(const struct cycs *cycs, uint64_t which)
{
	const __m512i zero = _mm512_setzero_si512();
	__m512i sum = zero;

#pragma GCC unroll 3
	for (int i = 0; i < 3; i++)
		sum += _mm512_sad_epu8(_mm512_maskz_mov_epi8(which,
							     cycs->bytes[i]),
				       zero)
		       << 7 * i;
	return sum;
}

WIDE uint64_t total(__m512i sum)
{
	return (uint64_t)_mm512_reduce_add_epi64(sum) / 8;
}

/* A group's cycles, and how to find those up to its last MTC. */
struct cycles {
	__m512i sum;
	__m512i mtc_sum; /* with that MTC's whole block */
	struct cycs mtc_block;
	uint64_t after_mtc;
};

WIDE void add_cycs(const struct block *block, __m512i list, __m512i codes,
		   uint64_t taken, struct cycles *cycles, struct pt_skim *skim)
{
	uint64_t mtcs = _mm512_movepi8_mask(codes) & taken;
	uint64_t cycs = has(codes, CYC) & taken;
	uint64_t solid =
		has(pick(_mm512_maskz_mov_epi8(IN_BLOCK, block->first), list),
		    0xff);
	struct cycs values = list_cycs(block, list);

	cycles->sum += sum_cycs(&values, cycs);
	if (mtcs) {
		cycles->mtc_sum = cycles->sum;
		cycles->mtc_block = values;
		cycles->after_mtc = after_last(cycs, mtcs);
	}
	note_order(skim, solid & taken, cycs, mtcs);
}

WIDE enum outcome skim_blocks(const uint8_t **at, const uint8_t *end, bool cyc,
			      struct pt_skim *result)
{
	uint64_t room = result->max_periods - result->periods, stops = 0;
	__m512i refused = EACH(STOP | (cyc ? 0 : CYC) | (room ? 0 : MTC));
	size_t blocks = (end - *at - PT_PACKET_MAX) / BLOCK, count = 0;
	__m512i entry = _mm512_setzero_si512();
	uint8_t payloads[PAYLOADS_MAX];
	struct pt_skim skim = *result;
	const uint8_t *bytes = *at;
	struct cycles cycles = {};

	for (blocks = blocks < GROUP ? blocks : GROUP; blocks; blocks--) {
		struct block block = classify(bytes, cyc);
		__m512i next_entry = entry;
		__m512i list = list_packets(block.code, &next_entry);
		__m512i codes = pick(block.code, list);
		__m512i seconds = pick(block.second, list);
		__m512i not_pip = _mm512_min_epu8(codes & EACH(EXT),
						  seconds ^ EACH(PT_EXT_PIP));
		uint64_t taken, mtcs;

		stops = has((codes & refused) | not_pip, 0xff);
		taken = ~stops & (stops - 1);
		mtcs = _mm512_movepi8_mask(codes) & taken;
		if (unlikely(count + _mm_popcnt_u64(mtcs) > room)) {
			stops = 0;
			break;
		}
		_mm512_storeu_si512(payloads + 1 + count,
				    _mm512_maskz_compress_epi8(mtcs, seconds));
		count += _mm_popcnt_u64(mtcs);
		if (cyc)
			add_cycs(&block, list, codes, taken, &cycles, &skim);
		if (unlikely(stops)) {
			entry = pick(list, EACH(_tzcnt_u64(stops)));
			break;
		}
		entry = next_entry;
		bytes += BLOCK;
	}

	if (!add_mtcs(&skim, payloads, count))
		return NEARLY_DONE;
	if (cyc && count)
		skim.mtc_cycles =
			skim.cycles +
			total(cycles.mtc_sum -
			      sum_cycs(&cycles.mtc_block, cycles.after_mtc));
	if (cyc)
		skim.cycles += total(cycles.sum);
	*result = skim;
	*at = bytes + (uint8_t)entry[0];
	return stops ? STOPPED : blocks ? NEARLY_DONE : GO_ON;
}

static AVX512 enum outcome skim_group(const uint8_t **at, const uint8_t *end,
				      struct pt_skim *skim)
{
	return skim->take_cyc ? skim_blocks(at, end, true, skim) :
				skim_blocks(at, end, false, skim);
}

AVX512 const uint8_t *hwclock_pt_skim_avx512(const uint8_t *bytes,
					     const uint8_t *end,
					     struct pt_skim *skim)
{
	return skim_groups(bytes, end, skim, skim_group);
}
#endif /* __x86_64__ */
