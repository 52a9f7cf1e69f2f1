// SPDX-License-Identifier: GPL-2.0
/*
 * The events of --waits. Any task may take the CPU or end a wait, so the
 * scheduler's tracepoints are open on whole CPUs. Stacks are most of the cost
 * and are private, so they come from a second event on each tracepoint, which
 * is open only on the followed tasks.
 */
#include <inttypes.h>

#include "../host/cgroups.h"
#include "../host/kernel-text.h"
#include "../host/permissions.h"
#include "../host/report.h"
#include "steps.h"

#define REMEDY \
	"run as root, or with CAP_PERFMON and leave to read /sys/kernel/tracing"

/* How much of the stack is unwound. The kernel copies it at each sample. */
#define SWITCH_STACK_BYTES 2048
#define WAKEUP_STACK_BYTES 1024
/* Enough to get from a wake-up to the timer or the device that caused it. */
#define INTERRUPT_FRAMES 16

#define IN_HARD_INTERRUPT "common_flags & 8"

/* The tracepoints that need no stack. */
static const char *const plain_tracepoints[] = {
	"sched:sched_wakeup_new", "sched:sched_migrate_task",
	"irq:softirq_raise",	  "irq:softirq_entry",
	"irq:softirq_exit",	  "irq:irq_handler_entry",
	"irq:irq_handler_exit",
};

static bool opens(const struct event *event, bool cpu_wide)
{
	struct perf_event_attr attr = event->attr;

	attr.sample_period = 1;
	attr.sample_type = attr.type == PERF_TYPE_TRACEPOINT ? PERF_SAMPLE_RAW :
							       0;
	return kernel_opens(attr, cpu_wide);
}

/* Sample every hit of @name. NULL if the kernel lacks it or refuses it. */
static struct event *add(struct events *events, const char *name,
			 struct call_graph graph, bool cpu_wide)
{
	size_t before = events->count;
	struct event *event;

	if (events_parse(events, name))
		return NULL;
	event = &events->list[before];
	if (!opens(event, cpu_wide)) {
		events_truncate(events, before);
		return NULL;
	}
	event->every_task = cpu_wide;
	event->every_cpu = true;
	event->has_period = true;
	event->attr.sample_period = 1;
	event->call_graph = graph;
	return event;
}

/* The same, in place of any such event that the user has named too. */
static struct event *add_once(struct events *events, const char *name,
			      struct call_graph graph, bool cpu_wide)
{
	struct event *event = add(events, name, graph, cpu_wide);

	for (size_t i = 0; event && i < events->count - 1; i++) {
		const struct event *other = &events->list[i];

		if (other->attr.type == event->attr.type &&
		    other->attr.config == event->attr.config &&
		    !other->group_size) {
			events_remove(events, i--);
			event--;
		}
	}
	return event;
}

struct event *plan_tracepoint(struct events *events, const char *name)
{
	const struct call_graph no_graph = { .mode = CALL_GRAPH_NO };
	struct event *event = add_once(events, name, no_graph, true);

	if (event)
		event->is_lean = true;
	return event;
}

/* Add an event that gives stacks to the last one. */
static struct event *add_stack_event(struct events *events, const char *name,
				     const char *filter, bool cpu_wide)
{
	struct event *event, *last = &events->list[events->count - 1];

	if (!last->gives_stacks)
		last->has_stack_event = last->is_lean = true;
	event = add(events, name, last->call_graph, cpu_wide);
	if (!event) {
		hwclock_set_error("the kernel refuses a second event on %s",
				  name);
		return NULL;
	}
	event->gives_stacks = event->is_lean = true;
	event->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	event->filter = filter ? strdup(filter) : NULL;
	if (filter && !event->filter) {
		hwclock_set_errno_error("cannot add an event");
		return NULL;
	}
	return event;
}

static void ask_for_stack(struct event *event, uint32_t unwound_bytes)
{
	struct call_graph graph = event->call_graph;

	if (graph.mode == CALL_GRAPH_UNWOUND)
		graph.bytes = unwound_bytes;
	call_graph_apply(graph, &event->attr);
}

static void ask_for_user_stack(struct event *event, uint32_t unwound_bytes)
{
	ask_for_stack(event, unwound_bytes);
	event->attr.exclude_callchain_kernel = 1;
	/* Even with DWARF, since it shows whose stack it is; see stack-pairs.c. */
	event->attr.exclude_callchain_user = 0;
}

