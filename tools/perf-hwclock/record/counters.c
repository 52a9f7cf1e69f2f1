// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "../message.h"
#include "clock/probe.h"
#include "counters.h"
#include "precise.h"
#include "base/sysfs.h"
#include "synth.h"

#define MAX_ROUNDS 4

struct opener {
	struct plan *plan;
	const struct record_options *options;
	const struct ids *threads;
	struct rings *rings;
	struct cpus online;
	bool late; /* the threads are those that started meanwhile */
	bool narrowed; /* some event has had to leave out the kernel */
};

static bool denied(int err)
{
	return err == EACCES || err == EPERM;
}

static int explain_denial(const struct opener *opener,
			  const struct event *event, int tid, int err)
{
	long paranoid = hwclock_sysctl("perf_event_paranoid", 2), need = 2;
	const char *what = "recording";

	if (event->probed_file)
		return hwclock_fail(HWCLOCK_ESYS,
				    "a trigger on a function needs root");
	if (event->attr.type == PERF_TYPE_TRACEPOINT) {
		what = "a tracepoint";
		need = -1;
	} else if (tid < 0) {
		what = "following every task (-a, -C, or no command)";
		need = 0;
	} else if (!event->attr.exclude_kernel) {
		what = "sampling the kernel";
		need = 1;
	}
	if (paranoid > need && geteuid())
		return hwclock_fail(
			HWCLOCK_ESYS,
			"%s needs root, CAP_PERFMON or 'sysctl kernel.perf_event_paranoid=%ld' (it is %ld)",
			what, need, paranoid);
	if (tid > 0 && options_attach(opener->options) && geteuid())
		return hwclock_fail(
			HWCLOCK_ESYS,
			"thread %d belongs to another user or is protected; run as its owner, as root or with CAP_PERFMON",
			tid);
	return hwclock_fail(
		HWCLOCK_ESYS,
		"%s; check kernel.perf_event_paranoid, CAP_PERFMON and any security policy",
		strerror(err));
}

static const char *likely_cause(const struct event *event, int err)
{
	if (err == EMFILE || err == ENFILE)
		return "each event needs a descriptor for each thread and CPU; raise 'ulimit -n'";
	if (err == EBUSY)
		return "another program has the PMU to itself";
	if (err == ENOENT)
		return "this machine's PMU does not have that event";
	if (event->attr.type == PERF_TYPE_BREAKPOINT)
		return "x86 has four breakpoints, for w, rw or x, on 1, 2, 4 or 8 aligned bytes";
	if (event->place_in_group && err == EINVAL)
		return "a group's events must be of one PMU or software, and fit its counters";
	if (event->attr.precise_ip && (err == EINVAL || err == EOPNOTSUPP))
		return "perhaps it cannot be sampled precisely; leave out p";
	if (event->attr.use_clockid &&
	    (event->attr.clockid == CLOCK_REALTIME ||
	     event->attr.clockid == CLOCK_BOOTTIME ||
	     event->attr.clockid == CLOCK_TAI) &&
	    event->attr.type != PERF_TYPE_SOFTWARE)
		return "that clock cannot be read in an NMI; leave out -k";
	if (err == EINVAL || err == EOPNOTSUPP)
		return "its PMU may only count and not sample, or may not take these terms and modifiers";
	return "see dmesg";
}

static int explain(const struct opener *opener, const struct event *event,
		   int tid, int err)
{
	const char *fault = plan_fault(event, opener->options);

	if (denied(err))
		explain_denial(opener, event, tid, err);
	else if (fault && err != EMFILE)
		hwclock_set_error("%s", fault);
	else
		hwclock_set_error("%s: %s", strerror(err),
				  likely_cause(event, err));
	return hwclock_fail(HWCLOCK_ESYS, "cannot open %s: %s", event->name,
			    hwclock_error());
}

static bool rename_event(struct event *event, const char *head,
			 const char *tail)
{
	char *name;

	if (asprintf(&name, "%s%s", head, tail) < 0)
		return false;
	free(event->name);
	event->name = name;
	return true;
}

/* Leave out what only a privileged user may see. False when nothing is left. */
static bool leave_out_kernel(struct opener *opener, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	/* Newer kernels guard their frames even in an event for user space. */
	if (attr->exclude_kernel) {
		if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN) ||
		    attr->exclude_callchain_kernel)
			return false;
		attr->exclude_callchain_kernel = 1;
		return true;
	}
	/* A tracepoint would open, and then never fire. */
	if (event->has_levels || attr->type == PERF_TYPE_TRACEPOINT)
		return false;
	attr->exclude_kernel = 1;
	attr->exclude_hv = 1;
	opener->narrowed = true;
	return rename_event(event, event->name,
			    strpbrk(event->name, "/:") ? "u" : ":u");
}

