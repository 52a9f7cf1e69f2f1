// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "../message.h"
#include "clock/probe.h"
#include "filter.h"
#include "machine.h"
#include "plan.h"
#include "precise.h"
#include "sink.h"
#include "base/sysfs.h"
#include "waits.h"

#define DEFAULT_FREQUENCY 4000
#define DEFAULT_DATA_BYTES (512 << 10)
#define STACKS_DATA_BYTES (8 << 20) /* with copies of the stack */
#define DEFAULT_AUX_BYTES (4 << 20)
#define DEFAULT_BACKLOG_BYTES (64 << 20)
#define PT_BACKLOG_BYTES (256 << 20)
#define LEAST_DEFAULT_BYTES (64 << 10)

/* The values of have_sched_switch in AUXTRACE_INFO. */
#define SWITCHES_PER_TASK 2
#define SWITCHES_CPU_WIDE 3

bool kernel_opens(struct perf_event_attr attr, bool cpu_wide)
{
	struct cpus online;
	int fd;

	attr.disabled = 1;
	cpus_online(&online);
	fd = hwclock_event_open(&attr, cpu_wide ? -1 : 0,
				cpu_wide ? cpus_next(&online, -1) : -1, -1);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

bool kernel_accepts(struct perf_event_attr attr, bool cpu_wide)
{
	attr.type = PERF_TYPE_SOFTWARE;
	attr.size = sizeof(attr);
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.exclude_kernel = 1;
	return kernel_opens(attr, cpu_wide);
}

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

static int parse_events(struct events *events,
			const struct record_options *options)
{
	bool needs_default = !options->nr_events || options->waits;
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
	err = events_parse(events, core_pmus()[0] ? "cycles" : "cpu-clock");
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
			most < DEFAULT_FREQUENCY ? most : DEFAULT_FREQUENCY;
	}
	if (attr->freq && attr->sample_freq > most) {
		pr_warning(
			"%s: sampling at %" PRIu64
			" Hz, the limit in kernel.perf_event_max_sample_rate",
			event->name, most);
		attr->sample_freq = most;
	}
}

static void set_sampling(struct event *event,
			 const struct record_options *options)
{
	struct call_graph graph = event->call_graph.mode ? event->call_graph :
							   options->call_graph;
	struct perf_event_attr *attr = &event->attr;

	set_period(event, options);
	/* With this field a software event ignores a fixed period. */
	if (attr->freq || attr->sample_period == 1)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	graph.bytes = event->call_graph.bytes ?: graph.bytes;
	call_graph_apply(graph, attr);
	/* "perf sched timehist" shows no stacks unless every event has the field. */
	if (options->waits && graph.mode == CALL_GRAPH_NO) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->exclude_callchain_kernel = attr->exclude_callchain_user =
			1;
	}
	if (options->addresses)
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	if (options->raw || attr->type == PERF_TYPE_TRACEPOINT)
		attr->sample_type |= PERF_SAMPLE_RAW;
}

static size_t power_of_two(size_t bytes)
{
	size_t size = getpagesize();

	while (size < bytes)
		size *= 2;
	return size;
}

/* What each CPU's buffers may lock, besides their first page and the clock's. */
static size_t lockable_bytes(void)
{
	size_t allowance = hwclock_sysctl("perf_event_mlock_kb", 516) << 10;
	size_t others = 3UL * getpagesize();
	struct rlimit limit;

	if (!geteuid() || hwclock_sysctl("perf_event_paranoid", 2) < 0 ||
	    getrlimit(RLIMIT_MEMLOCK, &limit) ||
	    limit.rlim_cur == RLIM_INFINITY)
		return SIZE_MAX;
	allowance += limit.rlim_cur / sysconf(_SC_NPROCESSORS_ONLN) / 2;
	return allowance > others ? allowance - others : 0;
}

static int size_buffers(struct plan *plan, const struct record_options *options)
{
	size_t aux = options->aux_bytes ? options->aux_bytes :
					  options->snapshot_bytes;
	size_t room = lockable_bytes();

	plan->data_bytes =
		power_of_two(options->data_bytes ? options->data_bytes :
			     options->call_graph.mode >= CALL_GRAPH_DWARF ?
						   STACKS_DATA_BYTES :
						   DEFAULT_DATA_BYTES);
	if (plan->pt)
		plan->aux_bytes = power_of_two(aux ? aux : DEFAULT_AUX_BYTES);
	/* Sizes that the user gave stay, and the kernel decides on them. */
	while (plan->data_bytes + plan->aux_bytes > room) {
		if (!aux && plan->aux_bytes >= plan->data_bytes &&
		    plan->aux_bytes > LEAST_DEFAULT_BYTES)
			plan->aux_bytes /= 2;
		else if (!options->data_bytes &&
			 plan->data_bytes > LEAST_DEFAULT_BYTES)
			plan->data_bytes /= 2;
		else
			break;
	}
	plan->backlog_bytes = plan->pt ? PT_BACKLOG_BYTES :
					 DEFAULT_BACKLOG_BYTES;
	if (options->overwrite)
		plan->backlog_bytes = (plan->data_bytes + plan->aux_bytes) *
				      sysconf(_SC_NPROCESSORS_ONLN);
	plan->backlog_bytes = options->backlog_bytes ?: plan->backlog_bytes;
	plan->snapshot_bytes = options->snapshot_bytes ?
				       options->snapshot_bytes :
				       plan->aux_bytes;
	if (plan->snapshot_bytes > plan->aux_bytes)
		return hwclock_fail(
			HWCLOCK_EARG,
			"the snapshot in -S is larger than the AUX buffer in -m");
	/* The driver needs one page for the interrupt and one to stop in. */
	if (plan->pt && !options->snapshot &&
	    plan->aux_bytes < 2UL * getpagesize())
		return hwclock_fail(
			HWCLOCK_EARG,
			"the AUX buffer in -m needs 2 pages or more");
	return 0;
}