/*
 * The kernel's frames cost the most. With a state of 0 the task has lost the
 * CPU on its way back to user space, or is the idle task, and they say nothing.
 */
static int add_switch_stacks(struct events *events)
{
	const char *name = "sched:sched_switch";
	struct event *event;

	event = add_stack_event(events, name, "prev_state != 0", false);
	if (!event)
		return HWCLOCK_ESYS;
	ask_for_stack(event, SWITCH_STACK_BYTES);

	event = add_stack_event(events, name,
				"prev_state == 0 && prev_pid != 0", false);
	if (!event)
		return HWCLOCK_ESYS;
	ask_for_user_stack(event, SWITCH_STACK_BYTES);
	return 0;
}

/*
 * The kernel also gives each wake-up to the events of the task that is woken,
 * and we would only throw that sample away. From Linux 6.2 on, it overlooks an
 * event whose group is led by one that is no tracepoint.
 */
static struct event *add_waker_event(struct events *events, const char *name)
{
	struct event *event = add_stack_event(events, "dummy", NULL, false);

	if (!event)
		return NULL;
	event->group_size = 2;
	event = add_stack_event(events, name, "!(" IN_HARD_INTERRUPT ")",
				false);
	if (!event)
		return NULL;
	event->group_size = 2;
	event->place_in_group = 1;
	return event;
}

/*
 * A task's wake-up needs its user stack, and an interrupt's needs its kernel
 * frames. The other half of each says little, and would double the cost.
 */
static int add_wakeup_stacks(struct events *events, const char *name)
{
	struct event *event = add_waker_event(events, name);

	if (!event)
		return HWCLOCK_ESYS;
	ask_for_user_stack(event, WAKEUP_STACK_BYTES);

	event = add_stack_event(events, name, IN_HARD_INTERRUPT, true);
	if (!event)
		return HWCLOCK_ESYS;
	event->attr.exclude_callchain_user = 1;
	event->attr.sample_max_stack = INTERRUPT_FRAMES;
	return 0;
}

/* These say when to read the cgroups, and when their counters rose; see capture/quotas.c. */
static int add_quota_events(struct events *events)
{
	const struct call_graph no_graph = { .mode = CALL_GRAPH_NO };
	const struct kernel_text *text = kernel_text();
	struct event *event;

	if (!cgroups_root() || !text->period_timer)
		return 0;
	event = add(events, "cgroup:cgroup_attach_task", no_graph, true);
	if (event)
		event->for_notes = NOTES_OF_MOVES;
	event = add(events, "timer:hrtimer_expire_entry", no_graph, true);
	if (!event)
		return 0;
	event->for_notes = NOTES_OF_REFILLS;
	if (asprintf(&event->filter,
		     "function == %#" PRIx64 " || function == %#" PRIx64,
		     text->period_timer, text->slack_timer) < 0) {
		event->filter = NULL;
		return hwclock_fail_errno("cannot add an event");
	}
	return 0;
}

static void do_without_tracepoints(struct events *events,
				   struct record_options *options)
{
	bool has_stacks = add_once(events, "context-switches",
				   options->call_graph, false);

	options->switch_events = true;
	report_warning(
		"the scheduler's tracepoints cannot be used, so %swho woke a thread and who had its CPU will be unknown; " REMEDY,
		has_stacks ? "" : "where a wait was, ");
}

int plan_waits(struct plan *plan, struct record_options *options)
{
	struct call_graph *graph = &options->call_graph;
	struct events *events = &plan->events;
	bool wants_stacks = graph->mode != CALL_GRAPH_NO;
	int err = 0;

	if (!graph->mode)
		graph->mode = CALL_GRAPH_UNWOUND;
	if (!add_once(events, "sched:sched_switch", *graph, true)) {
		do_without_tracepoints(events, options);
		return 0;
	}
	plan->sees_all_tasks = true;
	if (wants_stacks)
		err = add_switch_stacks(events);
	if (err)
		return err;
	if (add_once(events, "sched:sched_waking", *graph, true) &&
	    wants_stacks)
		err = add_wakeup_stacks(events, "sched:sched_waking");
	for (size_t i = 0; i < ARRAY_SIZE(plain_tracepoints); i++)
		plan_tracepoint(events, plain_tracepoints[i]);
	if (err)
		return err;
	return add_quota_events(events);
}
