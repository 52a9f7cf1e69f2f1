// SPDX-License-Identifier: GPL-2.0
/* The tracks of Intel PT's queues. */
#include "exporter.h"

/* The traced intervals of one thread that follow each other make one slice. */
struct slicer {
	struct exporter *exporter;
	size_t queue;
	bool open;
	struct hwclock_trace_interval slice;
};

static struct owner *owner_of(struct exporter *exporter, size_t index,
			      const struct hwclock_thread *thread)
{
	int32_t cpu =
		hwclock_recording_queue(exporter->reader->recording, index)->cpu;
	struct tracks *tracks = &exporter->tracks;

	if (cpu >= 0)
		return tracks_owner(tracks, OWNER_CPU, cpu);
	return tracks_thread(tracks, thread) ?:
		       tracks_owner(tracks, OWNER_RECORDING, index);
}

static struct pt_queue *queue_of(struct exporter *exporter,
				 const struct hwclock_event *event)
{
	struct pt_queue *queue = &exporter->queues[event->queue];

	if (!queue->owner)
		queue->owner = owner_of(exporter, event->queue, event->thread);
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
		packet_add_text(&item.event, "detail",
				hwclock_iterator_detail(exporter->events));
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
		export_has_cpu(exporter, event->cpu) &&
		(event->cpu >= 0 || export_has_thread(exporter, event->thread));

	if (event->kind == HWCLOCK_KIND_CBR) {
		if (selected && event->value &&
		    event->value != queue->shown_mhz)
			add_value(exporter, queue, TRACK_MHZ, event->ns,
				  event->value);
		queue->shown_mhz = event->value;
	} else if (selected && !(event->flags & HWCLOCK_IS_SNAPSHOT_END)) {
		add_instant(exporter, queue, TRACK_FAULTS,
			    fault_name(event->kind), event);
	}
}

static void end_slice(struct slicer *slicer)
{
	struct exporter *exporter = slicer->exporter;
	const struct hwclock_recording *recording = exporter->reader->recording;
	const struct hwclock_trace_interval *slice = &slicer->slice;
	uint64_t start = hwclock_recording_to_ns(recording, slice->start);
	uint64_t end = hwclock_recording_to_ns(recording, slice->end);
	bool shown = slicer->open && slice->start && end <= INT64_MAX &&
		     export_has_thread(exporter, slice->thread);
	struct item item;

	slicer->open = false;
	if (!shown)
		return;
	item_slice(&item, "traced", start, end);
	if (slice->thread && slice->thread->tid >= 0)
		packet_add_number(&item.event, "tid", slice->thread->tid);
	/* The count would not be that of a slice which --time has cut. */
	if (slice->cycles && start >= exporter->start && end <= exporter->end)
		packet_add_number(&item.event, "cycles", slice->cycles);
	export_item(exporter, owner_of(exporter, slicer->queue, slice->thread),
		    TRACK_TRACED, &item);
}

static int add_interval(void *context,
			const struct hwclock_trace_interval *interval)
{
	struct slicer *slicer = context;

	if (interval->state != HWCLOCK_TRACE_ON ||
	    interval->thread != slicer->slice.thread)
		end_slice(slicer);
	if (slicer->open) {
		slicer->slice.end = interval->end;
		slicer->slice.cycles += interval->cycles;
	} else {
		slicer->slice = *interval;
		slicer->open = interval->state == HWCLOCK_TRACE_ON;
	}
	return 0;
}

/* A gap that takes no time ends a slice too. */
static int add_gap(void *context, const struct hwclock_gap *gap __maybe_unused)
{
	end_slice(context);
	return 0;
}

int export_pt_traced(struct exporter *exporter)
{
	const struct hwclock_recording *recording = exporter->reader->recording;
	const struct hwclock_selection *wanted = &exporter->reader->selection;
	const struct hwclock_queue *queue;
	int err = 0;

	if (!exporter->reader->info->has_ns)
		return 0;
	for (size_t i = 0;
	     !err && (queue = hwclock_recording_queue(recording, i)); i++) {
		struct slicer slicer = { .exporter = exporter, .queue = i };

		if (export_has_cpu(exporter, queue->cpu) &&
		    (queue->cpu >= 0 ||
		     id_selected(wanted->tids, wanted->nr_tids, queue->tid)))
			err = hwclock_trace_intervals(
				recording, i, add_interval, add_gap, &slicer);
		end_slice(&slicer);
	}
	return err;
}
