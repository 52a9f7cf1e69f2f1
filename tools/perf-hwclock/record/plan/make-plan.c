// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "../events/filter.h"
#include "../events/precise.h"
#include "../host/machine.h"
#include "../host/permissions.h"
#include "../host/report.h"
#include "base/sysfs.h"
#include "clock/probe.h"
#include "steps.h"

#define DEFAULT_FREQUENCY 4000
/* A timer's interrupt is slow in a guest. This is out of step with the tick. */
#define WAITS_FREQUENCY 997

const char *plan_fault(const struct event *event,
		       const struct record_options *options)
{
	if (!precise_destination(event).pmu)
		return this_machine()->guest ?
			       "the hypervisor gives this guest no hardware counters; use -e cpu-clock" :
			       "this machine has no hardware counters; use -e cpu-clock";
	if (!strcmp(event->pmu, INTEL_PT))
		return pt_config_fault(event->attr.config);
	return precise_fault(event, !options->system_wide);
}

/*
 * A task's timer is set at each of its switches, which costs a server more than its
 * spans do. So like a tracepoint in -e, --span alone takes the place of the samples.
 */
static bool wants_only_spans(const struct record_options *options)
{
	return options->spans.count && !options_in_flight(options) &&
	       !options->frequency && !options->period &&
	       !options->call_graph.mode && !options->addresses;
}

static int parse_events(struct events *events,
			const struct record_options *options)
{
	bool needs_default = options->waits || (!options->nr_events &&
						!wants_only_spans(options));
	size_t first = 0;
	int err = 0;

	for (size_t i = 0; i < options->nr_events && !err; i++) {
		const struct event_option *option = &options->events[i];

		if (!option->is_filter) {
			first = events->count;
			err = events_parse(events, option->text);
		}
		for (size_t j = first;
		     option->is_filter && j < events->count && !err; j++)
			err = event_add_filter(&events->list[j], option->text);
	}
	/* A trace says what ran better than samples do, but tracepoints do not. */
	for (size_t i = 0; options->waits && i < events->count; i++)
		needs_default &= events->list[i].attr.type ==
				 PERF_TYPE_TRACEPOINT;
	if (err || !needs_default)
		return err;
	first = events->count;
	/* With --waits, samples must measure time. */
	err = events_parse(events, core_pmus()[0] && !options->waits ?
					   "cycles" :
					   "cpu-clock");
	for (size_t i = first; i < events->count; i++)
		events->list[i].is_default = true;
	return err;
}

static void set_period(struct event *event,
		       const struct record_options *options)
{
	struct perf_event_attr *attr = &event->attr;
	uint64_t most = hwclock_sysctl("perf_event_max_sample_rate", INT32_MAX);

	if (event->has_period) {
		/* The event's own term has set it. */
	} else if (options->period || options->frequency) {
		attr->freq = !options->period;
		attr->sample_period = options->period + options->frequency;
	} else if (attr->type == PERF_TYPE_TRACEPOINT ||
		   attr->type == PERF_TYPE_BREAKPOINT) {
		attr->sample_period = 1;
	} else {
		attr->freq = 1;
		attr->sample_freq =
			min_u64(most, options->waits || options->spans.count ?
					      WAITS_FREQUENCY :
					      DEFAULT_FREQUENCY);
	}
	if (attr->freq && attr->sample_freq > most) {
		report_warning(
			"%s: sampling at %" PRIu64
			" Hz, the limit in kernel.perf_event_max_sample_rate",
			event->name, most);
		attr->sample_freq = most;
	}
}

/* "perf sched timehist" shows no stacks unless every event has the field. */
static void ask_for_empty_chains(struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->exclude_callchain_kernel = 1;
	attr->exclude_callchain_user = 1;
}

static void set_call_graph(struct event *event,
			   const struct record_options *options)
{
	struct call_graph *graph = &event->call_graph;
	struct perf_event_attr *attr = &event->attr;

	if (!graph->mode)
		graph->mode = options->call_graph.mode;
	if (!graph->bytes)
		graph->bytes = options->call_graph.bytes;
	/* Those of --waits have been set. */
	if (event->is_lean)
		return;
	call_graph_apply(*graph, attr);
	if (options->waits && graph->mode == CALL_GRAPH_NO)
		ask_for_empty_chains(attr);
}

