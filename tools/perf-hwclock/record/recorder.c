// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "capture/trace.h"
#include "host/machine.h"
#include "host/report.h"
#include "output/kcore.h"
#include "recorder.h"

/* After so many passes in a row, losses are not down to one stall or burst. */
#define PASSES_BEHIND 4

static void report_clock_warning(void *context __maybe_unused,
				 const char *message)
{
	report_warning("%s", message);
}

static int open_clock(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	struct hwclock_clock_opts opts = {
		.sz = sizeof(opts),
		.name = options->clock,
		.route = options->route,
		.warn = report_clock_warning,
	};
	int err = hwclock_clock_open(&recorder->clock, &opts);

	if (err == HWCLOCK_EUNSUPPORTED && options->route)
		return hwclock_fail(err, "the %s route does not work: %s",
				    hwclock_route_name(options->route),
				    hwclock_error());
	if (err)
		return err;
	if (kernel_distrusts_tsc())
		report_warning(
			"the kernel has found the TSC unstable, so it may differ between CPUs or change rate; see 'perf hwclock check'");
	if (options->clockid == CLOCK_PERF_HW_CLOCK &&
	    recorder->clock->id != CLOCK_PERF_HW_CLOCK)
		report_info(
			"on the %s route the file holds nanoseconds and their conversion; 'perf hwclock convert --to ticks' gives ticks",
			hwclock_route_name(recorder->clock->route));
	return 0;
}

static bool claim_record(void *context, const struct event *event,
			 const struct perf_event_header *record)
{
	struct recorder *recorder = context;

	if (record->type == PERF_RECORD_MMAP2)
		return mark_sources_note_map(&recorder->marks.sources,
					     (const void *)record);
	if (event->span) {
		probed_spans_take(&recorder->spans, event, record);
		return true;
	}
	if (event->for_notes) {
		scheduler_take_sample(&recorder->scheduler, event, record);
		return true;
	}
	/* The other probes are those of --trigger function:NAME. */
	flight_trigger(&recorder->flight,
		       hwclock_clock_to_ticks(recorder->clock,
					      record_time(record)),
		       event->name);
	return false;
}

static void note_gap(void *context, uint64_t until)
{
	struct recorder *recorder = context;

	probed_spans_note_gap(&recorder->spans, until);
}

static void observe_mark(void *flight, int32_t tid __maybe_unused,
			 const struct mark_sample *mark)
{
	flight_note_mark(flight, mark);
}

static void connect_parts(struct recorder *recorder)
{
	recorder->capture = (struct capture){ .plan = recorder->plan,
					      .options = recorder->options,
					      .clock = recorder->clock,
					      .claim = claim_record,
					      .note_gap = note_gap,
					      .claim_context = recorder };
	recorder->marks = (struct marks){ .clock = recorder->clock,
					  .observe = observe_mark,
					  .context = &recorder->flight };
	recorder->flight = (struct flight){
		.options = recorder->options,
		.clock = recorder->clock,
		.backlog.limit = recorder->plan->backlog_bytes,
	};
	recorder->output = (struct output){
		.plan = recorder->plan,
		.options = recorder->options,
		.clock = recorder->clock,
		.rings = &recorder->capture.counters.rings,
		.guest = &recorder->capture.handshake.identity,
	};
}

/* The tasks, maps and kernel code that are there already. */
static int write_existing(struct recorder *recorder)
{
	struct perf_event_header ready = { PERFDATA_RECORD_FINISHED_INIT, 0,
					   sizeof(ready) };
	struct hwclock_bytes *records = &recorder->pass.records;
	struct output *output = &recorder->output;
	int err;

	err = capture_existing(&recorder->capture, records);
	if (err)
		return err;
	mark_sources_search(&recorder->marks.sources, recorder->options);
	if (options_in_flight(recorder->options)) {
		err = tasks_add_all(&recorder->flight.backlog.context.tasks,
				    records);
		if (err)
			return err;
	}
	output_note_code(output, records);
	output_records(output, records);
	output_record(output, &ready);
	/* As with the tasks, changes to it are being watched by now. */
	return recorder->options->kcore ? kcore_copy(output->sink.name) : 0;
}

