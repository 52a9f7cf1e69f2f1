/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pass is one visit to all of the kernel's buffers. Its records are gathered
 * in memory, laid out as in perf.data, and then go to the output or to the
 * flight recorder's backlog.
 */
#ifndef HWCLOCK_RECORD_PASS_H
#define HWCLOCK_RECORD_PASS_H

#include "perfdata/writer.h"

struct pass {
	uint64_t start, end; /* ticks; the kernel's records lie between them */
	struct hwclock_bytes records;
	bool has_sideband; /* some records are of tasks, maps or switches */
};

/* The ID of the event whose samples are marks; the kernel's count from 1. */
#define MARK_EVENT_ID (1ULL << 62)

/* In an EXIT record: it is only for the models of the tasks, since its time is late. */
#define MISC_NOT_STORED (1 << 15)

/* How each sample starts. */
struct sample_start {
	struct perf_event_header header;
	uint64_t id, ip;
	int32_t pid, tid;
	uint64_t time;
};

/* How each of the kernel's other records ends. */
struct sample_id {
	int32_t pid, tid;
	uint64_t time;
	int32_t cpu, reserved;
	uint64_t id;
};

static inline struct sample_id *
sample_id_of(const struct perf_event_header *record)
{
	return (struct sample_id *)((char *)record + record->size) - 1;
}

/* For a record that came from no buffer, and so says nothing about losses. */
static inline struct sample_id unbuffered_id(uint64_t time)
{
	return (struct sample_id){
		.pid = -1, .tid = -1, .time = time, .cpu = -1
	};
}

static inline uint64_t record_time(const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return ((const struct sample_start *)record)->time;
	return sample_id_of(record)->time;
}

static inline uint64_t record_event_id(const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return ((const struct sample_start *)record)->id;
	return sample_id_of(record)->id;
}

/* With the trace that follows an AUXTRACE record. */
static inline size_t record_size(const struct perf_event_header *record)
{
	const struct perfdata_auxtrace *trace = (const void *)record;

	return record->size +
	       (record->type == PERFDATA_RECORD_AUXTRACE ? trace->size : 0);
}

/* The first record for NULL, and NULL after the last. */
static inline const struct perf_event_header *
next_record(const struct hwclock_bytes *records,
	    const struct perf_event_header *record)
{
	size_t at = record ? (const char *)record - records->data +
				     record_size(record) :
			     0;

	return at < records->size ? (const void *)(records->data + at) : NULL;
}

#define for_each_record(record, records)                      \
	for (const struct perf_event_header *(record) = NULL; \
	     ((record) = next_record(records, record));)

/*
 * Append a record like the kernel's. @head starts with a header, whose size is
 * set here. @name may be NULL, and so may @id for what was there before the
 * recording.
 */
void add_record(struct hwclock_bytes *records, void *head, size_t size,
		const char *name, const struct sample_id *id);

/*
 * Append a record that says only that recording stops here or, with @resumes,
 * that it starts again. Documentation/files.md has the format.
 */
void add_edge(struct hwclock_bytes *records, const struct sample_id *id,
	      bool resumes);

#endif /* HWCLOCK_RECORD_PASS_H */
