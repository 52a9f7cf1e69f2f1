// SPDX-License-Identifier: GPL-2.0
#include "../message.h"
#include "waits.h"

#define REMEDY \
	"run as root, or with CAP_PERFMON and leave to read /sys/kernel/tracing"

static bool opens(const struct event *event, bool cpu_wide)
{
	struct perf_event_attr attr = event->attr;

	attr.sample_period = 1;
	attr.sample_type = attr.type == PERF_TYPE_TRACEPOINT ? PERF_SAMPLE_RAW :
							       0;
	return kernel_opens(attr, cpu_wide);
}

/* False if the kernel lacks it or refuses it. The user may have named it already. */
static bool add(struct events *events, const char *name,
		struct call_graph graph, bool cpu_wide)
{
	size_t before = events->count;
	struct event *event;

	if (events_parse(events, name))
		return false;
	event = &events->list[before];
	if (!opens(event, cpu_wide)) {
		events_truncate(events, before);
		return false;
	}
	for (size_t i = 0; i < before; i++) {
		if (events->list[i].attr.type == event->attr.type &&
		    events->list[i].attr.config == event->attr.config) {
			events_truncate(events, before);
			event = &events->list[i];
			break;
		}
	}
	event->every_task = event->every_cpu = cpu_wide;
	event->has_period = true;
	event->attr.freq = 0;
	event->attr.sample_period = 1;
	event->call_graph = graph;
	return true;
}

int waits_add_events(struct plan *plan, struct record_options *options)
{
	static const char *const interrupts[] = { "irq:softirq_entry",
						  "irq:softirq_exit",
						  "irq:irq_handler_entry",
						  "irq:irq_handler_exit" };
	struct events *events = &plan->events;
	struct call_graph *graph = &options->call_graph;
	bool has_stacks;

	graph->mode = graph->mode ?: CALL_GRAPH_MIXED;
	/* Any task may take the CPU or end a wait, so these follow them all. */
	plan->sees_all_tasks = add(events, "sched:sched_switch", *graph, true);
	if (plan->sees_all_tasks) {
		if (!add(events, "sched:sched_waking", *graph, true))
			add(events, "sched:sched_wakeup", *graph, true);
		for (size_t i = 0; i < ARRAY_SIZE(interrupts); i++)
			add(events, interrupts[i],
			    (struct call_graph){ .mode = CALL_GRAPH_NO }, true);
		return 0;
	}
	options->switch_events = true;
	has_stacks = add(events, "context-switches", *graph, false);
	pr_warning(
		"the scheduler's tracepoints cannot be used, so %swho woke a thread and who had its CPU will be unknown; " REMEDY,
		has_stacks ? "" : "where a wait was, ");
	return 0;
}
