// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "event-formats.h"
#include "sched-file.h"

#define NOTE_ID (NR_SCHED_EVENTS + 1)

static const struct event_format events[NR_SCHED_EVENTS] = {
	{ "cpu-clock", { NULL } },
	{ "sched_switch", { "prev_pid", "prev_state", "next_pid" } },
	{ "sched_waking", { "pid" } },
	{ "softirq_entry", { "vec" } },
	{ "softirq_exit", { "vec" } },
	{ "sched_wakeup_new", { "pid" } },
	{ "sched_migrate_task", { "pid", "dest_cpu", "orig_cpu" } },
	{ "softirq_raise", { "vec" } },
};

static void put(struct hwclock_writer *file, uint32_t type, const void *body,
		size_t size)
{
	const struct perf_event_header header = { type, PERF_RECORD_MISC_USER,
						  sizeof(header) + size };

	hwclock_writer_write(file, &header, sizeof(header));
	hwclock_writer_write(file, body, size);
}

static void add_note_event(struct hwclock_writer *file)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			       PERF_SAMPLE_RAW,
		.sample_id_all = 1,
	};

	hwclock_writer_add_event(file, &attr, sizeof(attr), NOTE_EVENT_NAME,
				 &(uint64_t){ NOTE_ID }, 1);
}

struct hwclock_writer *sched_file_begin(int fd, size_t nr_events, bool delayed)
{
	const uint64_t conversion[] = { 0, 1, 0, 0, 0, 1 };
	struct hwclock_writer *file;

	if (ftruncate(fd, 0) || lseek(fd, 0, SEEK_SET) ||
	    hwclock_writer_open(fd, "a schedule", false, &file))
		errx(EXIT_FAILURE, "cannot start a recording");
	for (size_t i = 0; i < nr_events; i++) {
		const uint64_t id = i + 1;
		const struct perf_event_attr attr = {
			.type = i ? PERF_TYPE_TRACEPOINT : PERF_TYPE_SOFTWARE,
			.size = sizeof(attr),
			.config = i,
			.disabled = delayed && i == EVENT_CLOCK,
			.sample_period = i ? 1 : SCHED_FILE_PERIOD,
			.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
				       PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				       PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN |
				       PERF_SAMPLE_RAW,
			.sample_id_all = 1,
		};

		hwclock_writer_add_event(file, &attr, sizeof(attr),
					 events[i].name, &id, 1);
	}
	add_note_event(file);
	set_event_formats(file, events, nr_events, sizeof(int32_t));
	hwclock_writer_begin(file);
	put(file, PERFDATA_RECORD_TIME_CONV, conversion, sizeof(conversion));
	return file;
}

static uint64_t task_of(uint32_t tid)
{
	return (uint64_t)tid << 32 | (tid ? SCHED_FILE_PID : 0);
}

void sched_file_sample(struct hwclock_writer *file,
		       const struct sched_sample *sample)
{
	const uint64_t in_kernel = 0xffffffff81000000;
	uint64_t words[11] = {
		sample->event + 1,    sample->event ? in_kernel : sample->ip,
		task_of(sample->tid), sample->time,
		sample->cpu,	      sample->ip ? 2 : 0,
		PERF_CONTEXT_USER,    sample->ip
	};
	size_t count = sample->ip ? 8 : 6;
	uint32_t raw[6] = { 20, sample->event | sample->context << 16 };

	memcpy(&raw[3], sample->fields, sizeof(sample->fields));
	memcpy(&words[count], raw, sizeof(raw));
	put(file, PERF_RECORD_SAMPLE, words,
	    count * sizeof(*words) + sizeof(raw));
}

void sched_file_record(struct hwclock_writer *file, uint32_t type, uint32_t tid,
		       const struct sched_sample *at)
{
	uint64_t words[] = { (uint64_t)SCHED_FILE_PID << 32 | SCHED_FILE_PID,
			     (uint64_t)at->tid << 32 | tid,
			     at->time,
			     task_of(at->tid),
			     at->time,
			     at->cpu,
			     1 };

	if (type != PERF_RECORD_LOST) {
		put(file, type, words, sizeof(words));
		return;
	}
	words[1] = words[2] = 1;
	put(file, type, words + 1, sizeof(words) - sizeof(*words));
}

void sched_file_note(struct hwclock_writer *file, int32_t tid, uint64_t time,
		     struct sched_note note)
{
	struct {
		uint64_t id, task, time, cpu;
		uint32_t size;
		struct sched_note note;
	} sample = { NOTE_ID, task_of(tid), time, 0, sizeof(note), note };

	sample.note.version = NOTE_VERSION;
	put(file, PERF_RECORD_SAMPLE, &sample, sizeof(sample));
}

void sched_file_end(struct hwclock_writer *file)
{
	if (hwclock_writer_finish(file))
		errx(EXIT_FAILURE, "%s", hwclock_error());
	hwclock_writer_close(file);
}
