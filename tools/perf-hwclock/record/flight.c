// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "../duration.h"
#include "../message.h"
#include "session.h"

/* What one pass wrote. */
struct round {
	struct round *next;
	uint64_t start, end; /* ticks */
	size_t size;
	uint64_t data[];
};

/* Sets "record". */
#define for_each_record(round)                              \
	for (const struct perf_event_header *record =       \
		     (const void *)(round)->data;           \
	     (const char *)record <                         \
	     (const char *)(round)->data + (round)->size;   \
	     record = (const void *)((const char *)record + \
				     whole_size(record)))

static size_t whole_size(const struct perf_event_header *record)
{
	const struct perfdata_auxtrace *trace = (const void *)record;

	return record->size +
	       (record->type == PERFDATA_RECORD_AUXTRACE ? trace->size : 0);
}

static uint64_t ticks_in(const struct session *session, uint64_t ns)
{
	return ((unsigned __int128)ns << session->clock->ns.shift) /
	       session->clock->ns.mult;
}

static uint64_t ns_in(const struct session *session, uint64_t ticks)
{
	return hwclock_conv_to_time(&session->clock->ns, ticks) -
	       session->clock->ns.zero;
}

static int compare_times(const void *left, const void *right)
{
	const struct perf_event_header *const *a = left, *const *b = right;

	return compare_leading_u64(&sample_id_of(*a)->time, &sample_id_of(*b)->time) ?:
		       (*a > *b) - (*a < *b);
}

static void note_context(struct flight *flight, const struct round *round,
			 bool only_switches)
{
	const struct perf_event_header **records = NULL;
	size_t count = 0, capacity = 0;

	for_each_record(round) {
		bool is_switch = record->type == PERF_RECORD_SWITCH ||
				 record->type == PERF_RECORD_SWITCH_CPU_WIDE;

		/* A CPU's switches are in order already, and are most of them. */
		if (is_switch)
			task_context_add(&flight->context, record);

		else if (!only_switches && task_context_wants(record) &&
			 !hwclock_grow(&records, &capacity, count + 1,
				       sizeof(void *)))
			records[count++] = record;
	}
	if (count)
		qsort(records, count, sizeof(void *), compare_times);
	for (size_t i = 0; i < count; i++)
		task_context_add(&flight->context, records[i]);
	free(records);
}

static void remove_oldest(struct flight *flight, bool saved)
{
	struct round *round = flight->oldest;

	note_context(flight, round, saved);
	flight->has_gap = !saved;
	flight->oldest = round->next;
	flight->bytes -= sizeof(*round) + round->size;
	free(round);
}

void flight_begin_pass(struct session *session)
{
	if (options_in_flight(session->options))
		hwclock_writer_divert(session->sink.writer,
				      &session->flight.pass);
}

int flight_end_pass(struct session *session)
{
	struct flight *flight = &session->flight;
	size_t size = flight->pass.size;
	struct round *round;

	if (!options_in_flight(session->options))
		return 0;
	hwclock_writer_divert(session->sink.writer, NULL);
	if (!size && flight->oldest && !flight->pass.failed) {
		flight->newest->end = session->passes.current;
		return 0;
	}
	round = flight->pass.failed ? NULL : malloc(sizeof(*round) + size);
	if (!round)
		return hwclock_fail_errno("cannot keep the backlog");
	*round = (struct round){ NULL, session->passes.previous,
				 session->passes.current, size };
	if (size)
		memcpy(round->data, flight->pass.data, size);
	flight->pass.size = 0;
	*(flight->oldest ? &flight->newest->next : &flight->oldest) = round;
	flight->newest = round;
	flight->bytes += sizeof(*round) + size;
	while (flight->bytes > session->plan->backlog_bytes &&
	       flight->oldest != round && !flight->triggered)
		remove_oldest(flight, false);
	return 0;
}

void flight_trigger(struct session *session, uint64_t ticks, const char *cause)
{
	struct flight *flight = &session->flight;
	uint64_t from =
		ticks -
		min_u64(ticks, ticks_in(session, session->options->window_ns));

	if (!options_in_flight(session->options) ||
	    (flight->triggered && flight->wanted_from <= from))
		return;
	flight->triggered = true;
	flight->wanted_from = session->options->overwrite ? 0 : from;
	snprintf(flight->cause, sizeof(flight->cause), "%s", cause);
}

void flight_note_mark(struct session *session, const struct mark_sample *mark)
{
	const struct record_options *options = session->options;

	for (size_t i = 0;
	     i < options->nr_triggers && mark->kind == MARK_SAMPLE_SPAN; i++) {
		const struct trigger *trigger = &options->triggers[i];
		uint64_t ns = ns_in(session, mark->end - mark->tsc);
		char cause[sizeof(session->flight.cause)];

		if (!trigger->is_span || ns <= trigger->longer_than_ns ||
		    strlen(trigger->name) != mark->name_size ||
		    memcmp(trigger->name, mark->name, mark->name_size) != 0)
			continue;
		snprintf(cause, sizeof(cause), "%s took %s", trigger->name,
			 duration_of_ns(ns).text);
		flight_trigger(session, mark->tsc, cause);
	}
}

void flight_note_sample(struct session *session,
			const struct sample_start *sample)
{
	const struct events *events = &session->plan->events;

	for (size_t i = 0; i < events->count && session->options->nr_triggers;
	     i++) {
		const struct event *event = &events->list[i];

		for (size_t j = 0; event->probed_file && j < event->nr_counters;
		     j++) {
			if (event->counters[j].id != sample->id)
				continue;
			/* The process may be new in this pass. */
			followed_end_pass(&session->followed);
			if (followed_has(&session->followed, sample->pid))
				flight_trigger(
					session,
					hwclock_clock_to_ticks(session->clock,
							       sample->time),
					event->name);
		}
	}
}

