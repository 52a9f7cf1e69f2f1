// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "mark-event.h"

void mark_event_init(struct mark_event *event,
		     const struct perf_event_attr *other, int cpu)
{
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

void mark_event_add(const struct mark_event *event,
		    struct hwclock_bytes *records, uint64_t time,
		    const struct mark_origin *origin,
		    const struct mark_sample *mark)
{
	uint64_t type = event->attr.sample_type;
	uint64_t words[16 + MARK_NAME_MAX / 8 + 1], *at = words + 1;
	uint32_t size = sizeof(*mark) + mark->name_size;
	uint32_t raw_size = ROUND_UP(size + sizeof(size), 8) - sizeof(size);
	struct perf_event_header header = { PERF_RECORD_SAMPLE,
					    PERF_RECORD_MISC_USER, 0 };

	*at++ = MARK_EVENT_ID;
	*at++ = 0; /* IP */
	*at++ = (uint64_t)origin->tid << 32 | (uint32_t)origin->pid;
	*at++ = time;
	if (type & PERF_SAMPLE_ADDR)
		*at++ = 0;
	*at++ = event->cpu;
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
	hwclock_bytes_add(records, words, header.size);
}
