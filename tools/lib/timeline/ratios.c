// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Working out how a recording's PT packets are to be read. */
#include <stdlib.h>

#include "perfdata/config.h"
#include "pt/survey.h"
#include "timeline/private.h"

/* IA32_RTIT_CTL, for an AUXTRACE_INFO from before it named these bits. */
#define CTL_CYC (1 << 1)
#define CTL_MTC_PERIOD(config) ((config) >> 14 & 15)

#define BUS_KHZ 100000
/* How much trace to look at: for each queue, and for all. */
#define GLANCE (32 << 10)
#define GLANCE_TOTAL (256 << 10)
#define SEARCH_TOTAL (32 << 20)
#define ENOUGH_SPANS 32
#define TAIL (32 << 10)

static int survey_queues(struct hwclock_timeline *timeline,
			 struct pt_window *window, struct pt_survey *survey,
			 uint64_t each, uint64_t total)
{
	int err = 0;

	memset(survey, 0, sizeof(*survey));
	for (size_t i = 0; !err && i < timeline->nr_queues; i++) {
		if (survey->bytes >= total) {
			survey->partial = true;
			break;
		}
		hwclock_pt_window_attach(window, &timeline->queues[i].stream,
					 each);
		err = hwclock_pt_survey(survey, window, each);
	}
	return err;
}

/* Look further for as long as that may bring a value that is missing. */
static int survey_trace(struct hwclock_timeline *timeline,
			struct pt_window *window, struct pt_survey *survey)
{
	const struct pt_setup *setup = &timeline->setup;
	uint64_t each = GLANCE, total = GLANCE_TOTAL;
	int err;

	while (!(err = survey_queues(timeline, window, survey, each, total)) &&
	       !(setup->ratio_origin && setup->period_origin) && survey->mtcs &&
	       survey->partial && survey->nr_spans < ENOUGH_SPANS &&
	       each < SEARCH_TOTAL) {
		each *= 8;
		total = total * 8 < SEARCH_TOTAL ? total * 8 : SEARCH_TOTAL;
	}
	return err;
}

static void offer_ratios(struct pt_setup *setup, uint32_t n, uint32_t d,
			 uint32_t nonturbo, enum pt_origin origin)
{
	if (!setup->ratio_origin && n && d) {
		setup->config.tsc_ctc_n = setup->tsc_ctc_n = n;
		setup->config.tsc_ctc_d = setup->tsc_ctc_d = d;
		setup->ratio_origin = origin;
	}
	if (!setup->nonturbo_origin && nonturbo) {
		setup->config.nonturbo = nonturbo;
		setup->nonturbo_origin = origin;
	}
}

static void offer_period(struct pt_setup *setup, int period,
			 enum pt_origin origin)
{
	if (!setup->period_origin && period >= 0) {
		setup->config.mtc_period = period;
		setup->period_origin = origin;
	}
}

static int take_stated(struct hwclock_timeline *timeline)
{
	const struct hwclock_timeline_opts *opts = &timeline->opts;
	const struct hwclock_evsel *evsel = timeline->file->pt_evsel;
	const struct hwclock_pt_info *pt = timeline->file->pt;
	struct pt_setup *setup = &timeline->setup;
	struct hwclock_pt_config config;
	int err;

	offer_ratios(setup, opts->tsc_art_n, opts->tsc_art_d,
		     opts->max_nonturbo_ratio, PT_FROM_OPTIONS);
	offer_period(setup, opts->has_mtc_period ? opts->mtc_period : -1,
		     PT_FROM_OPTIONS);
	if (pt)
		offer_ratios(setup, pt->tsc_ctc_n, pt->tsc_ctc_d,
			     pt->max_nonturbo_ratio, PT_FROM_FILE);
	if (pt && evsel)
		offer_period(setup,
			     pt->mtc_period_mask ?
				     hwclock_pt_info_mtc_period(
					     pt, evsel->attr.config) :
				     CTL_MTC_PERIOD(evsel->attr.config),
			     PT_FROM_FILE);
	if (setup->ratio_origin && setup->nonturbo_origin)
		return 0;
	err = hwclock_pt_config_read(&config);
	if (!err)
		offer_ratios(setup, config.tsc_ctc_n, config.tsc_ctc_d,
			     config.max_nonturbo_ratio, PT_FROM_PERF_CONFIG);
	return err;
}

