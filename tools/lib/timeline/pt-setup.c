// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Working out how a recording's PT packets are to be read. */
#include <stdatomic.h>
#include <stdio.h>

#include "perfdata/config.h"
#include "pt/clock.h"
#include "pt/inferred-config.h"
#include "timeline/pt-setup.h"

/* An event's config is IA32_RTIT_CTL. AUXTRACE_INFO names only some bits. */
#define CTL_PT (1 << 0) /* without it, the kernel sets CTL_BRANCH */
#define CTL_CYC (1 << 1)
#define CTL_BRANCH (1 << 13)
#define CTL_MTC_PERIOD(config) ((config) >> 14 & 15)
#define CTL_CYC_THRESH(config) ((config) >> 19 & 15)

#define BUS_KHZ (HWCLOCK_PT_BUS_MHZ * 1000)
/* How much trace to look at: for each queue, and for all. */
#define GLANCE (32 << 10)
#define GLANCE_TOTAL (256 << 10)
#define SEARCH_TOTAL (32 << 20)
#define ENOUGH_SPANS 32
/* CYC packets count cycles, but the first branch of a TNT is all that they time. */
#define CYC_RESOLUTION 16

void hwclock_warn_of_skz84(const struct hwclock_recording *recording)
{
	if (atomic_exchange(&recording->warnings->skz84, true))
		return;
	recording_warn(
		recording, SKZ84,
		"%s has corrupt TMA packets (erratum SKZ84, in a guest with a TSC offset or scaling), so the MTC packets after them are ignored",
		recording->file->name);
}

static int survey_queues(struct hwclock_recording *recording,
			 struct pt_window *window, struct pt_survey *survey,
			 uint64_t each, uint64_t total)
{
	int err = 0;

	memset(survey, 0, sizeof(*survey));
	for (size_t i = 0; !err && i < recording->nr_queues; i++) {
		if (survey->bytes >= total) {
			survey->partial = true;
			break;
		}
		hwclock_pt_window_attach(window, &recording->queues[i].stream,
					 each);
		err = hwclock_pt_survey(survey, window, each);
	}
	return err;
}

static bool lacks_timing(const struct pt_setup *setup,
			 const struct pt_survey *survey)
{
	return !(setup->found.ratio_origin && setup->found.period_origin) &&
	       survey->mtcs && survey->nr_spans < ENOUGH_SPANS;
}

/* Until a VM exit shows, this may be a guest's own trace or a host's. */
static bool lacks_host(const struct pt_survey *survey)
{
	return survey->guest_pips && !survey->host_pips;
}

/* Look further for as long as that may bring a value that is missing. */
static int survey_trace(struct hwclock_recording *recording,
			struct pt_window *window, struct pt_survey *survey)
{
	uint64_t each = GLANCE, total = GLANCE_TOTAL;

	for (;;) {
		int err = survey_queues(recording, window, survey, each, total);

		if (err || !survey->partial || each >= SEARCH_TOTAL)
			return err;
		if (!lacks_timing(&recording->setup, survey) &&
		    !lacks_host(survey))
			return 0;
		each *= 8;
		total = min_u64(total * 8, SEARCH_TOTAL);
	}
}

static void offer_ratios(struct pt_setup *setup, uint32_t n, uint32_t d,
			 uint32_t nonturbo, enum hwclock_origin origin)
{
	if (!setup->found.ratio_origin && n && d) {
		setup->config.tsc_ctc_n = setup->found.tsc_ctc_n = n;
		setup->config.tsc_ctc_d = setup->found.tsc_ctc_d = d;
		setup->found.ratio_origin = origin;
	}
	if (!setup->found.nonturbo_origin && nonturbo) {
		setup->config.nonturbo = nonturbo;
		setup->found.nonturbo_origin = origin;
	}
}

static void offer_period(struct pt_setup *setup, int period,
			 enum hwclock_origin origin)
{
	if (!setup->found.period_origin && period >= 0) {
		setup->config.mtc_period = period;
		setup->found.period_origin = origin;
	}
}

