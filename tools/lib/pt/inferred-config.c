// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "pt/inferred-config.h"
#include "pt/skim.h"

/* An MTC period is believed when this many bits have agreed with it. */
#define PERIOD_BITS 7
#define SECOND_MTC_MASK 0x7f
#define SKZ84_TMAS 4

struct walk {
	struct pt_survey *survey;
	uint64_t tsc; /* PT_NONE unless its TMA may come */
	bool has_edge, has_span, awaits_mtc;
	uint64_t edge; /* the TSC at the crystal edge of the last TMA */
	uint16_t ctc;
	uint64_t mtcs; /* since then */
	bool in_segment, segment_has_cyc, in_guest;
};

static void on_tma(struct walk *walk, const struct pt_packet *tma)
{
	struct pt_survey *survey = walk->survey;
	uint64_t edge = walk->tsc - pt_tma_fast_counter(tma->payload);
	uint64_t ticks = (edge - walk->edge) & ((1ULL << PT_TSC_BITS) - 1);
	uint16_t ctc = pt_tma_ctc(tma->payload);
	bool is_span = walk->has_edge && ticks && !(ticks >> (PT_TSC_BITS - 1));

	survey->tmas++;
	survey->corrupt_tmas += tma->corrupt;
	if (tma->corrupt || walk->tsc == PT_NONE)
		return;
	if (is_span && survey->nr_spans < PT_SURVEY_SPANS)
		survey->spans[survey->nr_spans++] = (struct pt_span){
			.ticks = ticks,
			.mtcs = walk->mtcs,
			.ctc = ctc - walk->ctc,
			.follows = walk->has_span,
		};
	walk->has_span = is_span;
	walk->has_edge = walk->awaits_mtc = true;
	walk->edge = edge;
	walk->ctc = ctc;
	walk->mtcs = 0;
	walk->tsc = PT_NONE;
}

/*
 * The first MTC after a TMA is the first that is due, or the second. The second fits twice as
 * often by chance, unless the TMA came in the crystal's last tick before the first.
 */
static void vote(struct pt_survey *survey, int period, uint16_t ctc,
		 uint8_t mtc)
{
	unsigned int mask = pt_shared_mtc_mask(period);
	unsigned int periods = pt_mtc_periods(ctc >> period, mtc, mask);
	bool in_last_tick = !((ctc + 1) & ((1 << period) - 1));

	/* With few bits to compare, too much would pass for the second. */
	if (periods > (mask >= SECOND_MTC_MASK ? 2 : 1))
		return;
	survey->period_votes[period]++;
	survey->period_bits[period] +=
		__builtin_popcount(mask) - (periods == 2 && !in_last_tick);
}

static void on_mtc(struct walk *walk, uint8_t mtc)
{
	struct pt_survey *survey = walk->survey;

	survey->mtcs++;
	walk->mtcs++;
	if (!walk->awaits_mtc)
		return;
	walk->awaits_mtc = false;
	survey->period_voters++;
	for (int period = 0; period < PT_MTC_PERIODS; period++)
		vote(survey, period, walk->ctc, mtc);
}

static void end_segment(struct walk *walk)
{
	walk->survey->segments += walk->in_segment;
	walk->survey->segments_with_cyc += walk->in_segment &&
					   walk->segment_has_cyc;
	walk->segment_has_cyc = false;
}

static void on_packet(struct walk *walk, const struct pt_packet *packet)
{
	switch (packet->type) {
	case PT_PSB:
		end_segment(walk);
		walk->in_segment = true;
		walk->in_guest = false;
		break;
	case PT_PIP:
		walk->in_guest = packet->payload & PT_PIP_NON_ROOT;
		walk->survey->host_pips += !walk->in_guest;
		walk->survey->guest_pips += walk->in_guest;
		break;
	case PT_PSBEND:
		walk->survey->host_psbs += !walk->in_guest;
		break;
	case PT_TSC:
		walk->survey->tscs++;
		walk->tsc = packet->payload;
		walk->awaits_mtc = false;
		break;
	case PT_TMA:
		on_tma(walk, packet);
		break;
	case PT_MTC:
		on_mtc(walk, packet->payload);
		break;
	case PT_CYC:
		walk->survey->cycs++;
		walk->segment_has_cyc = true;
		break;
	default:
		break;
	}
}

