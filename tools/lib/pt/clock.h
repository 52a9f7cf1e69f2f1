/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The time that TSC, TMA and MTC packets state. */
#ifndef HWCLOCK_PT_CLOCK_H
#define HWCLOCK_PT_CLOCK_H

#include "pt/packet.h"

#define PT_TSC_BITS 56
#define PT_TMA_CTC_BITS 16

enum pt_phase {
	PT_UNANCHORED, /* MTC packets cannot be placed */
	PT_AWAITING_TMA,
	PT_AWAITING_MTC,
	PT_RUNNING,
};

struct pt_clock {
	/* The TSC as written, and from the TMA on, the last MTC boundary. */
	uint64_t base;
	uint64_t periods; /* of MTC, since that boundary */
	uint8_t last_mtc;
	enum pt_phase phase;
};

static inline uint64_t pt_add_or_max(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

/* @low prevails over @high. */
static inline uint64_t pt_clamp(uint64_t value, uint64_t low, uint64_t high)
{
	if (value > high)
		value = high;
	return value < low ? low : value;
}

/* a * b / c, or UINT64_MAX if that is more. */
static inline uint64_t pt_scale(uint64_t a, uint64_t b, uint64_t c)
{
	unsigned __int128 product = (unsigned __int128)a * b;

	if (likely(!(product >> 64)))
		return (uint64_t)product / c;
	product /= c;
	return product >> 64 ? UINT64_MAX : (uint64_t)product;
}

/* The value nearest to @reference that ends in the 56 bits of @payload. */
static inline uint64_t pt_extend_tsc(uint64_t payload, uint64_t reference)
{
	int shift = 64 - PT_TSC_BITS;
	int64_t distance = (int64_t)((payload - reference) << shift) >> shift;

	if (distance < 0 && (uint64_t)-distance > reference)
		return payload;
	return reference + distance;
}

static inline uint16_t pt_tma_ctc(uint64_t payload)
{
	return payload;
}

static inline uint16_t pt_tma_fast_counter(uint64_t payload)
{
	return payload >> 24 & 0x1ff;
}

static inline bool pt_clock_anchored(const struct pt_clock *clock)
{
	return clock->phase >= PT_AWAITING_MTC;
}

static inline void pt_clock_tsc(struct pt_clock *clock, uint64_t tsc)
{
	*clock = (struct pt_clock){ .base = tsc, .phase = PT_AWAITING_TMA };
}

static inline void pt_clock_tma(struct pt_clock *clock,
				const struct pt_config *config,
				const struct pt_packet *tma)
{
	unsigned int ctc = pt_tma_ctc(tma->payload);

	if (clock->phase != PT_AWAITING_TMA)
		return;
	if (tma->corrupt || !config->tsc_ctc_d) {
		clock->phase = PT_UNANCHORED;
		return;
	}
	clock->base -= pt_tma_fast_counter(tma->payload) +
		       pt_scale(ctc & ((1u << config->mtc_period) - 1),
				config->tsc_ctc_n, config->tsc_ctc_d);
	clock->last_mtc = ctc >> config->mtc_period;
	clock->phase = PT_AWAITING_MTC;
}

/* The bits of an MTC that the TMA before it also has. */
static inline unsigned int pt_shared_mtc_mask(unsigned int mtc_period)
{
	return 0xffff >> mtc_period & 0xff;
}

/* From one MTC value to the next. A repeated value is a full wrap. */
static inline unsigned int pt_mtc_periods(uint8_t from, uint8_t to,
					  unsigned int mask)
{
	return ((to - from - 1) & mask) + 1;
}

/* Gives the periods that have passed. */
static inline unsigned int pt_clock_mtc(struct pt_clock *clock,
					const struct pt_config *config,
					uint8_t mtc)
{
	unsigned int mask = clock->phase == PT_RUNNING ?
				    0xff :
				    pt_shared_mtc_mask(config->mtc_period);
	unsigned int periods = pt_mtc_periods(clock->last_mtc, mtc, mask);

	clock->periods += periods;
	clock->last_mtc = mtc;
	clock->phase = PT_RUNNING;
	return periods;
}

/* The sum is scaled, not its terms, so that a fraction does not drift. */
static inline uint64_t pt_clock_time(const struct pt_clock *clock,
				     const struct pt_config *config,
				     uint64_t periods)
{
	if (likely(config->whole_mtc_ticks && periods <= UINT32_MAX))
		return clock->base + periods * config->whole_mtc_ticks;
	return clock->base + pt_scale(periods << config->mtc_period,
				      config->tsc_ctc_n, config->tsc_ctc_d);
}

#endif /* HWCLOCK_PT_CLOCK_H */