static int take_stated(struct hwclock_recording *recording)
{
	const struct hwclock_timeline_opts *opts = &recording->opts;
	const struct hwclock_evsel *evsel = recording->file->pt_evsel;
	const struct hwclock_pt_info *pt = recording->file->pt;
	struct pt_setup *setup = &recording->setup;
	struct hwclock_pt_config config;
	int err;

	offer_ratios(setup, opts->tsc_art_n, opts->tsc_art_d,
		     opts->max_nonturbo_ratio, HWCLOCK_FROM_OPTIONS);
	offer_period(setup, opts->has_mtc_period ? opts->mtc_period : -1,
		     HWCLOCK_FROM_OPTIONS);
	if (pt)
		offer_ratios(setup, pt->tsc_ctc_n, pt->tsc_ctc_d,
			     pt->max_nonturbo_ratio, HWCLOCK_FROM_FILE);
	if (pt && evsel)
		offer_period(setup,
			     pt->mtc_period_mask ?
				     hwclock_pt_info_mtc_period(
					     pt, evsel->attr.config) :
				     CTL_MTC_PERIOD(evsel->attr.config),
			     HWCLOCK_FROM_FILE);
	if (!opts->use_perf_config ||
	    (setup->found.ratio_origin && setup->found.nonturbo_origin))
		return 0;
	err = hwclock_pt_config_read(&config);
	if (!err)
		offer_ratios(setup, config.tsc_ctc_n, config.tsc_ctc_d,
			     config.max_nonturbo_ratio,
			     HWCLOCK_FROM_PERF_CONFIG);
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

static void recover_period(struct hwclock_recording *recording,
			   const struct pt_survey *survey)
{
	struct pt_setup *setup = &recording->setup;
	int period = hwclock_pt_survey_mtc_period(survey);

	offer_period(setup, period, HWCLOCK_FROM_TRACE);
	/* A file's is what the hardware was given, and needs no check. */
	if (setup->found.period_origin == HWCLOCK_FROM_OPTIONS && period >= 0 &&
	    period != setup->config.mtc_period)
		recording_warn(
			recording, WRONG_TIMING,
			"%s: the MTC period in use is %d, but the trace's packets say %d; times may be wrong",
			recording->file->name, setup->config.mtc_period,
			period);
}

static void recover_ratio(struct hwclock_recording *recording,
			  const struct pt_survey *survey)
{
	struct pt_setup *setup = &recording->setup;
	int period = setup->found.period_origin ? setup->config.mtc_period : -1;
	char better[32] = "otherwise";
	uint32_t n = 0, d = 0;

	if (setup->config.skz84 ||
	    (setup->found.ratio_origin &&
	     !hwclock_pt_survey_refutes(survey, setup->found.tsc_ctc_n,
					setup->found.tsc_ctc_d)))
		return;
	if (hwclock_pt_survey_ratio(survey, period, &n, &d))
		snprintf(better, sizeof(better), "%u:%u", n, d);
	/* A ratio from elsewhere, such as another machine's, gives wrong times. */
	if (setup->found.ratio_origin)
		recording_warn(
			recording, WRONG_TIMING,
			"%s: the TSC:CTC ratio in use is %u:%u, but the trace's TMA packets say %s; times may be wrong",
			recording->file->name, setup->found.tsc_ctc_n,
			setup->found.tsc_ctc_d, better);
	offer_ratios(setup, n, d, 0, HWCLOCK_FROM_TRACE);
}

static uint32_t whole_mtc_ticks(const struct pt_config *config)
{
	uint64_t scaled = (uint64_t)config->tsc_ctc_n << config->mtc_period;

	if (!config->tsc_ctc_d || scaled % config->tsc_ctc_d ||
	    scaled > UINT32_MAX)
		return 0;
	return scaled / config->tsc_ctc_d;
}

static void take_from_trace(struct hwclock_recording *recording,
			    const struct pt_survey *survey)
{
	uint64_t nonturbo = (recording->info.tsc_khz + BUS_KHZ / 2) / BUS_KHZ;
	const struct hwclock_evsel *evsel = recording->file->pt_evsel;
	struct pt_setup *setup = &recording->setup;
	struct pt_config *config = &setup->config;

	config->cyc = uses_cyc(recording->file, survey);
	config->on_host = survey->host_psbs || survey->host_pips;
	config->sees_root_mode = survey->host_pips;
	config->skz84 = hwclock_pt_survey_has_skz84(survey);
	if (evsel) {
		setup->found.no_branches =
			(evsel->attr.config & (CTL_PT | CTL_BRANCH)) == CTL_PT;
		setup->found.cyc_thresh = CTL_CYC_THRESH(evsel->attr.config);
	}
	setup->found.has_tsc = survey->tscs;
	setup->found.has_mtc = survey->mtcs || survey->tmas;
	config->has_mtc = survey->mtcs;
	recover_period(recording, survey);
	recover_ratio(recording, survey);
	offer_ratios(setup, 0, 0, nonturbo <= UINT8_MAX ? nonturbo : 0,
		     HWCLOCK_FROM_TRACE);

	if (!setup->found.period_origin)
		config->tsc_ctc_n = config->tsc_ctc_d = 0;
	config->whole_mtc_ticks = whole_mtc_ticks(config);
	setup->found.places_mtc = setup->found.has_mtc && config->tsc_ctc_d &&
				  !config->skz84;
	setup->found.places_cyc = config->cyc &&
				  (setup->found.places_mtc || config->nonturbo);
	if (setup->found.places_cyc)
		setup->found.resolution = max_u64(
			CYC_RESOLUTION, 1ULL << setup->found.cyc_thresh >> 1);
	else if (setup->found.places_mtc)
		setup->found.resolution =
			pt_clock_time(&(struct pt_clock){}, config, 1);
	setup->found.has_cycles =
		!setup->found.no_branches &&
		(config->cyc || (setup->found.places_mtc && config->nonturbo));
}

static void warn_of_timing(struct hwclock_recording *recording,
			   const struct pt_survey *survey)
{
	const struct pt_setup *setup = &recording->setup;
	const char *name = recording->file->name;
	bool needs_ratio = survey->mtcs && !setup->config.skz84;

	if (survey->corrupt_tmas)
		hwclock_warn_of_skz84(recording);
	if (needs_ratio && !setup->found.ratio_origin)
		recording_warn(
			recording, NO_TSC_ART_RATIO,
			"%s: the TSC:CTC ratio is unknown, so MTC packets give no time",
			name);
	else if (needs_ratio && !setup->found.period_origin)
		recording_warn(
			recording, NO_MTC_PERIOD,
			"%s: the MTC period is unknown, so MTC packets give no time",
			name);
	if (setup->found.has_tsc && setup->config.cyc &&
	    !setup->found.places_cyc)
		recording_warn(
			recording, NO_NONTURBO_RATIO,
			"%s: the non-turbo ratio is unknown, so CYC packets give little or no time",
			name);
	else if (setup->found.places_mtc && !setup->found.has_cycles &&
		 !setup->found.no_branches)
		recording_warn(
			recording, NO_NONTURBO_RATIO,
			"%s: the non-turbo ratio is unknown, so cycles are not counted",
			name);
}

static void warn_of_threads(struct hwclock_recording *recording)
{
	const char *name = recording->file->name;
	bool per_cpu = recording->queues[0].cpu >= 0;

	if (!recording->info.has_tsc)
		recording_warn(
			recording, NO_CONVERSION,
			"%s has no conversion from the TSC to its clock: PT times are in ticks only, and cannot be matched with samples or context switches",
			name);
	else if (per_cpu && !recording->switches.any)
		recording_warn(
			recording, NO_SWITCHES,
			"%s has no context-switch records: a CPU's trace goes to the thread that started it, if any",
			name);
	else if (per_cpu && recording->file->counts[PERF_RECORD_LOST])
		recording_warn(
			recording, LOST_RECORDS,
			"%s has lost records: if context switches were among them, the trace before each loss goes to the wrong thread",
			name);
}

int hwclock_recording_set_up(struct hwclock_recording *recording)
{
	struct pt_survey survey;
	struct pt_window window;
	int err = 0;

	if (recording->nr_queues || recording->file->pt)
		err = take_stated(recording);
	if (err || !recording->nr_queues)
		return err;
	err = hwclock_pt_window_init(
		&window,
		min_u64(GLANCE, recording->info.pt_bytes + PT_PACKET_MAX));
	if (!err)
		err = survey_trace(recording, &window, &survey);
	hwclock_pt_window_free(&window);
	if (err)
		return err;
	take_from_trace(recording, &survey);
	warn_of_timing(recording, &survey);
	warn_of_threads(recording);
	return 0;
}
