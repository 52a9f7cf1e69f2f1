// SPDX-License-Identifier: GPL-2.0
#include "../host/permissions.h"
#include "../host/report.h"
#include "base/sysfs.h"
#include "steps.h"

/* The values of have_sched_switch in AUXTRACE_INFO. */
#define SWITCHES_PER_TASK 2
#define SWITCHES_CPU_WIDE 3

static struct event *add_sideband(struct plan *plan)
{
	struct event *event = events_add(&plan->events, "dummy:u", "software");

	if (!event)
		return NULL;
	event->sideband = true;
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_DUMMY;
	event->attr.sample_period = 1;
	/* "perf script -F" wants each field in every event. */
	event->attr.sample_type = plan->events.list[0].attr.sample_type &
				  (PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC |
				   PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN);
	event->attr.exclude_callchain_kernel =
		!!(event->attr.sample_type & PERF_SAMPLE_CALLCHAIN);
	event_modify(event, "u");
	return event;
}

/*
 * The first event can report the tasks and maps of a command. Otherwise that
 * must start before the samples do, or cover more CPUs than they do.
 */
static int add_tracking(struct plan *plan, const struct record_options *options)
{
	struct event *event = plan->events.list;

	if (!plan->events.count || !options_launch(options) || plan->pt ||
	    event->some_cpus || event->every_task || event->group_size ||
	    options->delay_ms)
		event = add_sideband(plan);
	if (!event)
		return HWCLOCK_ESYS;
	plan->tracking = event - plan->events.list;
	event->every_cpu = true;
	/* The kernel reads the ID from the very file, whatever has its name later. */
	event->attr.build_id =
		!options->no_build_ids &&
		kernel_accepts((struct perf_event_attr){ .build_id = 1 },
			       false);
	event->attr.mmap = 1;
	event->attr.mmap2 = 1;
	event->attr.mmap_data = plan->data_maps;
	/* Of tasks that are not followed we take the names, but not the maps. */
	if (plan->sees_all_tasks && !options->system_wide) {
		event->only_maps = true;
		event = add_sideband(plan);
		if (!event)
			return HWCLOCK_ESYS;
		event->every_cpu = event->every_task = true;
	}
	event->attr.comm = 1;
	event->attr.comm_exec = 1;
	event->attr.task = 1;
	event->attr.ksymbol =
		kernel_accepts((struct perf_event_attr){ .ksymbol = 1 }, false);
	event->attr.context_switch = options->switch_events;
	return 0;
}

/*
 * A decoder must follow the kernel as it rewrites its own code and loads BPF
 * programs. Any task on any CPU may do that, and @event should see them all.
 */
static void watch_kernel_code(struct plan *plan, struct event *event,
			      bool sees_all)
{
	struct perf_event_attr *tracking =
		&plan->events.list[plan->tracking].attr;
	struct perf_event_attr poke = { .text_poke = 1 };
	bool ksymbol = tracking->ksymbol || event->attr.ksymbol;

	tracking->ksymbol = 0;
	event->every_cpu = true;
	/* These two came in the same release. */
	event->attr.ksymbol = ksymbol;
	event->attr.bpf_event = ksymbol;
	event->attr.text_poke = kernel_accepts(poke, false);
	/* Above 1 the kernel will not be traced at all. */
	if (!sees_all && hwclock_sysctl("perf_event_paranoid", 2) == 1)
		report_warning(
			"changes that other tasks make to the kernel's code will be missed, and may spoil its trace; that needs root or 'sysctl kernel.perf_event_paranoid=0'");
}

/* A CPU's trace is given to threads by the switches on that CPU. */
static int add_pt_sideband(struct plan *plan,
			   const struct record_options *options)
{
	struct event *event = &plan->events.list[plan->tracking];
	bool kernel =
		!events_find(&plan->events, INTEL_PT)->attr.exclude_kernel;
	bool sees_all;

	if (plan->sees_all_tasks) {
		event = &plan->events.list[plan->events.count - 1];
	} else if (!options->system_wide && (kernel || !options->per_thread) &&
		   kernel_accepts((struct perf_event_attr){ 0 }, true)) {
		event->attr.context_switch &= options->per_thread;
		event = add_sideband(plan);
		if (!event)
			return HWCLOCK_ESYS;
		event->every_task = true;
	}
	sees_all = options->system_wide || event->every_task;
	if (kernel)
		watch_kernel_code(plan, event, sees_all);
	if (options->per_thread)
		return 0;
	event->attr.context_switch = 1;
	plan->pt_info.have_sched_switch = sees_all ? SWITCHES_CPU_WIDE :
						     SWITCHES_PER_TASK;
	return 0;
}

int plan_sideband(struct plan *plan, const struct record_options *options)
{
	int err = add_tracking(plan, options);

	if (err || !plan->pt)
		return err;
	return add_pt_sideband(plan, options);
}
