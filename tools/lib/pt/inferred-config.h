/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What the start of a trace says about how it was configured. */
#ifndef HWCLOCK_PT_INFERRED_CONFIG_H
#define HWCLOCK_PT_INFERRED_CONFIG_H

#include "pt/clock.h"
#include "pt/stream.h"

#define PT_SURVEY_SPANS 256
#define PT_MTC_PERIODS 16

/* From one TSC/TMA pair to the next. */
struct pt_span {
	uint64_t ticks; /* between their crystal edges */
	uint64_t mtcs; /* MTC packets on the way */
	uint16_t ctc; /* the crystal's count, modulo 2^16 */
	bool follows; /* it starts where the one before ends */
};

struct pt_survey {
	uint64_t bytes;
	bool partial; /* there is more trace than was looked at */
	uint64_t tscs, tmas, corrupt_tmas, mtcs, cycs;
	uint64_t host_psbs; /* PSB+ outside any guest */
	uint64_t host_pips, guest_pips;
	/* From one PSB to the next, with no garbage. */
	uint64_t segments, segments_with_cyc;
	/* For each period: the first MTCs after a TMA that fit it, of how many */
	uint64_t period_votes[PT_MTC_PERIODS], period_voters;
	uint64_t period_bits[PT_MTC_PERIODS]; /* how much those votes prove */
	struct pt_span spans[PT_SURVEY_SPANS];
	size_t nr_spans;
};

/* Add up to about @max_bytes of @window's stream to a zeroed @survey. */
int hwclock_pt_survey(struct pt_survey *survey, struct pt_window *window,
		      uint64_t max_bytes);

bool hwclock_pt_survey_has_cyc(const struct pt_survey *survey,
			       bool config_known);
bool hwclock_pt_survey_has_skz84(const struct pt_survey *survey);

/* -1 when the trace does not tell. */
int hwclock_pt_survey_mtc_period(const struct pt_survey *survey);

/* The TSC:CTC ratio in lowest terms. @mtc_period may be -1. */
bool hwclock_pt_survey_ratio(const struct pt_survey *survey, int mtc_period,
			     uint32_t *n, uint32_t *d);

/* Whether most of the TMA packets contradict this ratio. */
bool hwclock_pt_survey_refutes(const struct pt_survey *survey, uint32_t n,
			       uint32_t d);

#endif /* HWCLOCK_PT_INFERRED_CONFIG_H */
