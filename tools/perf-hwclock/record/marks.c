// SPDX-License-Identifier: GPL-2.0
/* Marks, from their programs' memory to samples of an event that the kernel never sees. */
#include <string.h>

#include "session.h"

/* "perf script -F" wants each field in every event. */
static uint64_t sample_type(const struct session *session)
{
	return PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
	       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW |
	       (session->plan->events.list[0].attr.sample_type &
		(PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
		 PERF_SAMPLE_DATA_SRC));
}

int session_describe_marks(struct session *session)
{
	const struct events *events = &session->plan->events;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = sample_type(session),
		.read_format = events->list[events->count - 1].attr.read_format,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.sample_id_all = 1,
	};

	hwclock_clock_apply(session->clock, &attr);
	return hwclock_writer_add_event(session->sink.writer, &attr,
					sizeof(attr), MARK_EVENT_NAME,
					&(uint64_t){ MARK_EVENT_ID }, 1);
}

static void write_sample(struct session *session, int32_t pid, int32_t tid,
			 uint64_t time, const struct mark_sample *mark)
{
	uint64_t type = sample_type(session), words[16 + MARK_NAME_MAX / 8 + 1],
		 *at = words + 1;
	uint32_t size = sizeof(*mark) + mark->name_size,
		 raw_size = ROUND_UP(size + sizeof(size), 8) - sizeof(size);
	struct perf_event_header header = { PERF_RECORD_SAMPLE,
					    PERF_RECORD_MISC_USER, 0 };

	*at++ = MARK_EVENT_ID;
	*at++ = 0; /* IP */
	*at++ = (uint64_t)tid << 32 | (uint32_t)pid;
	*at++ = time;
	if (type & PERF_SAMPLE_ADDR)
		*at++ = 0;
	/* The CPU is not known, but "perf report -C" crashes on -1. */
	*at++ = session->options->some_cpus ?
			cpus_next(&session->options->cpus, -1) :
			0;
	if (type & PERF_SAMPLE_PERIOD)
		*at++ = 1;
	if (type & PERF_SAMPLE_CALLCHAIN)
		*at++ = 0;
	at[raw_size / 8] = 0;
	memcpy(mempcpy(at, &raw_size, sizeof(raw_size)), mark, size);
	at += raw_size / 8 + 1;
	if (type & PERF_SAMPLE_DATA_SRC)
		*at++ = 0;
	header.size = (at - words) * sizeof(*at);
	memcpy(words, &header, sizeof(header));
	hwclock_writer_write(session->sink.writer, words, header.size);
	if (!options_in_flight(session->options))
		session_count_sample(
			session, &(struct sample_start){ .id = MARK_EVENT_ID,
							 .time = time });
}

static void take_mark(void *context, struct mark_memory *memory,
		      struct mark_ring *ring, const struct mark_sample *mark)
{
	struct session *session = context;
	const struct pass_times *passes = &session->passes;
	/* perf wants its samples in order, so the mark's own stamp is in the raw data. */
	uint64_t ticks =
		min_u64(max_u64(mark->end, passes->previous), passes->current);

	if (mark->kind == MARK_SAMPLE_LOST)
		session->totals.lost_marks += mark->id;
	else if (mark->end < passes->first && memory->was_there)
		return;
	session->marks_seen = true;
	flight_note_mark(session, mark);
	write_sample(session, memory->pid,
		     mark_sources_tid(&session->marks, memory, ring),
		     hwclock_clock_to_time(session->clock, ticks), mark);
}

bool session_drain_marks(struct session *session)
{
	return mark_sources_read(&session->marks, &session->followed, take_mark,
				 session);
}
