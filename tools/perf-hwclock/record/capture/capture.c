// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>

#include "../host/report.h"
#include "capture.h"
#include "existing.h"

static bool unwinds(const struct events *events,
		    const struct record_options *options)
{
	/* Threads that are waiting already are unwound here in any mode. */
	if (options->waits && options->call_graph.mode != CALL_GRAPH_NO)
		return true;
	for (size_t i = 0; i < events->count; i++) {
		if (events->list[i].call_graph.mode == CALL_GRAPH_UNWOUND)
			return true;
	}
	return false;
}

static int prepare_feeds(struct capture *capture)
{
	const struct rings *rings = &capture->counters.rings;
	int err;

	err = hwclock_calloc(&capture->feeds, rings->count,
			     sizeof(*capture->feeds));
	if (err)
		return err;
	for (size_t i = 0; i < rings->count; i++)
		capture->feeds[i].ring = &rings->list[i];
	return hwclock_calloc(&capture->heap, rings->count, sizeof(void *));
}

int capture_open(struct capture *capture, struct ids *threads)
{
	struct events *events = &capture->plan->events;
	int err;

	for (size_t i = 0; i < events->count; i++)
		hwclock_clock_apply(capture->clock, &events->list[i].attr);
	err = counters_open(&capture->counters, capture->plan, capture->options,
			    threads);
	if (err)
		return err;
	err = handshake_open(&capture->handshake);
	if (err)
		return err;
	capture->twins.nr_events = events->count;
	capture->twins.nr_rings = capture->counters.rings.count;
	if (unwinds(events, capture->options)) {
		capture->unwinder = unwinder_new(&capture->tasks);
		if (!capture->unwinder)
			return HWCLOCK_ESYS;
	}
	err = prepare_feeds(capture);
	if (err)
		return err;
	capture->followed.no_inherit = capture->options->no_inherit;
	return followed_start(&capture->followed, capture->options->system_wide,
			      threads);
}

void capture_close(struct capture *capture)
{
	counters_close(&capture->counters);
	free(capture->feeds);
	free(capture->heap);
	followed_free(&capture->followed);
	handshake_close(&capture->handshake);
	kvm_debugfs_close(&capture->debugfs);
	twins_free(&capture->twins);
	unwinder_free(capture->unwinder);
	lost_exits_free(&capture->lost_exits);
	tasks_free(&capture->tasks);
}

static void enable_events(const struct events *events, bool sideband)
{
	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->list[i];

		if (event->sideband == sideband && !event->attr.enable_on_exec)
			counters_control(event, PERF_EVENT_IOC_ENABLE);
	}
}

int capture_existing(struct capture *capture, struct hwclock_bytes *records)
{
	const struct events *events = &capture->plan->events;

	if (events_sample_kernel(events) && !describe_kernel(records))
		report_warning(
			"the kernel's addresses are hidden, so its samples will have no symbols; run 'sysctl kernel.kptr_restrict=0'");
	/* Watch the tasks before listing them, so that no change is missed. */
	enable_events(events, true);
	describe_running_tasks(records, capture->plan, capture->options);
	if (records->failed)
		return hwclock_fail(HWCLOCK_ESYS, "no memory for the tasks");
	return capture_models_tasks(capture) ?
		       tasks_add_all(&capture->tasks, records) :
		       0;
}

void capture_enable(struct capture *capture)
{
	handshake_make(&capture->handshake);
	enable_events(&capture->plan->events, true);
	enable_events(&capture->plan->events, false);
	capture->enabled = true;
}

void capture_stop(struct capture *capture)
{
	const struct events *events = &capture->plan->events;

	/* In order, so that the sideband outlasts what it explains. */
	for (size_t i = 0; i < events->count && !capture->stopped; i++)
		counters_control(&events->list[i], PERF_EVENT_IOC_DISABLE);
	handshake_make(&capture->handshake);
	capture->stopped = true;
}

struct sample_id capture_id_now(const struct capture *capture,
				const struct counter *counter)
{
	return counter_sample_id(counter,
				 hwclock_clock_to_time(capture->clock,
						       hwclock_read_ticks()));
}

/* The kernel writes a LOST record only ahead of a later record that fits. */
void capture_count_losses(struct capture *capture,
			  const struct counter *counter, struct pass *pass)
{
	struct ring *ring = &capture->counters.rings.list[counter->ring];
	struct perfdata_lost_samples record = {
		.header.type = PERF_RECORD_LOST_SAMPLES
	};
	uint64_t lost = counter_lost_samples(counter);
	uint64_t told = min_u64(lost, ring->lost);
	struct sample_id id;

	ring->lost -= told;
	record.lost = lost - told;
	if (!record.lost)
		return;
	id = capture_id_now(capture, counter);
	add_record(&pass->records, &record, sizeof(record), NULL, &id);
	capture->losses.records += record.lost;
}
