// SPDX-License-Identifier: GPL-2.0
#include <sys/ioctl.h>

#include "trace.h"

static size_t index_of(const struct capture *capture, const struct ring *ring)
{
	return ring - capture->counters.rings.list;
}

static void add_trace(const struct capture *capture, const struct ring *ring,
		      const struct span *span, struct pass *pass)
{
	struct perfdata_auxtrace record = {
		.header = { PERFDATA_RECORD_AUXTRACE, 0, sizeof(record) },
		.size = ROUND_UP(span_size(span), sizeof(uint64_t)),
		.offset = span->offset,
		.reference = hwclock_read_ticks(),
		.idx = index_of(capture, ring),
		.tid = ring->tid,
		.cpu = ring->cpu,
	};

	if (!record.size)
		return;
	/* For the output's count of bytes, which clears it again. */
	record.reserved = record.size - span_size(span);
	hwclock_bytes_add(&pass->records, &record, sizeof(record));
	span_append(span, &pass->records);
	hwclock_bytes_add(&pass->records, NULL, record.reserved);
}

static void control_trace(const struct capture *capture,
			  const struct ring *ring, unsigned long request)
{
	const struct event *pt = capture->plan->pt;

	for (size_t i = 0; i < pt->nr_counters && !capture->stopped; i++) {
		if (pt->counters[i].ring == index_of(capture, ring))
			ioctl(pt->counters[i].fd, request, 0);
	}
}

/*
 * The kernel repeats itself for as long as there is no room, and may also tell
 * of a place that mark_gap() has. Readers see one gap there, so count one.
 */
static bool is_new_gap(const struct ring *ring, uint64_t offset)
{
	return offset != ring->truncated_at && offset != ring->restarted_at;
}

void trace_note_truncation(struct capture *capture, struct ring *ring,
			   uint64_t offset)
{
	capture->losses.aux_truncations += is_new_gap(ring, offset);
	ring->truncated_at = offset;
	ring->stalled = true;
}

/* We have stopped the trace. Say so as the kernel would, unless it has. */
static void mark_gap(struct capture *capture, struct ring *ring,
		     struct pass *pass)
{
	const struct counter *counter =
		counter_in_ring(capture->plan->pt, index_of(capture, ring));
	struct perfdata_aux record = {
		.header.type = PERF_RECORD_AUX,
		.aux_offset = ring->aux_position,
		.flags = PERF_AUX_FLAG_TRUNCATED,
	};
	struct sample_id id;

	if (!is_new_gap(ring, ring->aux_position))
		return;
	id = capture_id_now(capture, counter);
	add_record(&pass->records, &record, sizeof(record), NULL, &id);
	capture->losses.aux_truncations++;
	ring->restarted_at = ring->aux_position;
}

/*
 * When the AUX area is full the driver stops, and the kernel should disable the
 * event for us to enable again. Linux 6.12 does that only at the next context
 * switch, and neither it nor 6.1 does on CPU 0. Until then enabling does
 * nothing, so disable it ourselves. A request to disable can also lie in wait
 * for an event that was not running, and strike with no record, so enable after
 * any data.
 */
void trace_drain(struct capture *capture, struct ring *ring, struct pass *pass)
{
	size_t region = capture->plan->pt->attr.aux_watermark;
	struct span span;
	bool stalled;

	/* The record that tells of a full area may be among those lost. */
	stalled = ring->stalled || (ring_may_have_overflowed(ring) &&
				    ring_aux_may_be_full(ring, region));
	if (stalled)
		control_trace(capture, ring, PERF_EVENT_IOC_DISABLE);
	span = ring_aux_begin(ring);
	add_trace(capture, ring, &span, pass);
	ring_aux_end(ring);
	/* At the end there is a gap only if the kernel could not say so. */
	if (stalled && !(capture->stopped && ring->stalled))
		mark_gap(capture, ring, pass);

	/* Twice, since the data may be seen a moment before the event is off. */
	if (stalled || span_size(&span))
		ring->restarts = 2;
	ring->stalled = false;
	if (ring->restarts) {
		ring->restarts--;
		control_trace(capture, ring, PERF_EVENT_IOC_ENABLE);
	}
}

void trace_snapshot(struct capture *capture, struct pass *pass)
{
	const struct plan *plan = capture->plan;

	/* Only a stopped trace has a true head and bytes that hold still. */
	counters_control(plan->pt, PERF_EVENT_IOC_DISABLE);
	for (size_t i = 0; i < capture->counters.rings.count; i++) {
		struct ring *ring = &capture->counters.rings.list[i];
		struct span span;

		if (!ring->aux)
			continue;
		span = ring_aux_snapshot(ring, plan->snapshot_bytes);
		add_trace(capture, ring, &span, pass);
	}
	if (!capture->stopped)
		counters_control(plan->pt, PERF_EVENT_IOC_ENABLE);
	capture->snapshots++;
}

/* It shows the last of a trace only when that stops. */
void trace_flush(struct capture *capture)
{
	counters_control(capture->plan->pt, PERF_EVENT_IOC_DISABLE);
	counters_control(capture->plan->pt, PERF_EVENT_IOC_ENABLE);
}