static bool uses_cyc(const struct hwclock_perfdata *file,
		     const struct pt_survey *survey)
{
	if (file->pt_evsel &&
	    file->pt_evsel->attr.config & (file->pt->cyc_bit ?: CTL_CYC))
		return survey->cycs || survey->partial;
	return hwclock_pt_survey_has_cyc(survey, file->pt_evsel);
}

static void recover_ratio(struct hwclock_timeline *timeline,
			  const struct pt_survey *survey)
{
	struct pt_setup *setup = &timeline->setup;
	uint32_t n, d;

	if (setup->ratio_origin &&
	    !hwclock_pt_survey_refutes(survey, setup->tsc_ctc_n,
				       setup->tsc_ctc_d))
		return;
	if (!hwclock_pt_survey_ratio(
		    survey,
		    setup->period_origin ? setup->config.mtc_period : -1, &n,
		    &d))
		return;
	/* A ratio from elsewhere, such as another machine's, gives wrong times. */
	if (setup->ratio_origin)
		timeline_warn(
			timeline,
			"%s: the TSC:CTC ratio in use is %u:%u, but the trace's TMA packets say %u:%u; times may be wrong",
			timeline->file->name, setup->tsc_ctc_n,
			setup->tsc_ctc_d, n, d);
	offer_ratios(setup, n, d, 0, PT_FROM_TRACE);
}

static void take_from_trace(struct hwclock_timeline *timeline,
			    const struct pt_survey *survey)
{
	uint64_t nonturbo = (timeline->info.tsc_khz + BUS_KHZ / 2) / BUS_KHZ;
	struct pt_setup *setup = &timeline->setup;
	struct pt_config *config = &setup->config;

	config->cyc = uses_cyc(timeline->file, survey);
	config->skz84 = hwclock_pt_survey_has_skz84(survey);
	setup->has_tsc = survey->tscs;
	setup->has_mtc = survey->mtcs || survey->tmas;
	offer_period(setup, hwclock_pt_survey_mtc_period(survey),
		     PT_FROM_TRACE);
	recover_ratio(timeline, survey);
	offer_ratios(setup, 0, 0, nonturbo <= UINT8_MAX ? nonturbo : 0,
		     PT_FROM_TRACE);

	if (!setup->period_origin)
		config->tsc_ctc_n = config->tsc_ctc_d = 0;
	setup->places_mtc = setup->has_mtc && config->tsc_ctc_d &&
			    !config->skz84;
	setup->has_cycles = config->cyc ||
			    (setup->places_mtc && config->nonturbo);
}

static void warn_of_limits(struct hwclock_timeline *timeline,
			   const struct pt_survey *survey)
{
	const struct pt_setup *setup = &timeline->setup;
	const char *name = timeline->file->name;

	if (survey->corrupt_tmas)
		hwclock_warn_of_skz84(timeline);
	if (survey->mtcs && !setup->ratio_origin && !setup->config.skz84)
		timeline_warn(
			timeline,
			"%s: the TSC:CTC ratio is unknown, so MTC packets are ignored and only TSC packets give time; give --tsc-art-ratio N:D",
			name);
	else if (survey->mtcs && !setup->period_origin && !setup->config.skz84)
		timeline_warn(
			timeline,
			"%s: the MTC period is unknown, so MTC packets are ignored and only TSC packets give time; give --mtc-period N",
			name);
	else if (setup->places_mtc && !setup->has_cycles)
		timeline_warn(
			timeline,
			"%s: the non-turbo ratio is unknown, so cycles are not counted; give --max-nonturbo-ratio N",
			name);
	if (!timeline->info.has_tsc)
		timeline_warn(
			timeline,
			"%s has no conversion from the TSC to its clock: PT times are in ticks only, and cannot be matched with samples or context switches; record with 'perf hwclock record'",
			name);
	else if (!timeline->has_switches && timeline->queues[0].cpu >= 0)
		timeline_warn(
			timeline,
			"%s has no context-switch records: a CPU's trace goes to the thread that started it, if any; record with --switch-events",
			name);
}