/* Ask for less, where the user has left the choice to us. */
static bool settle_for_less(struct opener *opener, struct event *event, int tid,
			    int err)
{
	struct perf_event_attr *attr = &event->attr;

	if (denied(err))
		return tid >= 0 && leave_out_kernel(opener, event);
	/* Before Linux 6.12, samples with counts cannot follow new tasks. */
	if (err == EINVAL && event->leader_samples && attr->inherit &&
	    !event->place_in_group) {
		for (size_t i = 0; i < event->group_size; i++)
			event[i].attr.inherit = 0;
		pr_warning(
			"this kernel cannot follow new threads with the S modifier");
		return true;
	}
	if (event->max_precise && attr->precise_ip) {
		attr->precise_ip--;
		return true;
	}
	if (!event->is_default || attr->type == PERF_TYPE_SOFTWARE ||
	    event->some_cpus || err == EMFILE)
		return false;
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	snprintf(event->pmu, sizeof(event->pmu), "software");
	return rename_event(event, "cpu-clock",
			    attr->exclude_kernel ? ":u" : "");
}

static int new_ring(struct opener *opener, const struct event *event,
		    const struct counter *counter)
{
	const struct plan *plan = opener->plan;
	struct rings *rings = opener->rings;
	struct ring *ring;
	int err;

	err = hwclock_grow(&rings->list, &rings->capacity, rings->count + 1,
			   sizeof(*ring));
	if (err)
		return err;
	ring = &rings->list[rings->count++];
	*ring = (struct ring){ .cpu = counter->cpu, .tid = counter->tid };
	err = ring_map(ring, counter->fd, plan->data_bytes);
	if (err || event != plan->pt)
		return err;
	return ring_map_aux(ring, plan->aux_bytes, opener->options->snapshot);
}

/* There is a ring for each CPU, or with --per-thread for each thread. */
static int join_ring(struct opener *opener, const struct event *event,
		     struct counter *counter)
{
	const struct rings *rings = opener->rings;

	for (counter->ring = 0; counter->ring < rings->count; counter->ring++) {
		const struct ring *ring = &rings->list[counter->ring];

		if (ring->cpu != counter->cpu ||
		    (ring->cpu < 0 && ring->tid != counter->tid))
			continue;
		if (ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
			return hwclock_fail_errno("%s cannot share a buffer",
						  event->name);
		return 0;
	}
	return new_ring(opener, event, counter);
}

static int open_one(struct opener *opener, struct event *event, int tid,
		    int cpu)
{
	struct counter *counter;
	int leader = event_group_fd(event, tid, cpu), fd, err;

	if (event->place_in_group && leader < 0)
		return 0;
	err = hwclock_grow(&event->counters, &event->max_counters,
			   event->nr_counters + 1, sizeof(*counter));
	if (err)
		return err;
	while ((fd = hwclock_event_open(&event->attr, tid, cpu, leader)) < 0) {
		err = errno;
		/* Threads may end while we work through them. */
		if (err == ESRCH)
			return 0;
		/* It has inherited the trace. */
		if (err == EBUSY && opener->late)
			return 0;
		if (event->nr_counters ||
		    !settle_for_less(opener, event, tid, err))
			return explain(opener, event, tid, err);
	}
	counter = &event->counters[event->nr_counters++];
	*counter = (struct counter){ .fd = fd, .cpu = cpu, .tid = tid };
	if (ioctl(fd, PERF_EVENT_IOC_ID, &counter->id))
		return hwclock_fail_errno("cannot identify %s", event->name);
	if (event->filter &&
	    ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter))
		return hwclock_fail_errno(
			"the kernel refuses the filter '%s' of %s",
			event->filter, event->name);
	return join_ring(opener, event, counter);
}

static int open_on_cpu(struct opener *opener, struct event *event, int cpu)
{
	const struct ids *threads = opener->threads;
	int err = 0;

	if (!threads->count || event->every_task)
		return opener->late ? 0 : open_one(opener, event, -1, cpu);
	for (size_t i = 0; i < threads->count && !err; i++)
		err = open_one(opener, event, threads->list[i], cpu);
	if (!err && !event->nr_counters)
		return hwclock_fail(HWCLOCK_ESYS,
				    "the tasks to follow have ended");
	return err;
}