static void advise_on_pt(uint64_t config, const struct record_options *options)
{
	if (sink_is_stdout(options->output) && !options->quiet)
		pr_info("perf cannot keep a trace from a pipe in order; 'perf hwclock' can, and its convert makes a file for perf");
	if (!pt_config_value(config, "tsc"))
		pr_warning(
			"with tsc=0 the trace has no times%s",
			options->per_thread ?
				"" :
				", so it cannot be given to threads; add --per-thread");
	if (!pt_config_value(config, "mtc"))
		return;
	if (!options->ratios.tsc_ctc_source)
		pr_warning(
			"the TSC:CTC ratio is unknown, so perf will ignore MTC and give events to the wrong threads; " PT_RATIO_REMEDY
			", or run 'perf hwclock convert' on the file");
	if (machine_has_skz84(this_machine()) && !options->quiet)
		pr_info("erratum SKZ84 can spoil MTC times in a guest on this Xeon; if it does, " SKZ84_REMEDY);
}

static int plan_pt(struct plan *plan, struct record_options *options)
{
	struct perf_event_attr *attr = &plan->pt->attr;
	const struct event *end = plan->events.list + plan->events.count;
	char mode[8];
	int err;

	for (const struct event *other = plan->pt + 1; other < end; other++) {
		if (!strcmp(other->pmu, INTEL_PT))
			return hwclock_fail(
				HWCLOCK_EARG,
				"there can be only one intel_pt event");
	}
	if (options->clockid != CLOCK_PERF_HW_CLOCK &&
	    options->clockid != CLOCK_PERF_HW_CLOCK_NS &&
	    options->clockid != CLOCK_MONOTONIC_RAW)
		return hwclock_fail(
			HWCLOCK_EARG,
			"intel_pt needs a clock that keeps in step with the TSC, and NTP steers %s; leave out -k",
			options->clock);
	err = pt_find_ratios(&options->ratios);
	if (err)
		return err;
	attr->freq = 0;
	attr->sample_period = 1;
	if (!options->snapshot)
		attr->aux_watermark = plan->aux_bytes / 4;
	/* In this mode KVM gives the guest a trace of its own. */
	hwclock_sysfs_read(mode, sizeof(mode),
			   "module/kvm_intel/parameters/pt_mode");
	attr->exclude_guest |= !strcmp(mode, "1");
	pt_describe(&options->ratios, &plan->pt_info);
	plan->pt_info.filter = plan->pt->filter;
	plan->pt_info.snapshot = options->snapshot;
	plan->pt_info.per_cpu = !options->per_thread;
	advise_on_pt(attr->config, options);
	return 0;
}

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

	if (!options_launch(options) || plan->pt || event->some_cpus ||
	    event->every_task || event->group_size || options->delay_ms)
		event = add_sideband(plan);
	if (!event)
		return HWCLOCK_ESYS;
	plan->tracking = event - plan->events.list;
	event->every_cpu = true;
	/* That one still shows when the followed tasks have ended. */
	if (plan->sees_all_tasks && !options->system_wide) {
		event = add_sideband(plan);
		if (!event)
			return HWCLOCK_ESYS;
		event->every_cpu = event->every_task = true;
	}
	/* The kernel reads the ID from the very file, whatever has its name later. */
	event->attr.build_id =
		!options->no_build_ids &&
		kernel_accepts((struct perf_event_attr){ .build_id = 1 },
			       false);
	event->attr.mmap = 1;
	event->attr.mmap2 = 1;
	event->attr.mmap_data = plan->data_maps;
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
	bool ksymbol = tracking->ksymbol;

	tracking->ksymbol = 0;
	event->every_cpu = true;
	/* These two came in the same release. */
	event->attr.ksymbol = ksymbol;
	event->attr.bpf_event = ksymbol;
	event->attr.text_poke = kernel_accepts(poke, false);
	/* Above 1 the kernel will not be traced at all. */
	if (!sees_all && hwclock_sysctl("perf_event_paranoid", 2) == 1)
		pr_warning(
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
		attr->inherit = !options->no_inherit && !options->system_wide &&
				!event->every_task;
		/* Switches are needed from before the first traced instruction. */
		attr->enable_on_exec =
			options_launch(options) && !event->every_task &&
			(event->sideband || !options->delay_ms) &&
			!(event->sideband && plan->pt && attr->context_switch);
		event_set_group_attr(event);
		hwclock_attr_set_clock(attr, options->clockid);
	}
}

/* Stock perf cannot unwind such samples without the maps of data. */
static bool unwinds_only_by_dwarf(const struct events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		const struct perf_event_attr *attr = &events->list[i].attr;

		if (attr->sample_type & PERF_SAMPLE_STACK_USER &&
		    attr->exclude_callchain_user)
			return true;
	}
	return false;
}

int plan_make(struct plan *plan, struct record_options *options)
{
	int err;

	*plan = (struct plan){ 0 };
	err = parse_events(&plan->events, options);
	if (!err && options->waits)
		err = waits_add_events(plan, options);
	err = err ?: trigger_add_events(&plan->events, options);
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
			  unwinds_only_by_dwarf(&plan->events);
	err = size_buffers(plan, options);
	if (!err && plan->pt)
		err = plan_pt(plan, options);
	if (!err)
		err = add_tracking(plan, options);
	if (!err && plan->pt)
		err = add_pt_sideband(plan, options);
	if (err)
		return err;
	/* Adding events may have moved it. */
	plan->pt = events_find(&plan->events, INTEL_PT);
	set_common(plan, options);
	return 0;
}
