// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/ioctl.h>

#include "../host/report.h"
#include "hotplug.h"

#define CHECK_NS 50000000

int hotplug_start(struct hotplug *hotplug, const struct capture *capture)
{
	const struct rings *rings = &capture->counters.rings;
	int err = hwclock_calloc(&hotplug->cpus, rings->count,
				 sizeof(*hotplug->cpus));

	for (size_t i = 0; !err && i < rings->count; i++) {
		int cpu = rings->list[i].cpu;

		hotplug->cpus[i].generation = cpu_generation(cpu);
		hotplug->cpus[i].online_state = cpu_hotplug_state(cpu);
	}
	cpus_online(&hotplug->first);
	return err;
}

void hotplug_free(struct hotplug *hotplug)
{
	free(hotplug->cpus);
}

/* Gives NULL if @event is not open on the whole CPU of that ring. */
static struct counter *whole_cpu_counter(struct event *event, size_t ring)
{
	struct counter *counter =
		(struct counter *)counter_in_ring(event, ring);

	return counter && counter->tid < 0 ? counter : NULL;
}

static int reopen_events(struct capture *capture, size_t ring,
			 struct pass *pass)
{
	const struct events *events = &capture->plan->events;
	struct counter *counter = NULL;

	for (size_t i = 0; i < events->count; i++) {
		int err;

		counter = whole_cpu_counter(&events->list[i], ring);
		if (!counter)
			continue;
		capture_count_losses(capture, counter, pass);
		err = counters_reopen(&capture->counters, &events->list[i],
				      counter);
		if (err)
			return err;
	}
	for (size_t i = 0; i < events->count; i++) {
		counter = whole_cpu_counter(&events->list[i], ring);
		if (counter && (capture->enabled || events->list[i].sideband))
			ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
	}
	return 0;
}

static void check_ring(struct hotplug *hotplug, struct capture *capture,
		       size_t ring, struct pass *pass)
{
	const struct events *events = &capture->plan->events;
	struct ring_cpu *known = &hotplug->cpus[ring];
	const struct counter *counter = NULL;
	struct sample_id id;
	uint64_t generation;

	for (size_t i = 0; i < events->count && !counter; i++)
		counter = whole_cpu_counter(&events->list[i], ring);
	if (!counter)
		return;
	generation = cpu_generation(counter->cpu);
	if (generation == known->generation)
		return;
	if (generation && !capture->stopped) {
		/* Part of the way up, a CPU refuses events or never runs them. */
		if (cpu_hotplug_state(counter->cpu) < known->online_state)
			return;
		known->generation = generation;
		if (reopen_events(capture, ring, pass))
			report_warning("CPU %d is back online, but %s",
				       counter->cpu, hwclock_error());
		capture->note_gap(capture->claim_context, hwclock_read_ticks());
	}
	/* Nothing is missing up to the last time that the CPU was seen offline. */
	id = capture_id_now(capture, counter);
	add_edge(&pass->records, &id, generation);
}

/* The file's header has no counters for them, so all that they run is a gap. */
static void check_new_cpus(struct hotplug *hotplug,
			   const struct capture *capture, struct pass *pass)
{
	struct sample_id id =
		unbuffered_id(hwclock_clock_to_time(capture->clock, pass->end));
	struct cpus online;

	cpus_online(&online);
	cpus_for_each(cpu, &online) {
		if (cpus_has(&hotplug->first, cpu) ||
		    cpus_has(&hotplug->added, cpu))
			continue;
		cpus_add(&hotplug->added, cpu);
		report_warning(
			"CPU %d has come online, and what runs on it is not recorded; start again to include it",
			cpu);
		capture->note_gap(capture->claim_context, UINT64_MAX);
		id.cpu = cpu;
		add_edge(&pass->records, &id, false);
	}
	if (!capture->stopped)
		return;
	cpus_for_each(cpu, &hotplug->added) {
		id.cpu = cpu;
		add_edge(&pass->records, &id, true);
	}
}

void hotplug_check(struct hotplug *hotplug, struct capture *capture,
		   struct pass *pass)
{
	const struct hwclock_conv *ns = &capture->clock->ns;

	if (capture->options->per_thread)
		return;
	if (!capture->stopped &&
	    hwclock_conv_to_time(ns, pass->end) -
			    hwclock_conv_to_time(ns, hotplug->checked) <
		    CHECK_NS)
		return;
	hotplug->checked = pass->end;
	for (size_t i = 0; i < capture->counters.rings.count; i++)
		check_ring(hotplug, capture, i, pass);
	if (!capture->options->some_cpus)
		check_new_cpus(hotplug, capture, pass);
}