static int open_event(struct opener *opener, struct event *event)
{
	const struct record_options *options = opener->options;

	if (options->per_thread && !event->every_task)
		return open_on_cpu(opener, event, -1);
	cpus_for_each(cpu, &opener->online) {
		int err;

		if (event->some_cpus && !cpus_has(&event->cpus, cpu))
			continue;
		if (options->some_cpus && !event->every_cpu &&
		    !cpus_has(&options->cpus, cpu))
			continue;
		err = open_on_cpu(opener, event, cpu);
		if (err)
			return err;
	}
	if (!event->nr_counters)
		pr_warning("%s cannot count on any of these CPUs", event->name);
	return 0;
}

/* An event with no descriptor would have no ID, which perf cannot read. */
static int drop_unopened(struct plan *plan)
{
	struct events *events = &plan->events;
	size_t kept = 0, wanted = 0;

	for (size_t i = 0; i < events->count; i++) {
		struct event *event = &events->list[i];

		if (event->group_size && !event->nr_counters)
			return hwclock_fail(
				HWCLOCK_ESYS,
				"%s cannot be on the CPUs of its group",
				event->name);
	}
	for (size_t i = 0; i < events->count; i++) {
		struct event *event = &events->list[i];

		if (i == plan->tracking)
			plan->tracking = kept;
		if (event->nr_counters) {
			wanted += !event->sideband;
			events->list[kept++] = *event;
		} else {
			free(event->name);
			free(event->tracepoint);
			free(event->filter);
		}
	}
	events->count = kept;
	plan->pt = events_find(events, INTEL_PT);
	return wanted ?
		       0 :
		       hwclock_fail(HWCLOCK_ESYS, "there is nothing to record");
}

static void warn_if_silent(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->exclude_kernel && attr->type == PERF_TYPE_SOFTWARE &&
	    (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	     attr->config == PERF_COUNT_SW_CPU_MIGRATIONS))
		pr_warning(
			"%s will give no samples, because it happens only in the kernel; --switch-events needs no permission",
			event->name);
}

static int open_all(struct opener *opener)
{
	struct plan *plan = opener->plan;
	/* The AUX area belongs to the event that makes the ring. */
	int err = plan->pt ? open_event(opener, plan->pt) : 0;

	for (size_t i = 0; i < plan->events.count && !err; i++) {
		if (&plan->events.list[i] != plan->pt)
			err = open_event(opener, &plan->events.list[i]);
	}
	return err;
}

/* Threads that start while we attach inherit nothing if we have not reached their creator. */
static int open_on_latecomers(struct opener *opener, struct ids *threads)
{
	int err = 0;

	for (int round = 0; !err && round < MAX_ROUNDS; round++) {
		size_t known = threads->count;
		struct ids new;

		/* A process that has ended has no new threads either. */
		find_threads(opener->options, threads);
		new = (struct ids){ .list = threads->list + known,
				    .count = threads->count - known };
		if (!new.count)
			break;
		opener->threads = &new;
		opener->late = opener->plan->has_twins = true;
		err = open_all(opener);
		opener->threads = threads;
	}
	return err;
}

int counters_open(struct plan *plan, const struct record_options *options,
		  struct ids *threads, struct rings *rings)
{
	struct opener opener = { .plan = plan,
				 .options = options,
				 .threads = threads,
				 .rings = rings };
	struct rlimit files;
	int err;

	cpus_online(&opener.online);
	cpus_for_each(cpu, &options->cpus) {
		if (!cpus_has(&opener.online, cpu))
			return hwclock_fail(HWCLOCK_ESYS,
					    "CPU %d is not online", cpu);
	}
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}

	err = open_all(&opener)		  ?:
		      drop_unopened(plan) ?:
					    open_on_latecomers(&opener, threads);
	if (err)
		return err;
	for (size_t i = 0; i < plan->events.count; i++)
		warn_if_silent(&plan->events.list[i]);
	if (opener.narrowed && !options->quiet)
		pr_info("recording user space only; the kernel needs root or 'sysctl kernel.perf_event_paranoid=1'");
	return 0;
}

void counters_control(const struct event *event, unsigned long request)
{
	for (size_t i = 0; i < event->nr_counters; i++)
		ioctl(event->counters[i].fd, request, 0);
}

void rings_free(struct rings *rings)
{
	for (size_t i = 0; i < rings->count; i++)
		ring_unmap(&rings->list[i]);
	free(rings->list);
	*rings = (struct rings){ 0 };
}
