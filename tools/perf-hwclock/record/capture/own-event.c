// SPDX-License-Identifier: GPL-2.0
#include "own-event.h"

void own_event_init(struct own_event *event, uint64_t id,
		    const struct perf_event_attr *other, int cpu)
{
	event->id = id;
	event->cpu = cpu;
	event->attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(event->attr),
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
			       PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU | PERF_SAMPLE_RAW,
		.read_format = other->read_format,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.sample_id_all = 1,
	};
	/* "perf script -F" wants each field in every event. */
	event->attr.sample_type |=
		other->sample_type &
		(PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
		 PERF_SAMPLE_DATA_SRC);
}

void own_event_for_plan(struct own_event *event, uint64_t id,
			const struct plan *plan,
			const struct record_options *options,
			const struct hwclock_clock *clock)
{
	const struct events *events = &plan->events;

	own_event_init(event, id, &events->list[0].attr,
		       options->some_cpus ? cpus_next(&options->cpus, -1) : 0);
	event->attr.read_format =
		events->list[events->count - 1].attr.read_format;
	hwclock_clock_apply(clock, &event->attr);
}

/* Write the fields between the time and the call chain's entries. Gives their end. */
static uint64_t *put_fields(const struct own_event *event,
			    const struct own_sample *sample, uint64_t *at)
{
	uint64_t type = event->attr.sample_type;

	if (type & PERF_SAMPLE_ADDR)
		*at++ = 0;
	*at++ = event->cpu;
	if (type & PERF_SAMPLE_PERIOD)
		*at++ = 1;
	if (type & PERF_SAMPLE_CALLCHAIN)
		*at++ = sample->chain_length;
	return at;
}

void own_event_add(const struct own_event *event, struct hwclock_bytes *records,
		   const struct own_sample *sample)
{
	struct {
		struct sample_start start;
		uint64_t fields[4];
	} head = { .start = { .header = { PERF_RECORD_SAMPLE,
					  PERF_RECORD_MISC_USER, 0 },
			      .id = event->id,
			      .pid = sample->task.pid,
			      .tid = sample->task.tid,
			      .time = sample->time } };
	size_t head_size =
		(char *)put_fields(event, sample, head.fields) - (char *)&head;
	size_t chain_size = sample->chain_length * sizeof(uint64_t);
	uint32_t raw_room = ROUND_UP(sample->raw_size + sizeof(uint32_t), 8) -
			    sizeof(uint32_t);
	size_t zeros = raw_room - sample->raw_size;

	if (event->attr.sample_type & PERF_SAMPLE_DATA_SRC)
		zeros += sizeof(uint64_t);
	head.start.header.size = head_size + chain_size + sizeof(raw_room) +
				 sample->raw_size + zeros;
	hwclock_bytes_add(records, &head, head_size);
	hwclock_bytes_add(records, sample->chain, chain_size);
	hwclock_bytes_u32(records, raw_room);
	hwclock_bytes_add(records, sample->raw, sample->raw_size);
	hwclock_bytes_add(records, NULL, zeros);
}
