// SPDX-License-Identifier: GPL-2.0
/* From the AUX areas to the output, and keeping the trace going. */
#include <sys/ioctl.h>

#include "session.h"

static int write_trace(struct session *session, const struct ring *ring,
		       const struct span *span)
{
	struct hwclock_writer *writer = session->sink.writer;
	const uint64_t zeros = 0;
	struct perfdata_auxtrace record = {
		.header = { PERFDATA_RECORD_AUXTRACE, 0, sizeof(record) },
		.size = ROUND_UP(span_size(span), sizeof(zeros)),
		.offset = span->offset,
		.reference = hwclock_read_ticks(),
		.idx = ring - session->rings.list,
		.tid = ring->tid,
		.cpu = ring->cpu,
	};

	if (!record.size)
		return 0;
	if (!options_in_flight(session->options))
		session->totals.aux_bytes += span_size(span);
	hwclock_writer_auxtrace(writer, &record);
	span_write(span, writer);
	return hwclock_writer_write(writer, &zeros,
				    record.size - span_size(span));
}

static void control_trace(const struct session *session,
			  const struct ring *ring, unsigned long request)
{
	const struct event *pt = session->plan->pt;

	for (size_t i = 0; i < pt->nr_counters && !session->stopped; i++) {
		if (&session->rings.list[pt->counters[i].ring] == ring)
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

void session_note_truncation(struct session *session, struct ring *ring,
			     uint64_t offset)
{
	session->totals.aux_truncations += is_new_gap(ring, offset);
	ring->truncated_at = offset;
	ring->stalled = true;
}

/* We have stopped the trace. Say so as the kernel would, unless it has. */
static void mark_gap(struct session *session, struct ring *ring)
{
	const struct counter *counter = session->plan->pt->counters;
	struct perfdata_aux record = {
		.header.type = PERF_RECORD_AUX,
		.aux_offset = ring->aux_position,
		.flags = PERF_AUX_FLAG_TRUNCATED,
	};
	struct sample_id id;

	if (!is_new_gap(ring, ring->aux_position))
		return;
	while (&session->rings.list[counter->ring] != ring)
		counter++;
	id = session_id_now(session, counter);
	synth_record(&session->synth, &record, sizeof(record), NULL, &id);
	session->totals.aux_truncations++;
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
int session_drain_trace(struct session *session, struct ring *ring)
{
	size_t region = session->plan->pt->attr.aux_watermark;
	struct span span;
	bool stalled;
	int err;

	/* The record that tells of a full area may be among those lost. */
	stalled = ring->stalled ||
		  (ring->overflowed && ring_aux_may_be_full(ring, region));
	if (stalled)
		control_trace(session, ring, PERF_EVENT_IOC_DISABLE);
	span = ring_aux_begin(ring);
	err = write_trace(session, ring, &span);
	ring_aux_end(ring);
	/* At the end there is a gap only if the kernel could not say so. */
	if (stalled && !(session->stopped && ring->stalled))
		mark_gap(session, ring);

	/* Twice, since the data may be seen a moment before the event is off. */
	if (stalled || span_size(&span))
		ring->restarts = 2;
	ring->stalled = false;
	if (ring->restarts) {
		ring->restarts--;
		control_trace(session, ring, PERF_EVENT_IOC_ENABLE);
	}
	return err;
}

int session_snapshot(struct session *session)
{
	const struct plan *plan = session->plan;
	int err = 0;

	/* Only a stopped trace has a true head and bytes that hold still. */
	counters_control(plan->pt, PERF_EVENT_IOC_DISABLE);
	for (size_t i = 0; i < session->rings.count && !err; i++) {
		struct ring *ring = &session->rings.list[i];
		struct span span;

		if (!ring->aux)
			continue;
		span = ring_aux_snapshot(ring, plan->snapshot_bytes);
		err = write_trace(session, ring, &span);
	}
	if (!session->stopped)
		counters_control(plan->pt, PERF_EVENT_IOC_ENABLE);
	session->totals.snapshots++;
	return err;
}
