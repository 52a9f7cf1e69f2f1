// SPDX-License-Identifier: GPL-2.0
/*
 * Write a small recording of something that is easily misread. A tick is a
 * nanosecond. Usage: make-history KIND [NUMBER]
 */
#include <time.h>

#include "../support/pipe-records.h"

#define TASK(pid, tid) ((uint64_t)(uint32_t)(tid) << 32 | (pid))

static void begin(struct perf_event_attr attr)
{
	event(attr, 1);
	time_conv(0, 1, 0, 0);
}

static void comm(uint16_t misc, uint64_t task, const char *name, uint64_t time)
{
	struct perf_event_header head = { PERF_RECORD_COMM, misc, 48 };
	char text[16] = "";

	snprintf(text, sizeof(text), "%s", name);
	put(&head, sizeof(head));
	put(&task, sizeof(task));
	put(text, sizeof(text));
	put(WORDS(task, time));
}

static void tid_reused(uint64_t unused __maybe_unused)
{
	begin(cpu_clock(0));
	comm(0, THREAD, "first", SECOND);
	for (int i = 1; i <= 5; i++)
		sample(SECOND + i);
	RECORD(PERF_RECORD_EXIT, TASK(41, 1), TASK(42, 1), 2 * SECOND, THREAD,
	       2 * SECOND);
	RECORD(PERF_RECORD_FORK, TASK(41, 1), TASK(42, 1), 3 * SECOND,
	       TASK(1, 1), 3 * SECOND);
	comm(0, THREAD, "second", 4 * SECOND);
	sample(5 * SECOND);
}

static void exiting_thread(uint64_t unused __maybe_unused)
{
	begin(cpu_clock(0));
	RECORD(PERF_RECORD_SAMPLE, 0x1234, TASK(5, -1), SECOND);
}

/* As after "perf inject --guest-data", on a host with perf's default clock. */
static void with_guest(uint64_t unused __maybe_unused)
{
	struct perf_event_attr host = cpu_clock(0);
	struct perf_event_attr guest = cpu_clock(CLOCK_MONOTONIC_RAW);

	host.sample_id_all = guest.sample_id_all = 0;
	host.sample_type |= PERF_SAMPLE_IDENTIFIER;
	guest.sample_type |= PERF_SAMPLE_IDENTIFIER;
	begin(host);
	event(guest, 2);
	RECORD(PERFDATA_RECORD_ID_INDEX, 1, 2, 0, 0, -1, /* in QEMU: */ 77, 0);
	comm(0, THREAD, "host-task", 0);
	comm(PERF_RECORD_MISC_GUEST_USER, THREAD, "guest-task", 0);
	RECORD(PERF_RECORD_SAMPLE, 1, 0x1234, THREAD, SECOND);
}

/* At 902 s the TSC starts again from @from seconds. */
static void tsc_restart(uint64_t from)
{
	begin(cpu_clock(0));
	sample(900 * SECOND);
	sample(901 * SECOND);
	time_conv(0, 1, (902 - from) * SECOND, from * SECOND);
	sample(903 * SECOND);
}

static void stale_map(uint64_t unused __maybe_unused)
{
	begin(cpu_clock(0));
	RECORD(PERF_RECORD_MMAP, THREAD, 0x1000, 0x1000, 0, 'j', THREAD,
	       SECOND);
	sample(600000 * SECOND);
	sample(600000 * SECOND + SECOND / 10);
}

static void simpleperf(uint64_t unused __maybe_unused)
{
	static const char meta[48] = "a\0b\0event_type_info\0its,name:u,1,0";
	const uint32_t size = 100;
	const char zeros[100] = "";

	begin(cpu_clock(0));
	header(PERFDATA_RECORD_FEATURE, 8 + sizeof(meta));
	put(WORDS(PERFDATA_FEAT_SIMPLEPERF_META));
	put(meta, sizeof(meta));
	header(PERFDATA_RECORD_TRACING_DATA, sizeof(size) + size);
	put(&size, sizeof(size));
	put(zeros, size);
	for (int i = 0; i < 50; i++)
		sample(SECOND + i);
}

/* "{cpu-clock,page-faults}:S". There is no fault before the second sample. */
static void leader_sampling(uint64_t unused __maybe_unused)
{
	const uint64_t faults[] = { 3, 3, 10 };
	struct perf_event_attr attr = cpu_clock(0);

	attr.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_READ;
	attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	begin(attr);
	attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	event(attr, 2);
	for (uint64_t i = 0; i < ARRAY_SIZE(faults); i++)
		RECORD(PERF_RECORD_SAMPLE, 1, 0x1234, THREAD, SECOND + i, 2,
		       i + 1, 1, faults[i], 2);
}

/* @count processes with long names and one sample; the last has two. */
static void many_threads(uint64_t count)
{
	begin(cpu_clock(0));
	for (uint64_t id = 1; id <= count; id++) {
		comm(0, TASK(id, id), "a-very-long-one", SECOND);
		RECORD(PERF_RECORD_SAMPLE, 0x1234, TASK(id, id), SECOND + id);
	}
	RECORD(PERF_RECORD_SAMPLE, 0x1234, TASK(count, count), 2 * SECOND);
}

static const struct recording_kind kinds[] = {
	{ "tid-reused", tid_reused },
	{ "exiting-thread", exiting_thread },
	{ "with-guest", with_guest },
	{ "tsc-restart", tsc_restart },
	{ "stale-map", stale_map },
	{ "simpleperf", simpleperf },
	{ "leader-sampling", leader_sampling },
	{ "many-threads", many_threads },
};

int main(int argc, char **argv)
{
	return make_kind(kinds, ARRAY_SIZE(kinds), argc, argv);
}
