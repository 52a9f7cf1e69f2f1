/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing the scheduler's tracepoints to a perf.data, as the kernel would. A tick
 * is a nanosecond. Failures end the program.
 */
#ifndef HWCLOCK_TESTS_SCHED_FILE_H
#define HWCLOCK_TESTS_SCHED_FILE_H

#include "perfdata/writer.h"
#include "timeline/sched-note.h"

/* The last three are what an older recording lacks. */
enum sched_event {
	EVENT_CLOCK,
	EVENT_SWITCH, /* fields: prev_pid, prev_state, next_pid */
	EVENT_WAKING, /* pid */
	EVENT_SOFTIRQ_ENTRY, /* vec */
	EVENT_SOFTIRQ_EXIT,
	EVENT_WAKEUP_NEW, /* pid */
	EVENT_MIGRATE, /* pid, dest_cpu, orig_cpu */
	EVENT_SOFTIRQ_RAISE, /* vec */
	NR_SCHED_EVENTS
};

enum sched_context {
	IN_TASK = 0,
	IN_HARDIRQ = 0x08,
	IN_SOFTIRQ = 0x10
};

#define SCHED_FILE_PID 1
#define SCHED_FILE_PERIOD 10000

struct sched_sample {
	enum sched_event event;
	uint32_t cpu, tid;
	uint64_t time;
	enum sched_context context;
	uint64_t ip; /* the one frame of its user stack, or 0 */
	int32_t fields[3];
};

/* The file has the first @nr_events events. The clock's is @delayed as by perf record --delay. */
struct hwclock_writer *sched_file_begin(int fd, size_t nr_events, bool delayed);
void sched_file_sample(struct hwclock_writer *file,
		       const struct sched_sample *sample);
/* A FORK or an EXIT of @tid, or a LOST record, where and when @at says. */
void sched_file_record(struct hwclock_writer *file, uint32_t type, uint32_t tid,
		       const struct sched_sample *at);
/* What the recorder adds. @tid may be -1. */
void sched_file_note(struct hwclock_writer *file, int32_t tid, uint64_t time,
		     struct sched_note note);
void sched_file_end(struct hwclock_writer *file);

#endif /* HWCLOCK_TESTS_SCHED_FILE_H */
