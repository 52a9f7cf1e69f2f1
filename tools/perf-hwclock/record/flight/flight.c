// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "../../duration.h"
#include "../host/report.h"
#include "flight.h"

static uint64_t ticks_in(const struct flight *flight, uint64_t ns)
{
	return ((unsigned __int128)ns << flight->clock->ns.shift) /
	       flight->clock->ns.mult;
}

static uint64_t ns_in(const struct flight *flight, uint64_t ticks)
{
	return hwclock_conv_to_time(&flight->clock->ns, ticks) -
	       flight->clock->ns.zero;
}

void flight_trigger(struct flight *flight, uint64_t ticks, const char *cause)
{
	uint64_t window = ticks_in(flight, flight->options->window_ns);
	uint64_t from = ticks - min_u64(ticks, window);

	if (!options_in_flight(flight->options) ||
	    (flight->triggered && flight->wanted_from <= from))
		return;
	flight->triggered = true;
	flight->wanted_from = flight->options->overwrite ? 0 : from;
	snprintf(flight->cause, sizeof(flight->cause), "%s", cause);
}

static void trigger_on_span(struct flight *flight, const char *name,
			    uint64_t start, uint64_t end, bool is_open)
{
	char cause[sizeof(flight->cause)];

	snprintf(cause, sizeof(cause), "%s %s %s", name,
		 is_open ? "has not ended after" : "took",
		 duration_of_ns(ns_in(flight, end - start)).text);
	flight_trigger(flight, start, cause);
}

void flight_note_mark(struct flight *flight, const struct mark_sample *mark)
{
	const struct record_options *options = flight->options;

	if (mark->kind != MARK_SAMPLE_SPAN && mark->kind != MARK_SAMPLE_OPEN)
		return;
	for (size_t i = 0; i < options->nr_triggers; i++) {
		const struct trigger *trigger = &options->triggers[i];
		uint64_t ns = ns_in(flight, mark->end - mark->tsc);

		if (!trigger->is_span || ns <= trigger->longer_than_ns ||
		    strlen(trigger->name) != mark->name_size ||
		    memcmp(trigger->name, mark->name, mark->name_size) != 0)
			continue;
		trigger_on_span(flight, trigger->name, mark->tsc, mark->end,
				mark->kind == MARK_SAMPLE_OPEN);
	}
}

bool flight_rescue_open(struct flight *flight, const struct open_spans *open)
{
	const struct record_options *options = flight->options;
	uint64_t going = backlog_excess_until(&flight->backlog);
	uint64_t after = flight->rescued_until, now;
	bool rescued = false;

	if (!going)
		return false;
	now = flight->backlog.newest->pass.end;
	for (size_t i = 0; i < options->nr_triggers; i++) {
		const struct trigger *trigger = &options->triggers[i];
		uint64_t start, overdue;

		if (!trigger->is_span)
			continue;
		start = open_spans_oldest(open, trigger->name, after);
		overdue = now - min_u64(now, ticks_in(flight,
						      trigger->longer_than_ns));
		if (start >= overdue ||
		    start >= going + ticks_in(flight, options->window_ns))
			continue;
		trigger_on_span(flight, trigger->name, start, now, true);
		/* One save covers all the requests that have piled up behind it. */
		flight->rescued_until = max_u64(flight->rescued_until, overdue);
		rescued = true;
	}
	return rescued;
}

static void warn_if_too_small(const struct flight *flight)
{
	const struct backlog *backlog = &flight->backlog;
	uint64_t from = max_u64(flight->wanted_from, flight->first);
	uint64_t end = backlog->newest->pass.end;
	uint64_t held = max_u64(end - backlog->oldest->pass.start, 1);
	double megabytes = (double)backlog->bytes / (1 << 20);

	if (!flight->wanted_from || from >= flight->dropped_until)
		return;
	report_warning(
		"the backlog was too small by %s, which is missing from the start; about --backlog %.0fM would hold it",
		duration_of_ns(ns_in(flight, flight->dropped_until - from)).text,
		megabytes * (end - from) / held * 1.25 + 1);
}

void flight_choose(struct flight *flight)
{
	struct backlog *backlog = &flight->backlog;
	const struct round *first =
		backlog_want(backlog, flight->wanted_from, flight->nr_traces);
	uint64_t from = first->pass.start;

	/* A pass with nothing in it can be long. */
	if (!first->pass.records.size)
		from = max_u64(from,
			       min_u64(flight->wanted_from, first->pass.end));
	report_info(
		"%s; saving the last %s", flight->cause,
		duration_of_ns(ns_in(flight, backlog->newest->pass.end - from))
			.text);
	warn_if_too_small(flight);
	flight->triggered = false;
	flight->saves++;
}

int flight_drop_oldest(struct flight *flight)
{
	const struct round *oldest = flight->backlog.oldest;

	if (!oldest->wanted)
		flight->dropped_until = oldest->pass.end;
	return backlog_drop_oldest(&flight->backlog);
}

void flight_free(struct flight *flight)
{
	backlog_free(&flight->backlog);
}
