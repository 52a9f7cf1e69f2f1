// SPDX-License-Identifier: GPL-2.0
/* What a recording says of itself and of the machine. */
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "../message.h"
#include "machine.h"
#include "session.h"
#include "base/sysfs.h"
#include "tracefs.h"

#define IDS_PER_RECORD 1024

/* Hand over and free @bytes. Failures stay in the writer. */
static void set_feature(struct session *session, unsigned int feature,
			struct hwclock_bytes *bytes)
{
	if (bytes->size && !bytes->failed)
		hwclock_writer_set_feature(session->sink.writer, feature,
					   bytes->data, bytes->size);
	free(bytes->data);
	*bytes = (struct hwclock_bytes){ 0 };
}

static void set_string(struct session *session, unsigned int feature,
		       const char *text)
{
	struct hwclock_bytes bytes = { 0 };

	hwclock_bytes_string(&bytes, text);
	set_feature(session, feature, &bytes);
}

static void describe_pmus(struct session *session)
{
	struct hwclock_bytes bytes = { 0 };
	glob_t pmus;

	pmu_glob("*", &pmus);
	if (pmus.gl_pathc)
		hwclock_bytes_u32(&bytes, pmus.gl_pathc);
	for (size_t i = 0; i < pmus.gl_pathc; i++) {
		hwclock_bytes_u32(&bytes, pmu_type(basename(pmus.gl_pathv[i])));
		hwclock_bytes_string(&bytes, basename(pmus.gl_pathv[i]));
	}
	globfree(&pmus);
	set_feature(session, PERFDATA_FEAT_PMU_MAPPINGS, &bytes);
}

static void describe_machine(struct session *session)
{
	const struct machine *machine = this_machine();
	struct hwclock_bytes bytes = { 0 };
	long possible = sysconf(_SC_NPROCESSORS_CONF);
	struct utsname names;
	char cpuid[64];

	uname(&names);
	set_string(session, PERFDATA_FEAT_HOSTNAME, names.nodename);
	set_string(session, PERFDATA_FEAT_OSRELEASE, names.release);
	set_string(session, PERFDATA_FEAT_ARCH, names.machine);
	set_string(session, PERFDATA_FEAT_VERSION, "hwclock-" HWCLOCK_VERSION);
	set_string(session, PERFDATA_FEAT_CPUDESC, machine->brand);
	snprintf(cpuid, sizeof(cpuid), "%s,%u,%u,%u", machine->vendor,
		 machine->family, machine->model, machine->stepping);
	set_string(session, PERFDATA_FEAT_CPUID, cpuid);

	for (size_t i = 0; i < session->rings.count; i++) {
		if (session->rings.list[i].cpu >= possible)
			possible = session->rings.list[i].cpu + 1;
	}
	hwclock_bytes_u32(&bytes, possible);
	hwclock_bytes_u32(&bytes, sysconf(_SC_NPROCESSORS_ONLN));
	set_feature(session, PERFDATA_FEAT_NRCPUS, &bytes);
	hwclock_bytes_u64(&bytes,
			  sysconf(_SC_PHYS_PAGES) * (getpagesize() >> 10));
	set_feature(session, PERFDATA_FEAT_TOTAL_MEM, &bytes);
	describe_pmus(session);
}

static void describe_command(struct session *session)
{
	const struct record_options *options = session->options;
	struct hwclock_bytes bytes = { 0 };

	hwclock_bytes_u32(&bytes, options->argc + 1);
	hwclock_bytes_string(&bytes, "perf-hwclock");
	for (int i = 0; i < options->argc; i++)
		hwclock_bytes_string(&bytes, options->argv[i]);
	set_feature(session, PERFDATA_FEAT_CMDLINE, &bytes);
}

