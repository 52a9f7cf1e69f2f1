// SPDX-License-Identifier: GPL-2.0
/*
 * Generate host.data and guest.data, as "record --kvm" and "record" would write them,
 * and the guest's spans in marks.csv. A tick of the host is a nanosecond.
 *
 * The guest's thread 7 runs on its CPU 1, and serves one request in each round. In it,
 * the host takes 1 ms for a page fault, 2 ms for a device whose work is done by the
 * monitor's thread 103, 3 ms for the task 300, and 1 us for each of some CPUIDs. Only CPU 0
 * makes handshakes. Another guest does the same on other CPUs, with no delays.
 * For each round, this prints the guest's true TSC at the page fault.
 *
 * Usage: make-host [OPTION...]
 *   -a        AMD's numbers, and not Intel's
 *   -r RATIO  of the guest's TSC to the host's [1]
 *   -d        without what debugfs says
 *   -p        pause the guest for a second after round 20, and take that out of its TSC
 *   -l        the host loses the records of that pause
 *   -c        from round 20 on, the other guest is a clone of ours
 *   -f MS     what the page fault takes [1]
 *   -n N      rounds [40]
 *   -e N      CPUIDs in each [100]
 *   -h N      the host records from that round on, for as many rounds as the guest does [0]
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../support/event-formats.h"
#include "perfdata/kvm-format.h"

#define US 1000
#define MS 1000000
#define TURNING_ROUND 20
#define OUR_ID 0x1122334455667788
#define APIC_ID 4 /* of CPU 1 */
#define TRANSITION 400
#define CONVERSION_SHIFT 24

enum event {
	TSC,
	SWITCH,
	WAKING,
	ENTRY,
	EXIT,
	TO_MONITOR,
	CPUID,
	OFFSET,
	NR_EVENTS
};

static const struct event_format events[NR_EVENTS] = {
	{ VCPU_TSC_EVENT_NAME, { NULL } },
	{ "sched_switch", { "prev_pid", "prev_state", "next_pid" } },
	{ "sched_waking", { "pid" } },
	{ "kvm_entry", { "vcpu_id" } },
	{ "kvm_exit", { "exit_reason", "isa", "guest_rip", "info1" } },
	{ "kvm_userspace_exit", { "reason", "errno" } },
	{ "kvm_cpuid", { "function", "index" } },
	{ "kvm_write_tsc_offset",
	  { "vcpu_id", "previous_tsc_offset", "next_tsc_offset" } },
};

enum reason {
	INTERRUPT,
	ASKS_CPUID,
	PORT,
	PAGE_FAULT
};

static const uint64_t reasons[2][4] = { { 1, 10, 30, 48 },
					{ 0x60, 0x72, 0x7b, 0x400 } };

/* A process has the threads whose IDs start with its own. */
struct place {
	int32_t cpu, tid;
	uint32_t vcpu_id;
};

static const struct place our_first = { 0, 102, 0 }, ours = { 1, 101, APIC_ID },
			  other_first = { 2, 202, 0 },
			  other = { 3, 201, APIC_ID }, helper = { 4, 103, 0 };

static struct {
	bool amd, no_debugfs, pauses, loses, clones;
	double ratio;
	uint64_t rounds, cpuids, host_start, fault_ms;
} options = { .ratio = 1, .rounds = 40, .cpuids = 100, .fault_ms = 1 };

static struct hwclock_writer *host, *guest;
static struct vcpu_tsc kvm;
static uint64_t now = 5000ULL * MS;
static bool host_records;

static uint64_t guest_tsc(uint64_t tsc)
{
	return kvm.offset + (uint64_t)((unsigned __int128)tsc * kvm.ratio >>
				       kvm.fraction_bits);
}

static uint64_t guest_time(void)
{
	uint64_t mult = (1 << CONVERSION_SHIFT) / options.ratio;

	return (unsigned __int128)guest_tsc(now) * mult >> CONVERSION_SHIFT;
}

static void put(struct hwclock_writer *file, uint32_t type, const void *body,
		size_t size)
{
	const struct perf_event_header header = { type, 0,
						  sizeof(header) + size };

	if (file == host && !host_records)
		return;
	hwclock_writer_write(file, &header, sizeof(header));
	hwclock_writer_write(file, body, size);
}

static uint64_t task_of(int32_t tid)
{
	return (uint64_t)tid << 32 | tid / 100 * 100;
}

/* @fields has FORMAT_MAX_FIELDS numbers. */
static void sample(struct hwclock_writer *file, struct place at,
		   enum event event, const uint64_t *fields)
{
	struct {
		uint64_t id, task, time, cpu;
		uint32_t size;
		char raw[44];
	} body = {
		event + 1, task_of(at.tid),  file == host ? now : guest_time(),
		at.cpu,	   sizeof(body.raw), { 0 }
	};

