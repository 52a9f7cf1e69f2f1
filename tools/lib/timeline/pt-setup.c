// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Working out how a recording's PT packets are to be read. */
#include <stdio.h>

#include "perfdata/config.h"
#include "pt/inferred-config.h"
#include "timeline/pt-setup.h"

/* An event's config is IA32_RTIT_CTL. AUXTRACE_INFO names only some bits. */
#define CTL_PT (1 << 0) /* without it, the kernel sets CTL_BRANCH */
#define CTL_CYC (1 << 1)
#define CTL_BRANCH (1 << 13)
#define CTL_MTC_PERIOD(config) ((config) >> 14 & 15)
#define CTL_CYC_THRESH(config) ((config) >> 19 & 15)

#define BUS_KHZ (PT_BUS_MHZ * 1000)
/* How much trace to look at: for each queue, and for all. */
#define GLANCE (32 << 10)
#define GLANCE_TOTAL (256 << 10)
#define SEARCH_TOTAL (32 << 20)
#define ENOUGH_SPANS 32

void hwclock_warn_of_skz84(const struct hwclock_recording *recording)
{
	recording_warn(
		recording,
		"%s has corrupt TMA packets (erratum SKZ84, in a guest with a TSC offset or scaling), so the MTC packets after them are ignored; record with intel_pt/cyc,mtc=0/",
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

/* Look further for as long as that may bring a value that is missing. */
static int survey_trace(struct hwclock_recording *recording,
			struct pt_window *window, struct pt_survey *survey)
{
	const struct pt_setup *setup = &recording->setup;
	uint64_t each = GLANCE, total = GLANCE_TOTAL;
	int err;

	while (!(err = survey_queues(recording, window, survey, each, total)) &&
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

static int take_stated(struct hwclock_recording *recording)
{
	const struct hwclock_timeline_opts *opts = &recording->opts;
	const struct hwclock_evsel *evsel = recording->file->pt_evsel;
	const struct hwclock_pt_info *pt = recording->file->pt;
	struct pt_setup *setup = &recording->setup;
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

static void recover_period(struct hwclock_recording *recording,
			   const struct pt_survey *survey)
{
	struct pt_setup *setup = &recording->setup;
	int period = hwclock_pt_survey_mtc_period(survey);

	offer_period(setup, period, PT_FROM_TRACE);
	/* A file's is what the hardware was given, and needs no check. */
	if (setup->period_origin == PT_FROM_OPTIONS && period >= 0 &&
	    period != setup->config.mtc_period)
		recording_warn(
			recording,
			"%s: the MTC period in use is %d, but the trace's packets say %d; times may be wrong",
			recording->file->name, setup->config.mtc_period,
			period);
}

static void recover_ratio(struct hwclock_recording *recording,
			  const struct pt_survey *survey)
{
	struct pt_setup *setup = &recording->setup;
	int period = setup->period_origin ? setup->config.mtc_period : -1;
	char better[32] = "otherwise";
	uint32_t n = 0, d = 0;

	if (setup->config.skz84 ||
	    (setup->ratio_origin &&
	     !hwclock_pt_survey_refutes(survey, setup->tsc_ctc_n,
					setup->tsc_ctc_d)))
		return;
	if (hwclock_pt_survey_ratio(survey, period, &n, &d))
		snprintf(better, sizeof(better), "%u:%u", n, d);
	/* A ratio from elsewhere, such as another machine's, gives wrong times. */
	if (setup->ratio_origin)
		recording_warn(
			recording,
			"%s: the TSC:CTC ratio in use is %u:%u, but the trace's TMA packets say %s; times may be wrong",
			recording->file->name, setup->tsc_ctc_n,
			setup->tsc_ctc_d, better);
	offer_ratios(setup, n, d, 0, PT_FROM_TRACE);
}

static void take_from_trace(struct hwclock_recording *recording,
			    const struct pt_survey *survey)
{
	uint64_t nonturbo = (recording->info.tsc_khz + BUS_KHZ / 2) / BUS_KHZ;
	const struct hwclock_evsel *evsel = recording->file->pt_evsel;
	struct pt_setup *setup = &recording->setup;
	struct pt_config *config = &setup->config;

	config->cyc = uses_cyc(recording->file, survey);
	config->on_host = survey->host_psbs;
	config->skz84 = hwclock_pt_survey_has_skz84(survey);
	if (evsel) {
		setup->no_branches =
			(evsel->attr.config & (CTL_PT | CTL_BRANCH)) == CTL_PT;
		setup->cyc_thresh = CTL_CYC_THRESH(evsel->attr.config);
	}
	setup->has_tsc = survey->tscs;
	setup->has_mtc = survey->mtcs || survey->tmas;
	recover_period(recording, survey);
	recover_ratio(recording, survey);
	offer_ratios(setup, 0, 0, nonturbo <= UINT8_MAX ? nonturbo : 0,
		     PT_FROM_TRACE);

	if (!setup->period_origin)
		config->tsc_ctc_n = config->tsc_ctc_d = 0;
	setup->places_mtc = setup->has_mtc && config->tsc_ctc_d &&
			    !config->skz84;
	setup->places_cyc = config->cyc &&
			    (setup->places_mtc || config->nonturbo);
	setup->has_cycles =
		!setup->no_branches &&
		(config->cyc || (setup->places_mtc && config->nonturbo));
}

static void warn_of_timing(struct hwclock_recording *recording,
			   const struct pt_survey *survey)
{
	const struct pt_setup *setup = &recording->setup;
	const char *name = recording->file->name;
	bool needs_ratio = survey->mtcs && !setup->config.skz84;

	if (survey->corrupt_tmas) {
		hwclock_warn_of_skz84(recording);
		recording->skz84_told = true;
	}
	if (needs_ratio && !setup->ratio_origin)
		recording_warn(
			recording,
			"%s: the TSC:CTC ratio is unknown, so MTC packets give no time; give --tsc-art-ratio N:D",
			name);
	else if (needs_ratio && !setup->period_origin)
		recording_warn(
			recording,
			"%s: the MTC period is unknown, so MTC packets give no time; give --mtc-period N",
			name);
	if (setup->has_tsc && setup->config.cyc && !setup->places_cyc)
		recording_warn(
			recording,
			"%s: the non-turbo ratio is unknown, so CYC packets give little or no time; give --max-nonturbo-ratio N",
			name);
	else if (setup->places_mtc && !setup->has_cycles && !setup->no_branches)
		recording_warn(
			recording,
			"%s: the non-turbo ratio is unknown, so cycles are not counted; give --max-nonturbo-ratio N",
			name);
}

static void warn_of_threads(struct hwclock_recording *recording)
{
	const char *name = recording->file->name;
	bool per_cpu = recording->queues[0].cpu >= 0;

	if (!recording->info.has_tsc)
		recording_warn(
			recording,
			"%s has no conversion from the TSC to its clock: PT times are in ticks only, and cannot be matched with samples or context switches; record with 'perf hwclock record'",
			name);
	else if (per_cpu && !recording->switches.any)
		recording_warn(
			recording,
			"%s has no context-switch records: a CPU's trace goes to the thread that started it, if any; record with --switch-events",
			name);
	else if (per_cpu && recording->file->counts[PERF_RECORD_LOST])
		recording_warn(
			recording,
			"%s has lost records: if context switches were among them, the trace before each loss goes to the wrong thread; a larger buffer (-m) helps",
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
	err = hwclock_pt_window_init(&window, GLANCE);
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