static int begin(struct recorder *recorder)
{
	uint64_t now = hwclock_read_ticks();
	int err;

	recorder->pass.end = recorder->pace.idle_since = now;
	recorder->marks.sources.first = recorder->flight.first = now;
	if (recorder->plan->pt)
		recorder->flight.nr_traces = recorder->output.rings->count;
	err = saves_start(&recorder->saves, &recorder->output, now);
	if (err)
		return err;
	if (!recorder->options->delay_ms)
		recorder_enable(recorder);
	return hwclock_writer_flush(recorder->output.sink.writer);
}

void recorder_enable(struct recorder *recorder)
{
	if (!recorder->capture.enabled)
		output_boundary(&recorder->output, hwclock_read_ticks());
	capture_enable(&recorder->capture);
	probed_spans_start(&recorder->spans);
	scheduler_enable(&recorder->scheduler);
}

static int open_notes(struct recorder *recorder)
{
	struct scheduler *scheduler = &recorder->scheduler;
	int err;

	if (!recorder->options->waits)
		return 0;
	recorder->output.notes = &scheduler->notes.event;
	err = scheduler_open(scheduler, &recorder->capture, &recorder->pass);
	if (err || !options_in_flight(recorder->options))
		return err;
	return waiters_open(&recorder->flight.backlog.context.waiters,
			    scheduler);
}

int recorder_open(struct recorder *recorder, struct ids *threads,
		  bool (*gives_up)(void))
{
	int err = open_clock(recorder);

	if (err)
		return err;
	connect_parts(recorder);
	err = capture_open(&recorder->capture, threads);
	if (err)
		return err;
	err = hotplug_start(&recorder->hotplug, &recorder->capture);
	if (err)
		return err;
	err = open_notes(recorder);
	if (err)
		return err;
	err = output_start(&recorder->output);
	if (err)
		return err;
	hwclock_writer_set_patience(recorder->output.sink.writer, gives_up);
	marks_open(&recorder->marks, recorder->plan, recorder->options);
	err = probed_spans_open(&recorder->spans, &recorder->capture,
				&recorder->marks, &recorder->pass);
	if (err)
		return err;
	err = output_header(&recorder->output, &recorder->marks.event.attr);
	if (err)
		return err;
	err = write_existing(recorder);
	if (err)
		return err;
	return begin(recorder);
}

static void note_pace(struct recorder *recorder)
{
	const struct pass *pass = &recorder->pass;
	struct pace *pace = &recorder->pace;
	uint64_t lost = recorder->capture.losses.records - pace->lost_before;
	bool paused = pass->end - pace->idle_since >
		      pace->idle_since - pass->start;

	pace->passes_behind = lost && !paused ? pace->passes_behind + 1 : 0;
	if (pace->passes_behind >= PASSES_BEHIND)
		pace->lost_behind += lost;
	pace->lost_before += lost;
	pace->idle_since = hwclock_read_ticks();
}

static void count_last_losses(struct recorder *recorder)
{
	const struct events *events = &recorder->plan->events;

	for (size_t i = 0; i < events->count; i++) {
		for (size_t j = 0; j < events->list[i].nr_counters; j++)
			capture_count_losses(&recorder->capture,
					     &events->list[i].counters[j],
					     &recorder->pass);
	}
}

/*
 * Fill the pass. The order of the steps ensures that a mark's thread is known,
 * and that the conversion has been checked beyond every record. @again is set
 * if there are marks that only another pass can read.
 */
