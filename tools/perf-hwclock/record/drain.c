// SPDX-License-Identifier: GPL-2.0
/* From the kernel's buffers to the output. */
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "session.h"

static void note_record(struct session *session, struct ring *ring,
			const struct perf_event_header *header)
{
	const struct mmap2_record *map = (const void *)header;
	const struct perfdata_lost *lost = (const void *)header;
	const struct perfdata_lost_samples *dropped = (const void *)header;
	const struct perfdata_aux *aux = (const void *)header;
	struct totals *totals = &session->totals;

	switch (header->type) {
	case PERF_RECORD_SAMPLE:
		totals->samples++;
		break;
	case PERF_RECORD_MMAP2:
		if (map->prot & PROT_EXEC)
			build_ids_add_file(&session->build_ids, map->name,
					   map->inode);
		break;
	case PERF_RECORD_LOST:
		ring->lost += lost->lost;
		totals->lost_records += lost->lost;
		/* One of them may have told of a full AUX area. */
		ring->stalled = true;
		break;
	case PERF_RECORD_LOST_SAMPLES:
		totals->lost_samples += dropped->lost;
		break;
	case PERF_RECORD_THROTTLE:
		totals->throttles++;
		break;
	case PERF_RECORD_AUX:
		if (aux->flags & PERF_AUX_FLAG_TRUNCATED) {
			totals->aux_truncations++;
			ring->stalled = true;
		}
		totals->aux_gaps += !!(aux->flags & PERF_AUX_FLAG_PARTIAL);
		break;
	default:
		break;
	}
}

/* A pipe has no footer, so build IDs go ahead of the maps that need them. */
static void stream_build_ids(struct session *session)
{
	struct hwclock_bytes *records = &session->build_ids.records;

	if (!session->sink.pipe || records->failed)
		return;
	hwclock_writer_write(session->sink.writer, records->data,
			     records->size);
	records->size = 0;
}

static int drain_records(struct session *session, struct ring *ring)
{
	static uint64_t copy[(UINT16_MAX + 1) / sizeof(uint64_t)];
	const struct perf_event_header *header;
	struct span span = ring_records(ring);
	uint64_t position = ring->tail;
	int err;

	while ((header = ring_next(ring, &position, copy)))
		note_record(session, ring, header);
	stream_build_ids(session);
	err = span_write(&span, session->sink.writer);
	ring_end(ring);
	return err;
}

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
 * When the AUX area is full the driver stops, and the kernel should disable the
 * event for us to enable again. Linux 6.12 does that only at the next context
 * switch, and neither it nor 6.1 does on CPU 0. Until then enabling does nothing, so disable
 * it ourselves. A request to disable can also lie in wait for an event that was
 * not running, and strike with no record, so enable after any data.
 */
static int drain_trace(struct session *session, struct ring *ring)
{
	struct span span;
	int err;

	if (ring->stalled)
		control_trace(session, ring, PERF_EVENT_IOC_DISABLE);
	span = ring_aux_begin(ring);
	err = write_trace(session, ring, &span);
	ring_aux_end(ring);

	/* Twice, since the data may be seen a moment before the event is off. */
	if (ring->stalled || span_size(&span))
		ring->restarts = 2;
	ring->stalled = false;
	if (ring->restarts) {
		ring->restarts--;
		control_trace(session, ring, PERF_EVENT_IOC_ENABLE);
	}
	return err;
}

static int end_round(struct session *session, uint64_t start)
{
	struct hwclock_writer *writer = session->sink.writer;
	struct perf_event_header round = { PERFDATA_RECORD_FINISHED_ROUND, 0,
					   sizeof(round) };

	if (hwclock_writer_position(writer) != start)
		hwclock_writer_write(writer, &round, sizeof(round));
	return hwclock_writer_flush(writer);
}

int session_drain(struct session *session)
{
	uint64_t start = hwclock_writer_position(session->sink.writer);
	struct rings *rings = &session->rings;
	int err;

	/* Then the conversion has been checked beyond every record it covers. */
	for (size_t i = 0; i < rings->count; i++)
		ring_begin(&rings->list[i]);
	err = session_update_time(session);
	for (size_t i = 0; i < rings->count && !err; i++) {
		struct ring *ring = &rings->list[i];

		err = drain_records(session, ring);
		if (!err && ring->aux && !session->options->snapshot)
			err = drain_trace(session, ring);
	}
	return err ? err : end_round(session, start);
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

static void add_lost_record(struct session *session,
			    const struct counter *counter, uint64_t count)
{
	struct perfdata_lost_samples lost = {
		{ PERF_RECORD_LOST_SAMPLES, 0, 0 }, count
	};
	struct sample_id id = {
		.pid = -1,
		.tid = -1,
		.time = hwclock_clock_to_time(session->clock,
					      hwclock_read_ticks()),
		.cpu = counter->cpu,
		.id = counter->id,
	};

	session->totals.lost_records += count;
	synth_record(&session->synth, &lost, sizeof(lost), NULL, &id);
}

/* The kernel writes a LOST record only ahead of a later record that fits. */
int session_count_losses(struct session *session)
{
	const struct events *events = &session->plan->events;

	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->list[i];

		for (size_t j = 0; j < event->nr_counters; j++) {
			const struct counter *counter = &event->counters[j];
			struct ring *ring = &session->rings.list[counter->ring];
			struct {
				uint64_t value, id, lost;
			} counts;

			if (read(counter->fd, &counts, sizeof(counts)) !=
			    sizeof(counts))
				continue;
			if (counts.lost > ring->lost)
				add_lost_record(session, counter,
						counts.lost - ring->lost);
			ring->lost -= counts.lost < ring->lost ? counts.lost :
								 ring->lost;
		}
	}
	return hwclock_writer_flush(session->sink.writer);
}
