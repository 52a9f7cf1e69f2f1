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

void flight_note_mark(struct flight *flight, const struct mark_sample *mark)
{
	const struct record_options *options = flight->options;

	if (mark->kind != MARK_SAMPLE_SPAN)
		return;
	for (size_t i = 0; i < options->nr_triggers; i++) {
		const struct trigger *trigger = &options->triggers[i];
		uint64_t ns = ns_in(flight, mark->end - mark->tsc);
		char cause[sizeof(flight->cause)];

		if (!trigger->is_span || ns <= trigger->longer_than_ns ||
		    strlen(trigger->name) != mark->name_size ||
		    memcmp(trigger->name, mark->name, mark->name_size) != 0)
			continue;
		snprintf(cause, sizeof(cause), "%s took %s", trigger->name,
			 duration_of_ns(ns).text);
		flight_trigger(flight, mark->tsc, cause);
	}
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
	uint64_t held = backlog->newest->pass.end - first->pass.start;

	report_info("%s; saving the last %s", flight->cause,
		    duration_of_ns(ns_in(flight, held)).text);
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