	if (event == TSC)
		memcpy(body.raw, &kvm, sizeof(kvm));
	else
		memcpy(body.raw + 8, fields,
		       FORMAT_MAX_FIELDS * sizeof(*fields));
	put(file, PERF_RECORD_SAMPLE, &body, sizeof(body));
}

#define FIELDS(...) ((uint64_t[FORMAT_MAX_FIELDS]){ __VA_ARGS__ })

static void switch_to(struct hwclock_writer *file, int32_t cpu, int32_t from,
		      bool blocks, int32_t to)
{
	sample(file, (struct place){ cpu, from, 0 }, SWITCH,
	       FIELDS(from, blocks, to));
}

static void leave(struct place at, enum reason reason)
{
	sample(host, at, EXIT,
	       FIELDS(reasons[options.amd][reason], 1 + options.amd));
}

static void enter(struct place at, uint64_t after)
{
	now += after;
	sample(host, at, ENTRY, FIELDS(at.vcpu_id));
}

/* The host's stamp lies at a different point of each bracket. */
static void shake_hands(struct place at, uint64_t id)
{
	uint64_t tsc = 0;

	for (int step = 0; step < HANDSHAKE_STEPS; step++) {
		uint64_t before = 50 + now / MS * 97 % 900, value = tsc >> 32;

		now += TRANSITION / 2;
		if (step <= HANDSHAKE_ID_HIGH)
			value = step ? id >> 32 : id;
		else if (step < HANDSHAKE_TSC_HIGH)
			value = tsc = guest_tsc(now);
		now += TRANSITION / 2;
		leave(at, ASKS_CPUID);
		now += before;
		sample(host, at, CPUID,
		       FIELDS(handshake_leaf(step, 0), (uint32_t)value));
		if (!step && !options.no_debugfs)
			sample(host, at, TSC, NULL);
		enter(at, US - before);
	}
}

static void emulate_device(void)
{
	leave(ours, PORT);
	sample(host, ours, TO_MONITOR, FIELDS(2, 0));
	now += 10;
	switch_to(host, helper.cpu, 0, false, helper.tid);
	switch_to(host, ours.cpu, ours.tid, true, 0);
	now += 2 * MS;
	sample(host, helper, WAKING, FIELDS(ours.tid));
	now += 10;
	switch_to(host, ours.cpu, 0, false, ours.tid);
	switch_to(host, helper.cpu, helper.tid, true, 0);
	enter(ours, 10);
}

static void serve_request(FILE *marks, bool guest_records)
{
	uint64_t start = guest_tsc(now);

	now += MS;
	if (host_records && guest_records)
		printf("%" PRIu64 "\n", guest_tsc(now));
	leave(ours, PAGE_FAULT);
	enter(ours, options.fault_ms * MS);
	now += MS;
	emulate_device();
	now += MS;
	leave(ours, INTERRUPT);
	now += 10;
	switch_to(host, ours.cpu, ours.tid, false, 300);
	now += 3 * MS;
	switch_to(host, ours.cpu, 300, true, ours.tid);
	enter(ours, 10);
	for (uint64_t i = 0; i < options.cpuids; i++) {
		now += 4 * US;
		leave(ours, ASKS_CPUID);
		enter(ours, US);
	}
	now += MS;
	if (guest_records)
		fprintf(marks, "%" PRIu64 ",request,%" PRIu64 ",7\n", start,
			guest_tsc(now));
}

static void pause_guest(void)
{
	uint64_t old = kvm.offset, stopped = guest_tsc(now + MS);

	leave(our_first, INTERRUPT);
	leave(ours, INTERRUPT);
	now += 1000 * MS;
	kvm.offset -= guest_tsc(now) - stopped;
	if (options.loses) {
		const uint64_t lost[] = { 1,	   1, task_of(our_first.tid),
					  now + 1, 0, 1 };

		put(host, PERF_RECORD_LOST, lost, sizeof(lost));
	} else {
		sample(host, our_first, OFFSET, FIELDS(0, old, kvm.offset));
		sample(host, ours, OFFSET, FIELDS(APIC_ID, old, kvm.offset));
	}
	enter(our_first, 10);
	enter(ours, 10);
}

static void start_host(void)
{
	const struct place vcpus[] = { our_first, ours, other_first, other };

	host_records = true;
	for (size_t i = 0; i < ARRAY_SIZE(vcpus); i++) {
		switch_to(host, vcpus[i].cpu, 0, false, vcpus[i].tid);
		leave(vcpus[i], INTERRUPT);
		enter(vcpus[i], 10);
	}
}

