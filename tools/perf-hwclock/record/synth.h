/* SPDX-License-Identifier: GPL-2.0 */
/* Records for what was there before the recording began. */
#ifndef HWCLOCK_RECORD_SYNTH_H
#define HWCLOCK_RECORD_SYNTH_H

#include "build-id.h"
#include "options.h"

/* What ends each of the kernel's records. */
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

/* How each sample starts. */
struct sample_start {
	struct perf_event_header header;
	uint64_t id, ip;
	int32_t pid, tid;
	uint64_t time;
};

/* Failures to write stay in @writer, for the caller to find. */
struct synth {
	struct hwclock_writer *writer;
	struct build_ids *build_ids;
	bool data_maps;
};

/* @head starts with a header, whose size is set here. @name may be NULL. */
void synth_record(const struct synth *synth, void *head, size_t size,
		  const char *name, const struct sample_id *id);

/* False when the kernel hides its addresses. */
bool synth_kernel(const struct synth *synth);

/* synth-bpf.c */
void synth_bpf_programs(const struct synth *synth);

/* The names and maps of the tasks that the options follow, or of @all_tasks. */
void synth_tasks(const struct synth *synth,
		 const struct record_options *options, bool all_tasks);

/* The process that has this thread; 0 when it has gone. */
int process_of(int tid);

/* The threads of -p and -t, which must exist. */
int find_threads(const struct record_options *options, struct ids *threads);

#endif /* HWCLOCK_RECORD_SYNTH_H */
