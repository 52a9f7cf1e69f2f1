// SPDX-License-Identifier: GPL-2.0
/*
 * Slices from context switches. Where a switch is missing (the recording
 * began or ended, records were lost), a slice covers only the time
 * in which the thread was seen.
 */
#include <string.h>

#include "exporter.h"

static const char *name_of(struct exporter *exporter,
			   const struct activity *run)
{
	const struct owner *thread;

	if (run->comm)
		return run->comm;
	thread = tracks_owner(&exporter->tracks, OWNER_THREAD, run->tid);
	return thread ? thread->label : "";
}

static void stop_running(struct exporter *exporter, struct owner *cpu)
{
	struct activity *run = &cpu->activity;
	struct item item;

	if (run->active && run->switched && run->last_seen > run->since &&
	    export_cpu_selected(exporter, cpu->number) &&
	    export_tid_selected(exporter, run->tid)) {
		item_slice(&item, name_of(exporter, run), run->since,
			   run->last_seen);
		packet_add_number(&item.event, "tid", run->tid);
		export_item(exporter, cpu, TRACK_RUNNING, &item);
	}
	run->active = false;
}

static void follow_cpu(struct exporter *exporter, struct owner *cpu,
		       const struct hwclock_event *event)
{
	bool in = event->kind == HWCLOCK_KIND_SWITCH_IN;
	bool is_switch = in || event->kind == HWCLOCK_KIND_SWITCH_OUT;
	struct activity *run = &cpu->activity;

	if (event->kind == HWCLOCK_KIND_LOST) {
		stop_running(exporter, cpu);
		return;
	}
	if (in || event->tid != run->tid) {
		/* A sample can fall between the two halves of a switch. */
		if (!is_switch && run->switched)
			return;
		stop_running(exporter, cpu);
	}
	if (!run->active && event->tid > 0 && (in || !run->switched)) {
		run->active = true;
		run->tid = event->tid;
		run->comm = NULL;
		run->since = event->ns;
	}

	run->switched |= is_switch;
	run->last_seen = event->ns;
	if (event->comm)
		run->comm = event->comm;
	if (is_switch && !in)
		stop_running(exporter, cpu);
}

static void follow_thread(struct exporter *exporter, struct owner *thread,
			  const struct hwclock_event *event)
{
	struct activity *wait = &thread->activity;
	struct item item;

	if (event->kind == HWCLOCK_KIND_SWITCH_IN && wait->active &&
	    wait->losses == exporter->losses &&
	    export_tid_selected(exporter, thread->number) &&
	    (export_cpu_selected(exporter, wait->cpu) ||
	     export_cpu_selected(exporter, event->cpu))) {
		item_slice(&item, wait->preempted ? "preempted" : "blocked",
			   wait->since, event->ns);
		export_item(exporter, thread, TRACK_OFF_CPU, &item);
	}

	wait->active = event->kind == HWCLOCK_KIND_SWITCH_OUT;
	wait->preempted = event->flags & HWCLOCK_IS_PREEMPTED;
	wait->cpu = event->cpu;
	wait->since = event->ns;
	wait->losses = exporter->losses;
}

void export_sched_event(struct exporter *exporter,
			const struct hwclock_event *event)
{
	struct tracks *tracks = &exporter->tracks;
	struct owner *owner;

	if (event->cpu >= 0) {
		owner = tracks_owner(tracks, OWNER_CPU, event->cpu);
		if (owner)
			follow_cpu(exporter, owner, event);
	}
	if (event->kind == HWCLOCK_KIND_SWITCH_IN ||
	    event->kind == HWCLOCK_KIND_SWITCH_OUT) {
		owner = tracks_thread(tracks, event->pid, event->tid,
				      event->comm);
		if (owner)
			follow_thread(exporter, owner, event);
	}
}

void export_sched_end(struct exporter *exporter)
{
	for (struct owner *o = exporter->tracks.owners; o; o = o->next) {
		if (o->kind == OWNER_CPU)
			stop_running(exporter, o);
		memset(&o->activity, 0, sizeof(o->activity));
	}
}
