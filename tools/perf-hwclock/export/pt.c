// SPDX-License-Identifier: GPL-2.0
/* The tracks of Intel PT's queues. */
#include <string.h>

#include "exporter.h"

static struct pt_queue *queue_of(struct exporter *exporter,
				 const struct hwclock_event *event)
{
	struct pt_queue *queue = &exporter->queues[event->queue];
	struct tracks *tracks = &exporter->tracks;

	if (!queue->owner && event->cpu < 0)
		queue->owner = tracks_thread(tracks, event->pid, event->tid,
					     event->comm);
	if (!queue->owner)
		queue->owner = tracks_owner(
			tracks, event->cpu < 0 ? OWNER_RECORDING : OWNER_CPU,
			event->cpu < 0 ? event->queue : event->cpu);
	if (event->ns >= queue->last_ns) {
		queue->last_ns = event->ns;
		queue->last_cycles = event->cycles;
	}
	return queue;
}

static void add_value(struct exporter *exporter, struct pt_queue *queue,
		      enum track_kind kind, uint64_t ns, uint64_t value)
{
	struct item item;

	/* A value from before --time holds when that starts. */
	item_instant(&item, "", ns > exporter->start ? ns : exporter->start);
	item.value = value;
	export_item(exporter, queue->owner, kind, &item);
}

static void add_instant(struct exporter *exporter, struct pt_queue *queue,
			enum track_kind kind, const char *name,
			const struct hwclock_event *event)
{
	struct item item;

	item_instant(&item, name, event->ns);
	if (event->tid >= 0)
		packet_add_number(&item.event, "tid", event->tid);
	if (event->flags & HWCLOCK_HAS_IP)
		packet_add_hex(&item.event, "ip", event->ip);
	if (event->kind == HWCLOCK_KIND_PTW)
		packet_add_hex(&item.event, "payload", event->value);
	else
		packet_add_text(
			&item.event, "detail",
			hwclock_timeline_detail(exporter->reader->timeline));
	export_item(exporter, queue->owner, kind, &item);
}

void export_pt_reading(struct exporter *exporter,
		       const struct hwclock_event *event)
{
	struct pt_queue *queue = queue_of(exporter, event);

	if (event->kind == HWCLOCK_KIND_PTW)
		add_instant(exporter, queue, TRACK_PTWRITE, "ptwrite", event);
	else if (event->kind == HWCLOCK_KIND_POWER)
		add_instant(exporter, queue, TRACK_POWER, "power", event);

	if (event->flags & HWCLOCK_HAS_CYCLES &&
	    event->cycles != queue->shown_cycles) {
		queue->shown_cycles = event->cycles;
		add_value(exporter, queue, TRACK_CYCLES, event->ns,
			  event->cycles);
	}
}

static void stop_tracing(struct exporter *exporter, struct pt_queue *queue,
			 uint64_t ns, uint64_t cycles, int32_t tid)
{
	struct item item;

	if (!queue->tracing)
		return;
	queue->tracing = false;
	if (!export_cpu_selected(exporter, queue->cpu) ||
	    !(export_tid_selected(exporter, queue->tid) ||
	      export_tid_selected(exporter, tid)))
		return;

	item_slice(&item, "traced", queue->since, ns);
	if (tid >= 0 && tid == queue->tid)
		packet_add_number(&item.event, "tid", tid);
	/* The count would not be that of a slice which --time has cut. */
	if (cycles > queue->cycles_before && queue->since >= exporter->start &&
	    ns <= exporter->end)
		packet_add_number(&item.event, "cycles",
				  cycles - queue->cycles_before);
	export_item(exporter, queue->owner, TRACK_TRACED, &item);
}

static const char *fault_name(enum hwclock_kind kind)
{
	if (kind == HWCLOCK_KIND_OVF)
		return "overflow";
	return kind == HWCLOCK_KIND_LOST ? "lost data" : "error";
}

void export_pt_state(struct exporter *exporter,
		     const struct hwclock_event *event)
{
	struct pt_queue *queue = queue_of(exporter, event);
	/* A queue's frequency and faults matter to all of its threads. */
	bool selected =
		export_cpu_selected(exporter, event->cpu) &&
		(event->cpu >= 0 || export_tid_selected(exporter, event->tid));

	if (event->kind == HWCLOCK_KIND_CBR) {
		if (selected && event->value &&
		    event->value != queue->shown_mhz)
			add_value(exporter, queue, TRACK_MHZ, event->ns,
				  event->value);
		queue->shown_mhz = event->value;
		return;
	}

	stop_tracing(exporter, queue, event->ns, event->cycles, event->tid);
	if (event->kind == HWCLOCK_KIND_PGE) {
		queue->tracing = true;
		queue->cpu = event->cpu;
		queue->tid = event->tid;
		queue->since = event->ns;
		queue->cycles_before = event->cycles;
	} else if (event->kind != HWCLOCK_KIND_PGD && selected &&
		   !(event->flags & HWCLOCK_IS_SNAPSHOT_END)) {
		add_instant(exporter, queue, TRACK_FAULTS,
			    fault_name(event->kind), event);
	}
}

void export_pt_end(struct exporter *exporter)
{
	uint32_t count =
		hwclock_timeline_info(exporter->reader->timeline)->nr_queues;

	for (uint32_t i = 0; i < count; i++) {
		struct pt_queue *queue = &exporter->queues[i];

		stop_tracing(exporter, queue, queue->last_ns,
			     queue->last_cycles, -1);
		memset(queue, 0, sizeof(*queue));
	}
}
