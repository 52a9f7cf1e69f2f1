// SPDX-License-Identifier: GPL-2.0
/*
 * Turn lines of "WHAT CPU TID TSC" into a recording on standard output. WHAT is
 * in, out, preempt, sample, exit or lost. Thread N is called tN and belongs to
 * process 100. The TSC runs at 2 GHz from time 0.
 * Usage: make-schedule ns|ticks|no-tsc|one-cpu
 * The last is in nanoseconds, and says that one of two CPUs was recorded.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "perfdata/writer.h"

#define PID 100
#define MAX_TID 1000

struct stamp {
	uint32_t pid, tid;
	uint64_t time;
	uint64_t cpu;
};

static struct hwclock_writer *writer;

static void put(uint32_t type, uint16_t misc, const void *body, size_t size,
		const struct stamp *stamp)
{
	struct perf_event_header header = {
		type, misc, sizeof(header) + size + (stamp ? sizeof(*stamp) : 0)
	};

	hwclock_writer_write(writer, &header, sizeof(header));
	if (size)
		hwclock_writer_write(writer, body, size);
	if (stamp)
		hwclock_writer_write(writer, stamp, sizeof(*stamp));
}

static void put_conversion(uint64_t shift)
{
	const uint64_t words[] = { shift, 1, 0, 0, 0, 1 };

	put(PERFDATA_RECORD_TIME_CONV, 0, words, sizeof(words), NULL);
}

static void put_name_once(const struct stamp *stamp)
{
	static bool named[MAX_TID];
	struct {
		uint32_t pid, tid;
		char name[16];
	} comm = { PID, stamp->tid, "" };

	if (stamp->tid >= MAX_TID || named[stamp->tid])
		return;
	named[stamp->tid] = true;
	snprintf(comm.name, sizeof(comm.name), "t%u", stamp->tid);
	put(PERF_RECORD_COMM, 0, &comm, sizeof(comm), stamp);
}

static void put_event(const char *what, const struct stamp *stamp)
{
	const uint32_t task[6] = { PID, PID, stamp->tid, PID };
	const uint64_t ip = 0x401000, lost[] = { 1, 7 };
	uint16_t misc = 0;

	put_name_once(stamp);
	if (!strcmp(what, "sample")) {
		put(PERF_RECORD_SAMPLE, 0, &ip, sizeof(ip), stamp);
	} else if (!strcmp(what, "exit")) {
		put(PERF_RECORD_EXIT, 0, task, sizeof(task), stamp);
	} else if (!strcmp(what, "lost")) {
		put(PERF_RECORD_LOST, 0, lost, sizeof(lost), stamp);
	} else {
		if (strcmp(what, "in") != 0)
			misc |= PERF_RECORD_MISC_SWITCH_OUT;
		if (!strcmp(what, "preempt"))
			misc |= PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
		put(PERF_RECORD_SWITCH, misc, NULL, 0, stamp);
	}
}

int main(int argc, char **argv)
{
	bool ticks = argc > 1 && !strcmp(argv[1], "ticks");
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
		.sample_id_all = 1,
		.context_switch = 1,
		.use_clockid = ticks,
		.clockid = ticks ? 0x10000000 : 0,
	};
	struct stamp stamp = { .pid = PID };
	const uint64_t id = 1;
	char what[16];
	int err;

	if (argc != 2 || hwclock_writer_open(STDOUT_FILENO, "-", true, &writer))
		return 2;
	hwclock_writer_add_event(writer, &attr, sizeof(attr), "cpu-clock", &id,
				 1);
	if (!strcmp(argv[1], "one-cpu"))
		hwclock_writer_set_feature(writer, PERFDATA_FEAT_NRCPUS,
					   (uint32_t[]){ 2, 2 }, 8);
	hwclock_writer_begin(writer);
	if (strcmp(argv[1], "no-tsc") != 0)
		put_conversion(1);
	if (ticks)
		put_conversion(0);
	while (scanf("%15s %" SCNu64 " %" SCNu32 " %" SCNu64, what, &stamp.cpu,
		     &stamp.tid, &stamp.time) == 4) {
		stamp.time >>= !ticks;
		put_event(what, &stamp);
	}
	err = hwclock_writer_finish(writer);
	hwclock_writer_close(writer);
	return err || !feof(stdin);
}