/* perf adds a record's time to this as nanoseconds, so ticks have none. */
static void describe_wall_clock(struct session *session)
{
	struct perfdata_clock_data data = { 1, session->clock->id, 0, 0 };
	const uint64_t resolution_ns = 1;
	uint64_t narrowest = UINT64_MAX;

	if (session->clock->id == CLOCK_PERF_HW_CLOCK ||
	    session->clock->id == HWCLOCK_ID_DEFAULT)
		return;
	for (int i = 0; i < 4; i++) {
		uint64_t before = hwclock_read_ticks(), width;
		struct timespec wall;

		clock_gettime(CLOCK_REALTIME, &wall);
		width = hwclock_read_ticks() - before;
		if (width >= narrowest)
			continue;
		narrowest = width;
		data.wall_ns = wall.tv_sec * NSEC_PER_SEC + wall.tv_nsec;
		data.time = hwclock_clock_to_time(session->clock,
						  before + width / 2);
	}
	hwclock_writer_set_feature(session->sink.writer,
				   PERFDATA_FEAT_CLOCK_DATA, &data,
				   sizeof(data));
	hwclock_writer_set_feature(session->sink.writer, PERFDATA_FEAT_CLOCKID,
				   &resolution_ns, sizeof(resolution_ns));
}

static int add_event(struct hwclock_writer *writer, const struct event *event)
{
	uint64_t *ids = calloc(event->nr_counters, sizeof(*ids));
	int err;

	if (!ids)
		return hwclock_fail_errno("cannot describe %s", event->name);
	for (size_t i = 0; i < event->nr_counters; i++)
		ids[i] = event->counters[i].id;
	err = hwclock_writer_add_event(writer, &event->attr,
				       sizeof(event->attr), event->name, ids,
				       event->nr_counters);
	free(ids);
	return err;
}

static void write_id_index(struct hwclock_writer *writer,
			   const struct event *event)
{
	for (size_t i = 0; i < event->nr_counters; i++) {
		const struct counter *counter = &event->counters[i];
		struct perfdata_id_index_entry entry = {
			counter->id, counter->ring, counter->cpu, counter->tid
		};

		if (i % IDS_PER_RECORD == 0) {
			struct perfdata_id_index index = {
				.header.type = PERFDATA_RECORD_ID_INDEX,
				.nr = event->nr_counters - i,
			};

			if (index.nr > IDS_PER_RECORD)
				index.nr = IDS_PER_RECORD;
			index.header.size =
				sizeof(index) + index.nr * sizeof(entry);
			hwclock_writer_write(writer, &index, sizeof(index));
		}
		hwclock_writer_write(writer, &entry, sizeof(entry));
	}
}

static void write_kernel(struct session *session)
{
	const struct events *events = &session->plan->events;
	bool sampled = false;

	for (size_t i = 0; i < events->count; i++)
		sampled |= !events->list[i].attr.exclude_kernel;
	if (sampled && !synth_kernel(&session->synth))
		pr_warning(
			"the kernel's addresses are hidden, so its samples will have no symbols; run 'sysctl kernel.kptr_restrict=0'");
}

int session_write_header(struct session *session)
{
	const struct events *events = &session->plan->events;
	struct hwclock_writer *writer = session->sink.writer;
	struct hwclock_bytes tracing = { 0 }, groups = { 0 };
	int err;

	err = tracefs_describe(events, &tracing);
	set_feature(session, PERFDATA_FEAT_TRACING_DATA, &tracing);
	for (size_t i = 0; i < events->count && !err; i++)
		err = add_event(writer, &events->list[i]);
	err = err ?: session_describe_marks(session);
	if (err)
		return err;
	events_describe_groups(events, &groups);
	set_feature(session, PERFDATA_FEAT_GROUP_DESC, &groups);
	describe_machine(session);
	describe_command(session);
	describe_wall_clock(session);
	if (session->plan->pt)
		hwclock_writer_set_feature(writer, PERFDATA_FEAT_AUXTRACE, NULL,
					   0);
	err = hwclock_writer_begin(writer);
	if (!err)
		err = session_write_time(session);
	if (err)
		return err;
	for (size_t i = 0; i < events->count; i++)
		write_id_index(writer, &events->list[i]);
	write_kernel(session);
	build_ids_add_vdso(&session->build_ids);
	return hwclock_writer_flush(writer);
}

int session_write_footer(struct session *session)
{
	const struct totals *totals = &session->totals;

	if (!totals->marks)
		hwclock_writer_drop_last_event(session->sink.writer);
	if (totals->sample_times[1])
		hwclock_writer_set_feature(session->sink.writer,
					   PERFDATA_FEAT_SAMPLE_TIME,
					   totals->sample_times,
					   sizeof(totals->sample_times));
	set_feature(session, PERFDATA_FEAT_BUILD_ID,
		    &session->build_ids.records);
	return hwclock_writer_finish(session->sink.writer);
}
