// SPDX-License-Identifier: GPL-2.0
/*
 * Slices from the threads' intervals. Time that is unknown stays empty. A thread
 * gets a state track here only if the viewer will not make one from its tables.
 */
#include "exporter.h"

static int add_interval(void *context, const struct hwclock_interval *interval)
{
	static const char *const states[] = {
		[HWCLOCK_STATE_RUNNING] = "running",
		[HWCLOCK_STATE_PREEMPTED] = "preempted",
		[HWCLOCK_STATE_BLOCKED] = "blocked",
		[HWCLOCK_STATE_WOKEN] = "runnable"
	};
	struct exporter *exporter = context;
	struct tracks *tracks = &exporter->tracks;
	uint64_t start = export_ns(exporter, interval->start);
	uint64_t end = export_ns(exporter, interval->end);
	struct owner *thread;
	const char *name;
	struct item item;

	if (interval->state == HWCLOCK_STATE_UNKNOWN || !start || !end ||
	    !export_has_thread(exporter, interval->thread) ||
	    (!export_has_cpu(exporter, interval->cpu) &&
	     !export_has_cpu(exporter, interval->next_cpu)))
		return 0;
	thread = tracks_thread(tracks, interval->thread);
	if (!map_find(&exporter->tabled, interval->thread->index)) {
		item_slice(&item, states[interval->state], start, end);
		export_item(exporter, thread, TRACK_STATE, &item);
	}
	if (interval->state == HWCLOCK_STATE_RUNNING && thread &&
	    interval->cpu >= 0) {
		name = hwclock_thread_name(interval->thread, interval->end);
		item_slice(&item, name ?: thread->label, start, end);
		packet_add_number(&item.event, "tid", thread->number);
		export_item(exporter,
			    tracks_owner(tracks, OWNER_CPU, interval->cpu),
			    TRACK_RUNNING, &item);
	}
	return 0;
}

int export_sched(struct exporter *exporter)
{
	return hwclock_thread_intervals(exporter->reader->recording,
					add_interval, exporter);
}
