// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "marks.h"

void marks_open(struct marks *marks, const struct plan *plan,
		const struct record_options *options)
{
	const struct events *events = &plan->events;

	marks->attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(marks->attr),
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
			       PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU | PERF_SAMPLE_RAW,
		.read_format = events->list[events->count - 1].attr.read_format,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.sample_id_all = 1,
	};
	/* "perf script -F" wants each field in every event. */
	marks->attr.sample_type |=
		events->list[0].attr.sample_type &
		(PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
		 PERF_SAMPLE_DATA_SRC);
	hwclock_clock_apply(marks->clock, &marks->attr);
	/* The CPU is not known, but "perf report -C" crashes on -1. */
	marks->cpu = options->some_cpus ? cpus_next(&options->cpus, -1) : 0;
	mark_sources_open(&marks->sources);
}

void marks_close(struct marks *marks)
{
	mark_sources_close(&marks->sources);
}

void marks_add(struct marks *marks, struct pass *pass, int32_t pid, int32_t tid,
	       const struct mark_sample *mark)
{
	/* perf wants its samples in order; the mark's own stamp is in the data. */
	uint64_t ticks = min_u64(max_u64(mark->end, pass->start), pass->end);
	uint64_t type = marks->attr.sample_type;
	uint64_t words[16 + MARK_NAME_MAX / 8 + 1], *at = words + 1;
	uint32_t size = sizeof(*mark) + mark->name_size;
	uint32_t raw_size = ROUND_UP(size + sizeof(size), 8) - sizeof(size);
	struct perf_event_header header = { PERF_RECORD_SAMPLE,
					    PERF_RECORD_MISC_USER, 0 };

	*at++ = MARK_EVENT_ID;
	*at++ = 0; /* IP */
	*at++ = (uint64_t)tid << 32 | (uint32_t)pid;
	*at++ = hwclock_clock_to_time(marks->clock, ticks);
	if (type & PERF_SAMPLE_ADDR)
		*at++ = 0;
	*at++ = marks->cpu;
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
	hwclock_bytes_add(&pass->records, words, header.size);

	if (mark->kind == MARK_SAMPLE_LOST)
		marks->lost += mark->id;
	marks->seen = true;
	marks->observe(marks->context, tid, mark);
}

static void take_mark(void *context, struct mark_memory *memory,
		      struct mark_ring *ring, const struct mark_sample *mark)
{
	struct marks *marks = context;

	if (mark->kind != MARK_SAMPLE_LOST && mark->end < marks->first &&
	    memory->was_there)
		return;
	marks_add(marks, marks->pass, memory->pid,
		  mark_sources_tid(&marks->sources, memory, ring), mark);
}

bool marks_drain(struct marks *marks, const struct followed *followed,
		 struct pass *pass)
{
	marks->pass = pass;
	return mark_sources_read(&marks->sources, followed, take_mark, marks);
}
