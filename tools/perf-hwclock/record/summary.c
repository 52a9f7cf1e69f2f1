// SPDX-License-Identifier: GPL-2.0
/* What the recorder says at the end. */
#include <inttypes.h>
#include <stdio.h>

#include "../message.h"
#include "host/permissions.h"
#include "recorder.h"

/* Far above the error with clocksource tsc, and too much for PT's switches. */
#define LARGE_ERROR_NS 200
#define LARGE_AUX_BYTES (64 << 20)

#define LOCK_REMEDY \
	"for a larger -m, raise 'ulimit -l' or kernel.perf_event_mlock_kb"

static bool can_lock_more(const struct plan *plan, size_t more)
{
	return plan->data_bytes + plan->aux_bytes + more <= lockable_bytes();
}

static const char *remedy_for_records(const struct recorder *recorder)
{
	const struct plan *plan = recorder->plan;

	/* With a small buffer it is the number of passes that takes the time. */
	if (plan->data_bytes >= plan->default_data_bytes &&
	    recorder->pace.lost_behind > recorder->capture.losses.records / 2)
		return "they came faster than they could be written, so record fewer events or tasks, or sample less often";
	if (!can_lock_more(plan, plan->data_bytes))
		return "sample less often or, " LOCK_REMEDY;
	return "use a larger -m, or sample less often";
}

static const char *remedy_for_trace(const struct recorder *recorder)
{
	if (!can_lock_more(recorder->plan, recorder->plan->aux_bytes))
		return "trace less or, " LOCK_REMEDY;
	if (recorder->plan->aux_bytes >= LARGE_AUX_BYTES)
		return "trace less, with --filter or only in user space";
	return "use a larger AUX buffer, as in -m ,64M";
}

void recorder_report_losses(const struct recorder *recorder)
{
	size_t conversions = recorder->output.time.pieces +
			     recorder->output.time.refinements;
	const struct capture_losses *losses = &recorder->capture.losses;

	if (losses->records)
		pr_warning("lost %" PRIu64 " records; %s", losses->records,
			   remedy_for_records(recorder));
	mark_losses_report(&recorder->marks.sources.losses,
			   &recorder->marks.open);
	probed_spans_report(&recorder->spans);
	if (recorder->options->has_trigger && !recorder->flight.saves)
		pr_warning(
			"nothing triggered, so nothing was saved%s",
			recorder->marks.seen ||
					recorder->options->spans.count ||
					!recorder->options->nr_triggers ||
					!recorder->options->triggers->is_span ?
				"" :
				"; no program made any marks");
	if (losses->samples)
		pr_warning("the PMU dropped %" PRIu64 " samples",
			   losses->samples);
	if (losses->throttles)
		pr_warning(
			"the kernel throttled sampling %" PRIu64
			" times; sample less often, or raise kernel.perf_event_max_sample_rate",
			losses->throttles);
	if (losses->aux_truncations)
		pr_warning("AUX data was truncated %" PRIu64 " times; %s",
			   losses->aux_truncations, remedy_for_trace(recorder));
	if (losses->aux_gaps)
		pr_warning(
			"the trace has %" PRIu64
			" gaps, because this CPU cannot trace while it hosts a virtual machine",
			losses->aux_gaps);
	if (recorder->options->snapshot && !recorder->capture.snapshots)
		pr_warning(
			"no snapshot was taken; send the recorder SIGUSR2, or use -Se for one at the end");
	if (recorder->plan->pt && conversions > 1)
		pr_warning(
			"the file has %zu conversions to the TSC; 'perf hwclock' follows them all, but perf decodes Intel PT with the first",
			conversions);
	if (recorder->clock->error_ns > LARGE_ERROR_NS)
		pr_warning("TSC times may be out by %" PRIu64
			   " ns; see 'perf hwclock check'",
			   recorder->clock->error_ns);
}

void recorder_summarise(const struct recorder *recorder)
{
	const struct hwclock_clock *clock = recorder->clock;
	const char *name = hwclock_clock_name(clock->id);
	uint64_t nr_marks = recorder->output.totals.marks;
	char trace[64] = "", marks[64] = "";

	/* A flight recorder may not have saved those. */
	if (!options_in_flight(recorder->options))
		nr_marks -= recorder->marks.loss_samples;
	if (recorder->plan->pt)
		snprintf(trace, sizeof(trace), ", %" PRIu64 " bytes of trace",
			 recorder->output.totals.aux_bytes);
	if (nr_marks)
		snprintf(marks, sizeof(marks), ", %" PRIu64 " marks", nr_marks);
	pr_info("wrote %s: %.3f MB, %" PRIu64
		" sample%s%s%s; route %s, clock %s, within %" PRIu64
		" ns of the TSC",
		recorder->output.sink.name,
		hwclock_writer_position(recorder->output.sink.writer) / 1e6,
		recorder->output.totals.samples,
		recorder->output.totals.samples == 1 ? "" : "s", marks, trace,
		hwclock_route_name(clock->route), name ? name : "default",
		clock->error_ns);
}
