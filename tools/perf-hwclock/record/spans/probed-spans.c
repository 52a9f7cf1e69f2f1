// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <unistd.h>

#include "../host/report.h"
#include "probed-spans.h"

int probed_spans_open(struct probed_spans *spans, const struct capture *capture,
		      struct marks *marks, struct pass *pass)
{
	int err;

	*spans = (struct probed_spans){
		.capture = capture,
		.pairing = { .marks = marks,
			     .pass = pass,
			     .options = capture->options },
		.ports.connections = { .pairing = &spans->pairing,
				       .followed = &capture->followed },
		.calls.pairing = &spans->pairing,
		.usdt.pairing = &spans->pairing,
		.own_pid = getpid(),
		.from = UINT64_MAX,
		.until = UINT64_MAX,
	};
	err = pairing_open(&spans->pairing);
	if (err)
		return err;
	return port_samples_open(&spans->ports, &capture->plan->events);
}

void probed_spans_close(struct probed_spans *spans)
{
	port_samples_close(&spans->ports);
	calls_free(&spans->calls);
	usdt_pairs_free(&spans->usdt);
	pairing_close(&spans->pairing);
}

void probed_spans_start(struct probed_spans *spans)
{
	spans->from = min_u64(spans->from, hwclock_read_ticks());
}

void probed_spans_stop(struct probed_spans *spans)
{
	spans->until = hwclock_read_ticks();
}

static bool is_followed(const struct probed_spans *spans,
			const struct sample_start *sample)
{
	const struct record_options *options = spans->capture->options;

	if (options->tids.count && !options->pids.count)
		return ids_has(&options->tids, sample->tid);
	return sample->pid != spans->own_pid &&
	       followed_has(&spans->capture->followed, sample->pid);
}

void probed_spans_take(struct probed_spans *spans, const struct event *event,
		       const struct perf_event_header *sample)
{
	const struct sample_start *start = (const void *)sample;
	enum span_source source = event->span->source;
	struct hit hit = {
		.event = event,
		.ticks = hwclock_clock_to_ticks(spans->capture->clock,
						start->time),
		.ip = start->ip,
		.pid = start->pid,
		.tid = start->tid,
		.cpu = *(const uint32_t *)(start + 1),
		.is_followed = is_followed(spans, start),
		.data = (const uint64_t *)(sample + 1) +
			event_fixed_words(event),
	};

	/* A packet arrives in whichever thread it interrupts. */
	if (hit.ticks < spans->from || hit.ticks > spans->until ||
	    (!hit.is_followed && source != SPAN_PORT))
		return;
	if (hit.ticks < spans->gap_until)
		pairing_count_overflow(&spans->pairing, event->starts_span);
	else if (source == SPAN_PORT)
		port_samples_take(&spans->ports, &hit);
	else if (source == SPAN_FUNCTION)
		calls_take(&spans->calls, &hit);
	else
		usdt_pairs_take(&spans->usdt, &hit);
}

/* With an end and the next start missing, two spans would pass for one. */
void probed_spans_note_gap(struct probed_spans *spans, uint64_t until)
{
	spans->gap_until = max_u64(spans->gap_until, until);
	spans->has_new_gap = true;
	port_samples_overflow(&spans->ports);
	calls_overflow(&spans->calls);
	usdt_pairs_overflow(&spans->usdt);
}

static void count_dropped_starts(struct probed_spans *spans)
{
	const struct events *events = &spans->capture->plan->events;
	uint64_t dropped = 0;

	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->list[i];

		for (size_t j = 0; event->starts_span && j < event->nr_counters;
		     j++)
			dropped += counter_lost_samples(&event->counters[j]);
	}
	/* The count of a CPU starts again when it comes back online. */
	if (dropped > spans->nr_dropped_starts)
		pairing_count_overflow(&spans->pairing,
				       dropped - spans->nr_dropped_starts);
	spans->nr_dropped_starts = dropped;
}

void probed_spans_end_pass(struct probed_spans *spans)
{
	bool is_last = spans->capture->stopped;

	connections_end_pass(&spans->ports.connections);
	calls_end_pass(&spans->calls, is_last);
	usdt_pairs_end_pass(&spans->usdt, is_last);
	if (spans->has_new_gap || is_last)
		count_dropped_starts(spans);
	spans->has_new_gap = false;
	pairing_tell_losses(&spans->pairing);
}

static void report_stream(const struct span_stream *stream)
{
	static const char *const reasons[] = {
		[SPAN_PORT] =
			"that came along with another request, or whose answer could not be seen",
		[SPAN_FUNCTION] =
			"that were not seen to return, as after an exception, a longjmp() or a tail call into another file",
		[SPAN_USDT] = "whose second probe never fired",
	};

	if (stream->nr_unpaired)
		report_warning("lost %" PRIu64 " spans of '%s' %s",
			       stream->nr_unpaired, stream->option->name,
			       reasons[stream->option->source]);
	else if (!stream->nr_spans)
		report_warning("no span of '%s' ended in a recorded process",
			       stream->option->name);
}

void probed_spans_report(const struct probed_spans *spans)
{
	const struct pairing *pairing = &spans->pairing;

	if (pairing->nr_overflowed)
		report_warning(
			"lost %" PRIu64
			" spans, because the kernel's buffers were full; use a larger -m, or a --span that fires less often",
			pairing->nr_overflowed);
	for (size_t i = 0; i < pairing->options->spans.count; i++)
		report_stream(&pairing->streams[i]);
	for (size_t i = 0; i < spans->ports.nr_ports; i++) {
		const struct port *port = &spans->ports.ports[i];

		if (port->stranger > 0 && !port->reader_tid)
			report_warning(
				"port %d is served by process %d, which was not recorded; add it to -p, or use -a",
				port->stream->option->port, port->stranger);
	}
}