static void set_sampling(struct event *event,
			 const struct record_options *options)
{
	struct perf_event_attr *attr = &event->attr;

	set_period(event, options);
	/* With this field a software event ignores a fixed period. */
	if (attr->freq || (attr->sample_period == 1 && !event->is_lean))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	set_call_graph(event, options);
	if (options->addresses)
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	if (options->raw || attr->type == PERF_TYPE_TRACEPOINT)
		attr->sample_type |= PERF_SAMPLE_RAW;
}

static void set_common(struct plan *plan, const struct record_options *options)
{
	struct perf_event_attr lost = { .read_format = PERF_FORMAT_LOST };
	uint64_t read_format = kernel_accepts(lost, false) ? lost.read_format :
							     0;

	for (size_t i = 0; i < plan->events.count; i++) {
		struct event *event = &plan->events.list[i];
		struct perf_event_attr *attr = &event->attr;

		/* The same for all, so that records can end in the same way. */
		attr->sample_id_all = 1;
		attr->sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
				     PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				     PERF_SAMPLE_CPU;
		attr->read_format = PERF_FORMAT_ID | read_format;
		attr->disabled = 1;
		attr->inherit = !options->no_inherit &&
				event_follows_tasks(event, options);
		/* Switches are needed from before the first traced instruction. */
		attr->enable_on_exec =
			options_launch(options) && !event->every_task &&
			(event->sideband || !options->delay_ms) &&
			!(event->sideband && plan->pt && attr->context_switch);
		/* Leave the recorder time to unwind before the buffer is full. */
		if (options->waits || options->spans.count) {
			attr->watermark = 1;
			attr->wakeup_watermark = plan->data_bytes / 8;
		}
		/* A quota's counters must be read before it first runs out. */
		if (event->for_notes == NOTES_OF_MOVES) {
			attr->watermark = 0;
			attr->wakeup_events = 1;
		}
		event_set_group_attr(event);
		hwclock_attr_set_clock(attr, options->clockid);
	}
}

/* Stock perf cannot unwind stack copies without the maps of data. */
static bool stores_stack_copies(const struct events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		if (event_stored_attr(&events->list[i]).sample_type &
		    PERF_SAMPLE_STACK_USER)
			return true;
	}
	return false;
}

static int choose_events(struct plan *plan, struct record_options *options)
{
	int err = parse_events(&plan->events, options);

	if (err)
		return err;
	if (options->kvm) {
		err = plan_kvm(plan);
		if (err)
			return err;
	}
	if (options->waits) {
		err = plan_waits(plan, options);
		if (err)
			return err;
	}
	return plan_trigger_probes(plan, options);
}

int plan_make(struct plan *plan, struct record_options *options)
{
	int err;

	*plan = (struct plan){ 0 };
	err = choose_events(plan, options);
	if (err)
		return err;
	plan->pt = events_find(&plan->events, INTEL_PT);
	if (options->snapshot && !plan->pt)
		return hwclock_fail(HWCLOCK_EARG,
				    "-S takes snapshots of -e intel_pt//");
	for (size_t i = 0; i < plan->events.count; i++) {
		if (&plan->events.list[i] != plan->pt)
			set_sampling(&plan->events.list[i], options);
	}
	plan->data_maps = options->addresses ||
			  stores_stack_copies(&plan->events);
	err = plan_buffers(plan, options);
	if (err)
		return err;
	if (plan->pt) {
		err = plan_pt(plan, options);
		if (err)
			return err;
	}
	err = plan_sideband(plan, options);
	if (err)
		return err;
	/* Last, since no option changes their samples. */
	err = plan_port_events(plan, options);
	if (err)
		return err;
	err = plan_span_probes(plan, options);
	if (err)
		return err;
	/* Adding events may have moved it. */
	plan->pt = events_find(&plan->events, INTEL_PT);
	set_common(plan, options);
	return 0;
}
