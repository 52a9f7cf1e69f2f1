// SPDX-License-Identifier: GPL-2.0
/* The report as JSON. Documentation/timing.md lists the keys. */
#include <stdio.h>

#include "report.h"

static void write_id(struct json *json, const char *key, int32_t id)
{
	json_u64_or_null(json, key, id, id >= 0);
}

static void write_nonzero(struct json *json, const char *key, uint64_t value)
{
	json_u64_or_null(json, key, value, value);
}

static void write_ns(const struct report *report, struct json *json,
		     const char *key, uint64_t ticks)
{
	json_u64_or_null(json, key, report_round(report_ns(report, ticks)),
			 report->info->tsc_khz);
}

static void write_totals(const struct report *report, struct json *json,
			 const struct hwclock_pt_totals *totals)
{
	if (report->setup->no_branches) {
		json_null(json, "traced_ticks");
		json_null(json, "traced_ns");
	} else {
		json_u64(json, "traced_ticks", totals->traced);
		write_ns(report, json, "traced_ns", totals->traced);
	}
	json_u64_or_null(json, "cycles", totals->cycles,
			 report->setup->has_cycles);
	write_nonzero(json, "mhz", report_mhz(report, totals));
	json_u64(json, "overflows", totals->overflows);
	json_u64(json, "gaps", totals->gaps);
}

static void write_auxtrace_info(const struct hwclock_pt_info *pt,
				struct json *json)
{
	if (!pt) {
		json_null(json, "auxtrace_info");
		return;
	}
	json_begin_object(json, "auxtrace_info");
	json_u64(json, "words", pt->words);
	json_u64(json, "pmu_type", pt->pmu_type);
	json_u64(json, "time_shift", pt->conv.shift);
	json_u64(json, "time_mult", pt->conv.mult);
	json_u64(json, "time_zero", pt->conv.zero);
	json_bool(json, "cap_user_time_zero", pt->cap_user_time_zero);
	json_u64(json, "tsc_bit", pt->tsc_bit);
	json_u64(json, "noretcomp_bit", pt->noretcomp_bit);
	json_u64(json, "have_sched_switch", pt->have_sched_switch);
	json_bool(json, "snapshot_mode", pt->snapshot);
	json_bool(json, "per_cpu_maps", pt->per_cpu);
	json_u64(json, "mtc_bit", pt->mtc_bit);
	json_u64(json, "mtc_period_bits", pt->mtc_period_mask);
	json_u64(json, "tsc_ctc_n", pt->tsc_ctc_n);
	json_u64(json, "tsc_ctc_d", pt->tsc_ctc_d);
	json_u64(json, "cyc_bit", pt->cyc_bit);
	json_u64(json, "max_nonturbo_ratio", pt->max_nonturbo_ratio);
	json_string(json, "filter", pt->filter);
	json_bool(json, "cap_event_trace", pt->cap_event_trace);
	json_u64(json, "ns_shift", pt->ns_shift);
	json_u64(json, "ns_mult", pt->ns_mult);
	json_end_object(json);
}

static void write_setup(const struct report *report, struct json *json)
{
	const struct hwclock_pt_setup *setup = report->setup;
	double mtc_ticks = report_mtc_ticks(report);
	char ratio[24];

	if (!report->info->nr_queues) {
		json_null(json, "pt");
		return;
	}
	snprintf(ratio, sizeof(ratio), "%u:%u", setup->tsc_ctc_n,
		 setup->tsc_ctc_d);
	json_begin_object(json, "pt");
	json_string(json, "tsc_art_ratio", setup->ratio_origin ? ratio : NULL);
	json_string(json, "tsc_art_ratio_from",
		    report_origin_name(setup->ratio_origin));
	write_nonzero(json, "max_nonturbo_ratio", setup->nonturbo);
	json_string(json, "max_nonturbo_ratio_from",
		    report_origin_name(setup->nonturbo_origin));
	json_u64_or_null(json, "mtc_period", setup->mtc_period,
			 setup->period_origin);
	json_string(json, "mtc_period_from",
		    report_origin_name(setup->period_origin));
	write_nonzero(json, "mtc_ticks", report_round(mtc_ticks));
	write_nonzero(json, "mtc_ns",
		      report_round(report_ns(report, mtc_ticks)));
	json_string(json, "time_from", report_time_source(report));
	json_end_object(json);
}

