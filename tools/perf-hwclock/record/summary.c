// SPDX-License-Identifier: GPL-2.0
/* What the recorder says at the end. */
#include <inttypes.h>
#include <stdio.h>

#include "../message.h"
#include "session.h"

/* Far above the error with clocksource tsc, and too much for PT's switches. */
#define LARGE_ERROR_NS 200

void session_report_losses(const struct session *session)
{
	size_t conversions = session->time.pieces + session->time.refinements;
	const struct totals *totals = &session->totals;

	if (totals->lost_records)
		pr_warning("lost %" PRIu64
			   " records; use a larger -m, or sample less often",
			   totals->lost_records);
	if (totals->lost_marks)
		pr_warning(
			"lost %" PRIu64
			" marks, which were made faster than they could be recorded",
			totals->lost_marks);
	if (session->marks.missed)
		pr_warning(
			"could not get at the marks of %" PRIu64
			" threads or processes, which had ended or are another user's",
			session->marks.missed);
	if (session->options->has_trigger && !session->flight.saves)
		pr_warning(
			"nothing triggered, so nothing was saved%s",
			session->marks_seen || !session->options->nr_triggers ||
					!session->options->triggers->is_span ?
				"" :
				"; no program made any marks");
	if (totals->lost_samples)
		pr_warning("the PMU dropped %" PRIu64 " samples",
			   totals->lost_samples);
	if (totals->throttles)
		pr_warning(
			"the kernel throttled sampling %" PRIu64
			" times; sample less often, or raise kernel.perf_event_max_sample_rate",
			totals->throttles);
	if (totals->aux_truncations)
		pr_warning("AUX data was truncated %" PRIu64
			   " times; use a larger AUX buffer, as in -m ,64M",
			   totals->aux_truncations);
	if (totals->aux_gaps)
		pr_warning(
			"the trace has %" PRIu64
			" gaps, because this CPU cannot trace while it hosts a virtual machine",
			totals->aux_gaps);
	if (session->options->snapshot && !totals->snapshots)
		pr_warning(
			"no snapshot was taken; send the recorder SIGUSR2, or use -Se for one at the end");
	if (session->plan->pt && conversions > 1)
		pr_warning(
			"the file has %zu conversions to the TSC; 'perf hwclock' follows them all, but perf decodes Intel PT with the first",
			conversions);
	if (session->clock->error_ns > LARGE_ERROR_NS)
		pr_warning("TSC times may be out by %" PRIu64
			   " ns; see 'perf hwclock check'",
			   session->clock->error_ns);
}

void session_summarise(const struct session *session)
{
	const struct hwclock_clock *clock = session->clock;
	const char *name = hwclock_clock_name(clock->id);
	char trace[64] = "", marks[64] = "";

	if (session->plan->pt)
		snprintf(trace, sizeof(trace), ", %" PRIu64 " bytes of trace",
			 session->totals.aux_bytes);
	if (session->totals.marks)
		snprintf(marks, sizeof(marks), ", %" PRIu64 " marks",
			 session->totals.marks);
	pr_info("wrote %s: %.3f MB, %" PRIu64
		" sample%s%s%s; route %s, clock %s, within %" PRIu64
		" ns of the TSC",
		session->sink.name,
		hwclock_writer_position(session->sink.writer) / 1e6,
		session->totals.samples,
		session->totals.samples == 1 ? "" : "s", marks, trace,
		hwclock_route_name(clock->route), name ? name : "default",
		clock->error_ns);
}