static int gather(struct recorder *recorder, bool *again)
{
	struct capture *capture = &recorder->capture;
	struct pass *pass = &recorder->pass;
	int err;

	mark_sources_begin(&recorder->marks.sources);
	capture_begin_pass(capture, pass);
	if (recorder->wants_snapshot)
		trace_snapshot(capture, pass);
	recorder->wants_snapshot = false;
	err = output_update_time(&recorder->output);
	if (err)
		return err;
	err = capture_drain(capture, pass);
	if (err)
		return err;
	probed_spans_end_pass(&recorder->spans);
	err = scheduler_add_notes(&recorder->scheduler);
	if (err)
		return err;
	*again = marks_drain(&recorder->marks, &capture->followed, pass);
	if (capture->stopped || recorder->flight.triggered)
		marks_add_open(&recorder->marks, pass, capture->stopped);
	hotplug_check(&recorder->hotplug, capture, pass);
	if (capture->stopped && !recorder->has_counted_losses) {
		recorder->has_counted_losses = true;
		count_last_losses(recorder);
	}
	if (pass->records.failed)
		return hwclock_fail(HWCLOCK_ESYS, "no memory for the records");
	return 0;
}

static int take_pass(struct recorder *recorder, bool *again)
{
	const struct pass *pass = &recorder->pass;
	int err = gather(recorder, again);

	if (err)
		return err;
	if (pass->has_sideband)
		output_note_code(&recorder->output, &pass->records);
	jit_logs_check(&recorder->output.build_ids.jit_logs);
	if (options_in_flight(recorder->options)) {
		err = backlog_add(&recorder->flight.backlog, pass);
	} else if (pass->records.size) {
		output_records(&recorder->output, &pass->records);
		err = output_end_round(&recorder->output);
	}
	note_pace(recorder);
	return err;
}

static int tend_backlog(struct recorder *recorder)
{
	struct flight *flight = &recorder->flight;
	int err = 0;

	if (flight->triggered) {
		flight_choose(flight);
		if (!recorder->output.sink.pipe)
			err = saves_write(&recorder->saves, &flight->backlog);
	}
	while (!err && backlog_is_over_limit(&flight->backlog)) {
		err = saves_write_oldest(&recorder->saves, &flight->backlog);
		if (!err)
			err = flight_drop_oldest(flight);
	}
	return err;
}

int recorder_pass(struct recorder *recorder)
{
	bool again = false;
	int err = take_pass(recorder, &again);

	if (err)
		return err;
	/* One more pass adds the open spans to the save. */
	if (flight_rescue_open(&recorder->flight, &recorder->marks.open))
		again = true;
	if (recorder->flight.triggered && recorder->plan->pt &&
	    !recorder->capture.stopped) {
		trace_flush(&recorder->capture);
		again = true;
	}
	if (again) {
		err = take_pass(recorder, &again);
		if (err)
			return err;
	}
	return tend_backlog(recorder);
}

static int finish_flight(struct recorder *recorder, uint64_t end)
{
	int err = saves_write(&recorder->saves, &recorder->flight.backlog);

	if (err)
		return err;
	return saves_finish(&recorder->saves, end);
}

int recorder_finish(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	uint64_t end = hwclock_read_ticks();
	int err = 0;

	probed_spans_stop(&recorder->spans);
	capture_stop(&recorder->capture);
	recorder->wants_snapshot |= options->snapshot_at_exit;
	if (options->overwrite)
		flight_trigger(&recorder->flight, 0, "the end");
	if (!recorder_has_enough(recorder))
		err = recorder_pass(recorder);
	if (!err && options_in_flight(options))
		err = finish_flight(recorder, end);
	if (err)
		return err;
	output_boundary(&recorder->output, end);
	return output_footer(&recorder->output);
}

int recorder_close(struct recorder *recorder)
{
	int err = output_end(&recorder->output);

	saves_free(&recorder->saves);
	flight_free(&recorder->flight);
	probed_spans_close(&recorder->spans);
	marks_close(&recorder->marks);
	scheduler_close(&recorder->scheduler);
	hotplug_free(&recorder->hotplug);
	capture_close(&recorder->capture);
	free(recorder->pass.records.data);
	hwclock_clock_close(recorder->clock);
	return err;
}