static void write_queue(const struct report *report, struct json *json,
			const struct hwclock_queue_totals *queue)
{
	json_begin_object(json, NULL);
	write_id(json, "cpu", queue->cpu);
	write_id(json, "tid", queue->tid);
	json_u64(json, "bytes", queue->bytes);
	json_u64_or_null(json, "first_tsc", queue->first_tsc, queue->timed);
	json_u64_or_null(json, "last_tsc", queue->last_tsc, queue->timed);
	write_totals(report, json, &queue->pt);
	write_nonzero(json, "min_mhz", queue->min_mhz);
	write_nonzero(json, "max_mhz", queue->max_mhz);
	json_u64(json, "errors", queue->errors);
	json_u64(json, "lost", queue->losses);
	json_u64(json, "ptwrites", queue->ptwrites);
	json_u64(json, "mtcs", queue->mtcs);
	json_u64(json, "skipped_mtcs", queue->skipped_mtcs);
	json_u64(json, "unplaced", queue->unplaced);
	json_u64(json, "held", queue->held);
	json_u64(json, "corrupt_tmas", queue->corrupt_tmas);
	json_end_object(json);
}

static void write_thread(const struct report *report, struct json *json,
			 const char *key,
			 const struct hwclock_thread_totals *thread)
{
	json_begin_object(json, key);
	write_id(json, "pid", thread->pid);
	write_id(json, "tid", thread->tid);
	json_string(json, "comm", thread->comm);
	json_u64(json, "samples", thread->samples);
	json_u64(json, "switches", thread->switches);
	write_totals(report, json, &thread->pt);
	json_end_object(json);
}

static void write_gaps(const struct report *report, struct json *json,
		       const char *key, struct hwclock_gap *const *list)
{
	char range[HWCLOCK_RANGE_MAX];

	json_begin_array(json, key);
	for (const struct hwclock_gap *gap; (gap = *list); list++) {
		hwclock_recording_range(report->recording, gap->start, gap->end,
					range);
		json_begin_object(json, NULL);
		json_string(json, "cause", report_gap_name(report, gap->cause));
		write_id(json, "cpu", gap->cpu);
		write_id(json, "tid", report_gap_tid(gap));
		json_u64(json, "offset", gap->offset);
		json_u64_or_null(json, "first_tsc", gap->start, gap->timed);
		json_u64_or_null(json, "last_tsc", gap->end, gap->timed);
		write_ns(report, json, "ns", gap->end - gap->start);
		json_string(json, "time", gap->timed ? range : NULL);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_recording(const struct report *report, struct json *json)
{
	const struct hwclock_timeline_info *info = report->info;
	const struct hwclock_summary *summary = report->summary;

	json_string(json, "file", report->info->name);
	json_string(json, "clock", info->clock);
	json_string(json, "route", info->route);
	write_nonzero(json, "tsc_khz", info->tsc_khz);
	write_nonzero(json, "first_tsc", info->first_tsc);
	write_nonzero(json, "last_tsc", info->last_tsc);
	write_nonzero(json, "first_ns", info->first_ns);
	write_nonzero(json, "last_ns", info->last_ns);
	json_bool(json, "damaged", report->info->damaged);
	json_u64(json, "samples", summary->samples);
	json_u64(json, "switches", summary->switches);
	json_u64(json, "unrecorded_ns", report->info->unrecorded_ns);
	json_u64(json, "lost_records", summary->lost_records);
	json_u64(json, "lost_samples", summary->lost_samples);
	json_begin_array(json, "events");
	for (size_t i = 0; i < report->info->nr_event_types; i++) {
		json_begin_object(json, NULL);
		json_string(json, "name",
			    hwclock_recording_event_type(report->recording, i)
				    ->name);
		json_u64(json, "samples", summary->event_samples[i]);
		json_end_object(json);
	}
	json_end_array(json);
}

void report_write_json(const struct report *report, struct json *json)
{
	const struct hwclock_summary *summary = report->summary;

	write_recording(report, json);
	write_auxtrace_info(report->info->pt_info, json);
	write_setup(report, json);
	json_begin_array(json, "queues");
	for (size_t i = 0; i < summary->nr_queues; i++)
		write_queue(report, json, summary->queues[i]);
	json_end_array(json);
	json_begin_array(json, "threads");
	for (size_t i = 0; i < summary->nr_threads; i++)
		write_thread(report, json, NULL, summary->threads[i]);
	json_end_array(json);
	write_thread(report, json, "unknown_thread", summary->no_thread);
	write_gaps(report, json, "longest_gaps", summary->gaps);
	write_gaps(report, json, "longest_overflows", summary->overflows);
}