/* A LOST_SAMPLES record of none, in each buffer. */
static void write_edge(struct session *session, uint16_t misc, uint64_t ticks)
{
	const struct event *event =
		&session->plan->events.list[session->plan->tracking];

	for (size_t ring = 0; ring < session->rings.count; ring++) {
		struct perfdata_lost_samples none = {
			.header = { PERF_RECORD_LOST_SAMPLES, misc, 0 }
		};
		struct sample_id id;
		size_t i = 0;

		while (i < event->nr_counters &&
		       event->counters[i].ring != ring)
			i++;
		if (i == event->nr_counters)
			continue;
		id = session_id_now(session, &event->counters[i]);
		id.time = hwclock_clock_to_time(session->clock, ticks);
		synth_record(&session->synth, &none, sizeof(none), NULL, &id);
	}
}

/* Readers take the time from one edge to the other as unknown. */
static int write_gap(struct session *session)
{
	struct flight *flight = &session->flight;
	struct hwclock_writer *writer = session->sink.writer;
	int err;

	write_edge(session, PERFDATA_MISC_FILTERED,
		   flight->saved_until ?: session->passes.first);
	err = task_context_write(&flight->context, writer);
	write_edge(session, 0, flight->oldest->start);
	task_context_write_running(
		&flight->context, writer,
		hwclock_clock_to_time(session->clock, flight->oldest->start));
	for (size_t i = 0; i < session->rings.count; i++)
		session->rings.list[i].needs_psb = true;
	return err;
}

static const char *first_psb(const struct perfdata_auxtrace *trace)
{
	static const char psb[16] =
		"\2\202\2\202\2\202\2\202\2\202\2\202\2\202\2\202";

	return memmem(trace + 1, trace->size, psb, sizeof(psb));
}

/* After a gap it starts at a PSB, behind enough PAD packets to keep its alignment. */
static void write_trace(struct session *session,
			const struct perfdata_auxtrace *trace)
{
	struct hwclock_writer *writer = session->sink.writer;
	struct ring *ring = &session->rings.list[trace->idx];
	const char *payload = (const char *)(trace + 1),
		   *start = ring->needs_psb ? first_psb(trace) : payload;
	struct perfdata_auxtrace rest = *trace;
	size_t pads;

	if (!start)
		return;
	ring->needs_psb = false;
	pads = (start - payload) % sizeof(uint64_t);
	rest.offset += start - payload - pads;
	rest.size -= start - payload - pads;
	hwclock_writer_auxtrace(writer, &rest);
	hwclock_writer_write(writer, &(uint64_t){ 0 }, pads);
	hwclock_writer_write(writer, start, rest.size - pads);
	session->totals.aux_bytes += rest.size;
}

static void write_round(struct session *session, const struct round *round)
{
	for_each_record(round) {
		if (record->type == PERF_RECORD_SAMPLE)
			session_count_sample(session, (const void *)record);
		if (record->type == PERFDATA_RECORD_AUXTRACE)
			write_trace(session, (const void *)record);
		else
			hwclock_writer_write(session->sink.writer, record,
					     record->size);
	}
}

/* Decoding starts only at a PSB, so each trace that is in the window takes it back to its last one before. */
static uint64_t reach_back(const struct session *session, size_t ring)
{
	const struct flight *flight = &session->flight;
	uint64_t from = flight->oldest->start;

	for (const struct round *round = flight->oldest; round;
	     round = round->next) {
		for_each_record(round) {
			const struct perfdata_auxtrace *trace =
				(const void *)record;

			if (record->type != PERFDATA_RECORD_AUXTRACE ||
			    trace->idx != ring)
				continue;
			if (round->end >= flight->wanted_from)
				return from;
			if (first_psb(trace))
				from = round->start;
		}
	}
	return flight->wanted_from;
}

static void tell(const struct session *session)
{
	const struct flight *flight = &session->flight;
	uint64_t start = flight->oldest->start,
		 held = max_u64(flight->newest->end - start, 1);
	uint64_t from = max_u64(flight->wanted_from, session->passes.first);

	if (!session->options->quiet)
		pr_info("%s; saving the last %s", flight->cause,
			duration_of_ns(ns_in(session, held)).text);
	if (flight->has_gap && flight->wanted_from && from < start)
		pr_warning(
			"the backlog was too small by %s, which is missing from the start; about --backlog %.0fM would hold it",
			duration_of_ns(ns_in(session, start - from)).text,
			(double)flight->bytes * (held + start - from) / held /
					(1 << 20) * 1.25 +
				1);
}

int flight_save(struct session *session)
{
	struct flight *flight = &session->flight;
	uint64_t from = flight->wanted_from;
	int err = 0;

	for (size_t i = 0; session->plan->pt && i < session->rings.count; i++)
		from = min_u64(from, reach_back(session, i));
	while (flight->oldest->next && flight->oldest->end < from)
		remove_oldest(flight, false);
	tell(session);
	session_stream_build_ids(session);
	if (flight->has_gap)
		err = write_gap(session);
	while (!err && flight->oldest) {
		uint64_t start = hwclock_writer_position(session->sink.writer);

		write_round(session, flight->oldest);
		remove_oldest(flight, true);
		err = session_end_round(session, start);
	}
	flight->triggered = false;
	flight->saved_until = session->passes.current;
	flight->saves++;
	return err;
}

void flight_free(struct flight *flight)
{
	for (struct round *next; flight->oldest; flight->oldest = next) {
		next = flight->oldest->next;
		free(flight->oldest);
	}
	free(flight->pass.data);
	task_context_free(&flight->context);
}