static void play_round(FILE *marks, uint64_t round)
{
	bool guest_records = round < options.rounds;
	bool is_clone = options.clones && round >= TURNING_ROUND;

	if (round == options.host_start)
		start_host();
	if (guest_records) {
		shake_hands(our_first, OUR_ID);
		switch_to(guest, 1, 0, false, 7);
	}
	shake_hands(other_first, is_clone ? OUR_ID : ~OUR_ID);
	serve_request(marks, guest_records);
	now += US;
	if (guest_records) {
		switch_to(guest, 1, 7, true, 0);
		shake_hands(our_first, OUR_ID);
	}
	if (options.pauses && round == TURNING_ROUND)
		pause_guest();
	put(host, PERFDATA_RECORD_FINISHED_ROUND, "", 0);
}

/* Both machines' wall clocks read the same at the start. */
static struct hwclock_writer *begin(const char *path, double ratio,
				    uint64_t time,
				    const struct guest_identity *identity)
{
	const uint64_t conversion[] = {
		CONVERSION_SHIFT, (1 << CONVERSION_SHIFT) / ratio, 0, 0, 0, 1
	};
	const struct perfdata_clock_data wall = { 1, CLOCK_PERF_HW_CLOCK_NS,
						  1ULL << 60, time };
	struct hwclock_bytes feature = {};
	struct hwclock_writer *file;

	if (hwclock_writer_open(creat(path, 0644), path, false, &file))
		errx(EXIT_FAILURE, "%s", hwclock_error());
	for (size_t i = 0; i < (identity ? ENTRY : NR_EVENTS); i++) {
		const struct perf_event_attr attr = {
			.type = i ? PERF_TYPE_TRACEPOINT : PERF_TYPE_SOFTWARE,
			.size = sizeof(attr),
			.config = i ? i : PERF_COUNT_SW_BPF_OUTPUT,
			.sample_period = 1,
			.sample_type = PERF_SAMPLE_IDENTIFIER |
				       PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				       PERF_SAMPLE_CPU | PERF_SAMPLE_RAW,
			.sample_id_all = 1,
			.use_clockid = 1,
			.clockid = CLOCK_PERF_HW_CLOCK_NS,
		};

		hwclock_writer_add_event(file, &attr, sizeof(attr),
					 events[i].name, &(uint64_t){ i + 1 },
					 1);
	}
	set_event_formats(file, events, NR_EVENTS, sizeof(uint64_t));
	hwclock_writer_set_feature(file, PERFDATA_FEAT_CLOCK_DATA, &wall,
				   sizeof(wall));
	if (identity) {
		hwclock_guest_identity_write(identity, &feature);
		hwclock_writer_set_feature(file, PERFDATA_FEAT_PMU_CAPS,
					   feature.data, feature.size);
		free(feature.data);
	}
	hwclock_writer_begin(file);
	put(file, PERFDATA_RECORD_TIME_CONV, conversion, sizeof(conversion));
	return file;
}

static void parse_options(int argc, char **argv)
{
	for (int option;
	     (option = getopt(argc, argv, "ar:dplcf:n:e:h:")) >= 0;) {
		options.amd |= option == 'a';
		options.no_debugfs |= option == 'd';
		options.pauses |= option == 'p';
		options.loses |= option == 'l';
		options.clones |= option == 'c';
		if (option == 'r')
			options.ratio = strtod(optarg, NULL);
		else if (option == 'f')
			options.fault_ms = strtoull(optarg, NULL, 10);
		else if (option == 'n')
			options.rounds = strtoull(optarg, NULL, 10);
		else if (option == 'e')
			options.cpuids = strtoull(optarg, NULL, 10);
		else if (option == 'h')
			options.host_start = strtoull(optarg, NULL, 10);
		else if (option == '?')
			exit(2);
	}
}

int main(int argc, char **argv)
{
	const struct guest_identity identity = { OUR_ID,
						 (int64_t[]){ 0, APIC_ID }, 2 };
	FILE *marks = fopen("marks.csv", "w");

	if (!marks)
		err(EXIT_FAILURE, "marks.csv");
	fputs("tsc,name,end,tid\n", marks);
	parse_options(argc, argv);
	kvm.version = VCPU_TSC_VERSION;
	kvm.fraction_bits = options.amd ? 32 : 48;
	kvm.ratio = options.ratio * (1ULL << kvm.fraction_bits);
	/* The low half of the guest's TSC wraps around in the first round. */
	kvm.offset = (1ULL << 32) - 4 * US - guest_tsc(now);
	host = begin("host.data", 1, now, NULL);
	guest = begin("guest.data", options.ratio, guest_time(), &identity);
	for (uint64_t i = 0; i < options.host_start + options.rounds; i++)
		play_round(marks, i);
	if (fclose(marks) || hwclock_writer_finish(host) ||
	    hwclock_writer_finish(guest))
		errx(EXIT_FAILURE, "cannot write the files");
	return 0;
}
