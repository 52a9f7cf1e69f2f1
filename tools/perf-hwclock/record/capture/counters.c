// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../host/permissions.h"
#include "../host/report.h"
#include "clock/probe.h"
#include "counters.h"
#include "refusal.h"
#include "uprobes.h"

#define MAX_ROUNDS 4

struct opener {
	struct plan *plan;
	const struct record_options *options;
	const struct ids *threads;
	struct counters *counters;
	struct cpus online;
	bool late; /* the threads are those that started meanwhile */
	bool narrowed; /* some event has had to leave out the kernel */
};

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

	if (is_denial(err))
		return tid >= 0 && leave_out_kernel(opener, event);
	/* Before Linux 6.12, samples with counts cannot follow new tasks. */
	if (err == EINVAL && event->leader_samples && attr->inherit &&
	    !event->place_in_group) {
		for (size_t i = 0; i < event->group_size; i++)
			event[i].attr.inherit = 0;
		report_warning(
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

/*
 * The kernel lowers its limit whenever samples take long, anybody's, and /proc/sys may
 * not be there to tell. False unless the event's rate was too high, and now is not.
 */
static bool lower_rate(struct event *event)
{
	struct perf_event_attr probe = { .freq = 1 };

	if (!event->attr.freq)
		return false;
	probe.sample_freq = event->attr.sample_freq;
	while (probe.sample_freq && !kernel_accepts(probe, false))
		probe.sample_freq /= 2;
	if (!probe.sample_freq || probe.sample_freq == event->attr.sample_freq)
		return false;
	event->attr.sample_freq = probe.sample_freq;
	report_warning(
		"%s: sampling at %llu Hz, to keep within kernel.perf_event_max_sample_rate",
		event->name, probe.sample_freq);
	return true;
}

/* As perf_event_open(). */
static int open_descriptor(struct event *event, int tid, int cpu, int leader)
{
	int fd = hwclock_event_open(&event->attr, tid, cpu, leader);

	if (fd >= 0 || errno != EINVAL)
		return fd;
	if (lower_rate(event))
		return hwclock_event_open(&event->attr, tid, cpu, leader);
	errno = EINVAL;
	return -1;
}

static int new_ring(struct opener *opener, const struct event *event,
		    const struct counter *counter)
{
	const struct plan *plan = opener->plan;
	struct rings *rings = &opener->counters->rings;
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
	const struct rings *rings = &opener->counters->rings;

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

/* Set up @counter, which has just got its descriptor. */
static int prepare_counter(struct counters *counters, const struct event *event,
			   struct counter *counter)
{
	struct origin *origin;
	uint64_t id;

	if (ioctl(counter->fd, PERF_EVENT_IOC_ID, &id))
		return hwclock_fail_errno("cannot identify %s", event->name);
	if (event->filter &&
	    ioctl(counter->fd, PERF_EVENT_IOC_SET_FILTER, event->filter))
		return hwclock_fail_errno(
			"the kernel refuses the filter '%s' of %s",
			event->filter, event->name);
	origin = map_get(&counters->origins, id, struct origin);
	if (!origin)
		return HWCLOCK_ESYS;
	if (!counter->id)
		counter->id = id;
	*origin = (struct origin){ id, event, counter->id };
	counters->shortcuts[id % ORIGIN_SHORTCUTS] = origin;
	return 0;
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
	while ((fd = open_descriptor(event, tid, cpu, leader)) < 0) {
		err = errno;
		/* Threads may end while we work through them. */
		if (err == ESRCH)
			return 0;
		/* It has inherited the trace. */
		if (err == EBUSY && opener->late)
			return 0;
		if (event->nr_counters ||
		    !settle_for_less(opener, event, tid, err))
			return explain_refusal(opener->options, event, tid,
					       err);
	}
	counter = &event->counters[event->nr_counters++];
	*counter = (struct counter){ .fd = fd, .cpu = cpu, .tid = tid };
	err = prepare_counter(opener->counters, event, counter);
	if (err)
		return err;
	return join_ring(opener, event, counter);
}

static int open_on_cpu(struct opener *opener, struct event *event, int cpu)
{
	const struct ids *threads = opener->threads;
	int err = 0;

	if (!event_follows_tasks(event, opener->options))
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
		report_warning("%s cannot count on any of these CPUs",
			       event->name);
	return 0;
}

/* An event with no descriptor would have no ID, which perf cannot read. */
static int drop_unopened(struct opener *opener)
{
	struct plan *plan = opener->plan;
	struct events *events = &plan->events;
	size_t wanted = 0;

	for (size_t i = events->count; i--;) {
		const struct event *event = &events->list[i];

		if (event->nr_counters) {
			wanted += !event->sideband;
			continue;
		}
		if (event->group_size)
			return hwclock_fail(
				HWCLOCK_ESYS,
				"%s cannot be on the CPUs of its group",
				event->name);
		plan->tracking -= i < plan->tracking;
		events_remove(events, i);
	}
	if (!wanted)
		return hwclock_fail(HWCLOCK_ESYS, "there is nothing to record");
	/* Events have moved. */
	plan->pt = events_find(events, INTEL_PT);
	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->list[i];

		for (size_t j = 0; j < event->nr_counters; j++) {
			struct origin *origin =
				map_find(&opener->counters->origins,
					 event->counters[j].id);

			origin->event = event;
		}
	}
	return 0;
}

static void warn_if_silent(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->exclude_kernel && attr->type == PERF_TYPE_SOFTWARE &&
	    (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	     attr->config == PERF_COUNT_SW_CPU_MIGRATIONS))
		report_warning(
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
		find_threads(&opener->options->pids, &opener->options->tids,
			     threads);
		new = (struct ids){ .list = threads->list + known,
				    .count = threads->count - known };
		if (!new.count)
			break;
		opener->threads = &new;
		opener->late = opener->counters->has_twins = true;
		err = open_all(opener);
		opener->threads = threads;
	}
	return err;
}

int counters_open(struct counters *counters, struct plan *plan,
		  const struct record_options *options, struct ids *threads)
{
	struct opener opener = { .plan = plan,
				 .options = options,
				 .threads = threads,
				 .counters = counters };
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

	err = open_all(&opener);
	if (err)
		return err;
	err = drop_unopened(&opener);
	if (err)
		return err;
	err = open_on_latecomers(&opener, threads);
	if (err)
		return err;
	for (size_t i = 0; i < plan->events.count; i++) {
		warn_if_silent(&plan->events.list[i]);
		err = uprobes_attach(&plan->events.list[i]);
		if (err)
			return err;
	}
	if (opener.narrowed)
		report_info(
			"recording user space only; the kernel needs root or 'sysctl kernel.perf_event_paranoid=1'");
	return 0;
}

void counters_control(const struct event *event, unsigned long request)
{
	for (size_t i = 0; i < event->nr_counters; i++)
		ioctl(event->counters[i].fd, request, 0);
}

int counters_reopen(struct counters *counters, struct event *event,
		    struct counter *counter)
{
	struct ring *ring = &counters->rings.list[counter->ring];
	int leader = event_group_fd(event, -1, counter->cpu);
	int fd = open_descriptor(event, -1, counter->cpu, leader);
	int err = 0;

	if (fd < 0)
		return hwclock_fail_errno("cannot open %s again", event->name);
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
		err = hwclock_fail_errno("%s cannot share a buffer",
					 event->name);
	/* The ring's mapping keeps the old event, and others join it by that. */
	if (ring->fd == counter->fd)
		ring->owns_fd = true;
	else
		close(counter->fd);
	counter->fd = fd;
	counter->hung_up = false;
	if (!err)
		err = uprobes_redirect(event, counter);
	if (err)
		return err;
	return prepare_counter(counters, event, counter);
}

void counters_close(struct counters *counters)
{
	for (size_t i = 0; i < counters->rings.count; i++)
		ring_unmap(&counters->rings.list[i]);
	free(counters->rings.list);
	hwclock_map_free(&counters->origins);
	*counters = (struct counters){ 0 };
}

uint64_t counter_lost_samples(const struct counter *counter)
{
	struct {
		uint64_t value, id, lost;
	} counts;

	if (read(counter->fd, &counts, sizeof(counts)) != sizeof(counts))
		return 0;
	return counts.lost;
}

struct sample_id counter_sample_id(const struct counter *counter, uint64_t time)
{
	/* A thread's own buffer is known by the thread, and a CPU's by the CPU. */
	int tid = counter->cpu < 0 ? counter->tid : -1;

	return (struct sample_id){ .pid = tid < 0 ? -1 : process_of(tid),
				   .tid = tid,
				   .time = time,
				   .cpu = counter->cpu,
				   .id = counter->id };
}

const struct counter *counter_in_ring(const struct event *event, size_t ring)
{
	for (size_t i = 0; i < event->nr_counters; i++) {
		if (event->counters[i].ring == ring)
			return &event->counters[i];
	}
	return NULL;
}
