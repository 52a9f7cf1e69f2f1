// SPDX-License-Identifier: GPL-2.0
/* From the kernel's buffers of records to the output. */
#include <sys/mman.h>
#include <unistd.h>

#include "session.h"

/* With its sample ID, and the LOST record that may have to go before it. */
#define AUX_RECORD_MAX 128

void session_count_sample(struct session *session,
			  const struct sample_start *sample)
{
	struct totals *totals = &session->totals;

	++*(sample->id == MARK_EVENT_ID ? &totals->marks : &totals->samples);
	totals->sample_times[0] =
		min_u64(totals->sample_times[0] ?: UINT64_MAX, sample->time);
	totals->sample_times[1] =
		max_u64(totals->sample_times[1], sample->time);
}

/* Whether it is to be left out. */
static bool is_surplus(struct session *session, const struct ring *ring,
		       const struct perf_event_header *header)
{
	return twins_repeats(&session->twins, ring - session->rings.list,
			     header) ||
	       (header->type == PERF_RECORD_MMAP2 &&
		mark_sources_note_map(&session->marks, (const void *)header));
}

static void note_record(struct session *session, struct ring *ring,
			const struct perf_event_header *header)
{
	const struct perfdata_mmap2 *map = (const void *)header;
	const struct perfdata_lost *lost = (const void *)header;
	const struct perfdata_lost_samples *dropped = (const void *)header;
	const struct perfdata_aux *aux = (const void *)header;
	struct totals *totals = &session->totals;

	switch (header->type) {
	case PERF_RECORD_SAMPLE:
		if (options_in_flight(session->options))
			flight_note_sample(session, (const void *)header);
		else
			session_count_sample(session, (const void *)header);
		break;
	case PERF_RECORD_FORK:
		followed_note_fork(&session->followed, (const void *)header);
		break;
	case PERF_RECORD_MMAP2:
		if (map->prot & PROT_EXEC)
			build_ids_add_map(&session->build_ids, map, map->name);
		break;
	case PERF_RECORD_LOST:
		ring->lost += lost->lost;
		totals->lost_records += lost->lost;
		ring->overflowed = true;
		break;
	case PERF_RECORD_LOST_SAMPLES:
		totals->lost_samples += dropped->lost;
		break;
	case PERF_RECORD_THROTTLE:
		totals->throttles++;
		break;
	case PERF_RECORD_AUX:
		if (aux->flags & PERF_AUX_FLAG_TRUNCATED)
			session_note_truncation(
				session, ring, aux->aux_offset + aux->aux_size);
		totals->aux_gaps += !!(aux->flags & PERF_AUX_FLAG_PARTIAL);
		break;
	default:
		break;
	}
}

/* A pipe has no footer, so build IDs go ahead of the maps that need them. */
void session_stream_build_ids(struct session *session)
{
	struct hwclock_bytes *records = &session->build_ids.records;

	if (!session->sink.pipe || records->failed)
		return;
	hwclock_writer_write(session->sink.writer, records->data,
			     records->size);
	records->size = 0;
}

static int write_records(struct session *session, const struct ring *ring,
			 uint64_t from, uint64_t to)
{
	struct span span = ring_records(ring, from, to);

	if (!options_in_flight(session->options))
		session_stream_build_ids(session);
	return span_write(&span, session->sink.writer);
}

static int drain_records(struct session *session, struct ring *ring)
{
	static uint64_t copy[(UINT16_MAX + 1) / sizeof(uint64_t)];
	const struct perf_event_header *header;
	uint64_t position = ring->tail, written = position;
	int err;

	/* The LOST record that says so comes only ahead of a later record. */
	ring->overflowed = ring->size - (ring->head - ring->tail) <
			   AUX_RECORD_MAX;
	for (uint64_t start = position;
	     (header = ring_next(ring, &position, copy)); start = position) {
		if (!is_surplus(session, ring, header)) {
			note_record(session, ring, header);
			continue;
		}
		write_records(session, ring, written, start);
		written = position;
	}
	err = write_records(session, ring, written, ring->head);
	ring_end(ring);
	return err;
}

int session_end_round(struct session *session, uint64_t start)
{
	struct hwclock_writer *writer = session->sink.writer;
	struct perf_event_header round = { PERFDATA_RECORD_FINISHED_ROUND, 0,
					   sizeof(round) };

	if (hwclock_writer_position(writer) != start)
		hwclock_writer_write(writer, &round, sizeof(round));
	return hwclock_writer_flush(writer);
}

/* @again is set if there are marks that only another pass can read. */
static int drain_once(struct session *session, bool *again)
{
	uint64_t start = hwclock_writer_position(session->sink.writer);
	struct rings *rings = &session->rings;
	int err;

	/* In this order, a mark's thread is known and the conversion has been checked beyond every record. */
	mark_sources_begin(&session->marks);
	session->passes.previous = session->passes.current;
	session->passes.current = hwclock_read_ticks();
	for (size_t i = 0; i < rings->count; i++)
		ring_begin(&rings->list[i]);
	err = session_update_time(session);
	flight_begin_pass(session);
	for (size_t i = 0; i < rings->count && !err; i++) {
		struct ring *ring = &rings->list[i];

		err = drain_records(session, ring);
		if (!err && ring->aux && !session->options->snapshot)
			err = session_drain_trace(session, ring);
	}
	followed_end_pass(&session->followed);
	*again = session_drain_marks(session);
	return flight_end_pass(session) ?:
		       err		?:
					  session_end_round(session, start);
}

int session_drain(struct session *session)
{
	const struct event *pt = session->plan->pt;
	bool again;
	int err = drain_once(session, &again);

	/* The kernel shows the last of a trace only when that stops. */
	if (session->flight.triggered && pt && !session->stopped) {
		counters_control(pt, PERF_EVENT_IOC_DISABLE);
		counters_control(pt, PERF_EVENT_IOC_ENABLE);
		again = true;
	}
	if (!err && again)
		err = drain_once(session, &again);
	return err || !session->flight.triggered ? err : flight_save(session);
}

struct sample_id session_id_now(const struct session *session,
				const struct counter *counter)
{
	/* A thread's own buffer is known by the thread, and a CPU's by the CPU. */
	int tid = counter->cpu < 0 ? counter->tid : -1;

	return (struct sample_id){
		.pid = tid < 0 ? -1 : process_of(tid),
		.tid = tid,
		.time = hwclock_clock_to_time(session->clock,
					      hwclock_read_ticks()),
		.cpu = counter->cpu,
		.id = counter->id,
	};
}

static void add_lost_record(struct session *session,
			    const struct counter *counter, uint64_t count)
{
	struct perfdata_lost_samples lost = {
		{ PERF_RECORD_LOST_SAMPLES, 0, 0 }, count
	};
	struct sample_id id = session_id_now(session, counter);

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