static void widen(struct hwclock_timeline *timeline, uint64_t tsc)
{
	struct hwclock_timeline_info *info = &timeline->info;
	uint64_t ns = hwclock_timeline_to_ns(timeline, tsc);

	if (!info->first_tsc || tsc < info->first_tsc) {
		info->first_tsc = tsc;
		info->first_ns = info->has_ns ? ns : info->first_ns;
	}
	if (tsc > info->last_tsc) {
		info->last_tsc = tsc;
		info->last_ns = info->has_ns ? ns : info->last_ns;
	}
}

/* Where a file gives no top byte for the TSC, the trace starts with 0 there. */
static void find_start(struct hwclock_timeline *timeline,
		       struct pt_stream *stream, struct pt_window *window)
{
	uint64_t first = PT_NONE;

	for (size_t i = 0; i < stream->nr_runs; i++) {
		struct pt_run *run = &stream->runs[i];
		uint64_t psb = first == PT_NONE ?
				       hwclock_pt_find_psb(window, run->start,
							   run->end) :
				       PT_NONE;
		uint64_t tsc = psb == PT_NONE ? PT_NONE :
						hwclock_pt_psb_tsc(window, psb,
								   run->end);

		if (tsc != PT_NONE) {
			first = pt_extend_tsc(tsc, run->reference ?: tsc);
			widen(timeline, first);
		}
		if (!run->reference && first != PT_NONE)
			run->reference = first;
	}
}

static int find_end(struct hwclock_timeline *timeline,
		    struct pt_decoder *decoder)
{
	uint64_t size = decoder->window.stream->size, back = TAIL / 8;
	struct pt_event events[16 * PT_STEP_EVENTS];
	struct pt_batch batch = { .events = events,
				  .capacity = ARRAY_SIZE(events) };
	int err = 0;

	while (!hwclock_pt_decoder_guess(decoder, back < size ? size - back : 0,
					 size, &batch)) {
		if (back >= size)
			return 0;
		back *= 8;
	}
	while (!err && decoder->state.mode != PT_DONE)
		err = hwclock_pt_decode(decoder, PT_NONE, TAIL, &batch);
	if (decoder->state.timed)
		widen(timeline, decoder->state.time);
	return err;
}

static int set_up(struct hwclock_timeline *timeline, struct pt_decoder *decoder,
		  struct pt_survey *survey)
{
	static const struct pt_request nothing;
	int err = take_stated(timeline) ?:
			  survey_trace(timeline, &decoder->window, survey);

	if (err)
		return err;
	take_from_trace(timeline, survey);
	warn_of_limits(timeline, survey);
	for (size_t i = 0; !err && i < timeline->nr_queues; i++) {
		struct pt_stream *stream = &timeline->queues[i].stream;

		hwclock_pt_decoder_attach(decoder, stream, &nothing, TAIL);
		find_start(timeline, stream, &decoder->side);
		err = find_end(timeline, decoder);
	}
	return err;
}

int hwclock_timeline_set_up(struct hwclock_timeline *timeline)
{
	struct pt_decoder decoder;
	struct pt_survey survey;
	int err;

	if (!timeline->nr_queues)
		return timeline->file->pt ? take_stated(timeline) : 0;
	err = hwclock_pt_decoder_init(&decoder, &timeline->setup.config) ?:
		      set_up(timeline, &decoder, &survey);
	hwclock_pt_decoder_free(&decoder);
	return err;
}

const struct pt_setup *
hwclock_timeline_setup(const struct hwclock_timeline *timeline)
{
	return &timeline->setup;
}