/* Pass over branches and CYCs, which are most of the trace. */
static void skip_common(struct walk *walk, struct pt_window *window,
			struct pt_cursor *cursor, uint64_t limit)
{
	size_t avail, done = 0, size = 1, cycs = 0;
	const uint8_t *bytes;

	if (cursor->bip_size || cursor->pos >= limit)
		return;
	bytes = pt_window_at(window, cursor->pos, limit, &avail);
	for (; size && done + PT_PACKET_MAX <= avail; done += size) {
		size = bytes[done] == PT_OP_EXT ?
			       0 :
			       hwclock_pt_plain_sizes[bytes[done]];
		if (pt_is_cyc(bytes[done])) {
			size = pt_skim_cyc_size(bytes + done);
			cycs += size > 0;
		}
	}
	cursor->pos += done;
	walk->survey->cycs += cycs;
	walk->segment_has_cyc |= cycs;
}

/* From the PSB at @pos to the first thing that is no packet. */
static uint64_t walk_packets(struct walk *walk, struct pt_window *window,
			     uint64_t pos, uint64_t limit, uint64_t *budget)
{
	static const struct pt_config any = { .cyc = true };
	struct pt_cursor cursor = { .pos = pos };
	struct pt_packet packet = { .type = PT_END };

	while (cursor.pos - pos < *budget &&
	       pt_is_packet(
		       pt_window_next(window, &any, &cursor, limit, &packet))) {
		on_packet(walk, &packet);
		skip_common(walk, window, &cursor,
			    min_u64(limit, pos + *budget));
	}
	if (packet.type != PT_BAD)
		end_segment(walk);
	walk->in_segment = walk->awaits_mtc = false;
	walk->tsc = PT_NONE;
	walk->mtcs = 0;
	walk->survey->bytes += cursor.pos - pos;
	*budget -= cursor.pos - pos < *budget ? cursor.pos - pos : *budget;
	return cursor.pos;
}

int hwclock_pt_survey(struct pt_survey *survey, struct pt_window *window,
		      uint64_t max_bytes)
{
	const struct pt_stream *stream = window->stream;
	struct walk walk = { .survey = survey, .tsc = PT_NONE };

	for (size_t i = 0; i < stream->nr_runs && max_bytes; i++) {
		uint64_t pos = stream->runs[i].start, end = stream->runs[i].end;

		while (max_bytes &&
		       (pos = hwclock_pt_find_psb(window, pos, end)) != PT_NONE)
			pos = walk_packets(&walk, window, pos, end, &max_bytes);
	}
	survey->partial |= !max_bytes;
	return window->error;
}

/* A quarter of all bytes would pass for a CYC, so garbage must not decide. */
bool hwclock_pt_survey_has_cyc(const struct pt_survey *survey,
			       bool config_known)
{
	if (survey->segments)
		return 2 * survey->segments_with_cyc >= survey->segments;
	return !config_known && 2 * survey->cycs > survey->mtcs + survey->tscs;
}

bool hwclock_pt_survey_has_skz84(const struct pt_survey *survey)
{
	return survey->corrupt_tmas >= SKZ84_TMAS &&
	       2 * survey->corrupt_tmas > survey->tmas;
}

int hwclock_pt_survey_mtc_period(const struct pt_survey *survey)
{
	uint64_t best_bits = PERIOD_BITS - 1;
	int best = -1;

	for (int period = 0; period < PT_MTC_PERIODS; period++) {
		uint64_t votes = survey->period_votes[period];
		uint64_t bits = survey->period_bits[period];

		if (4 * votes < 3 * survey->period_voters || bits < best_bits)
			continue;
		best = bits == best_bits ? -1 : period;
		best_bits = bits;
	}
	return best;
}
