// SPDX-License-Identifier: GPL-2.0
/* What a recording says of itself and of the machine. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "../host/kernel-text.h"
#include "../host/machine.h"
#include "marks/sample.h"
#include "output.h"
#include "perfdata/kvm-format.h"
#include "tracepoint-formats.h"

#define IDS_PER_RECORD 1024

/* Hand over and free @bytes. Failures stay in the writer. */
static void set_feature(struct output *output, unsigned int feature,
			struct hwclock_bytes *bytes)
{
	if (bytes->size && !bytes->failed)
		hwclock_writer_set_feature(output->sink.writer, feature,
					   bytes->data, bytes->size);
	free(bytes->data);
	*bytes = (struct hwclock_bytes){ 0 };
}

static void set_string(struct output *output, unsigned int feature,
		       const char *text)
{
	struct hwclock_bytes bytes = { 0 };

	hwclock_bytes_string(&bytes, text);
	set_feature(output, feature, &bytes);
}

static void describe_pmus(struct output *output)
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
	set_feature(output, PERFDATA_FEAT_PMU_MAPPINGS, &bytes);
}

static void describe_machine(struct output *output)
{
	const struct machine *machine = this_machine();
	struct hwclock_bytes bytes = { 0 };
	long possible = sysconf(_SC_NPROCESSORS_CONF);
	struct utsname names;
	char cpuid[64];

	uname(&names);
	set_string(output, PERFDATA_FEAT_HOSTNAME, names.nodename);
	set_string(output, PERFDATA_FEAT_OSRELEASE, names.release);
	set_string(output, PERFDATA_FEAT_ARCH, names.machine);
	set_string(output, PERFDATA_FEAT_VERSION, "hwclock-" HWCLOCK_VERSION);
	set_string(output, PERFDATA_FEAT_CPUDESC, machine->brand);
	snprintf(cpuid, sizeof(cpuid), "%s,%u,%u,%u", machine->vendor,
		 machine->family, machine->model, machine->stepping);
	set_string(output, PERFDATA_FEAT_CPUID, cpuid);

	for (size_t i = 0; i < output->rings->count; i++) {
		if (output->rings->list[i].cpu >= possible)
			possible = output->rings->list[i].cpu + 1;
	}
	hwclock_bytes_u32(&bytes, possible);
	hwclock_bytes_u32(&bytes, sysconf(_SC_NPROCESSORS_ONLN));
	set_feature(output, PERFDATA_FEAT_NRCPUS, &bytes);
	hwclock_bytes_u64(&bytes,
			  sysconf(_SC_PHYS_PAGES) * (getpagesize() >> 10));
	set_feature(output, PERFDATA_FEAT_TOTAL_MEM, &bytes);
	describe_pmus(output);
	if (output->guest->id)
		hwclock_guest_identity_write(output->guest, &bytes);
	set_feature(output, PERFDATA_FEAT_PMU_CAPS, &bytes);
}

static void describe_command(struct output *output)
{
	const struct record_options *options = output->options;
	struct hwclock_bytes bytes = { 0 };

	hwclock_bytes_u32(&bytes, options->argc + 1);
	hwclock_bytes_string(&bytes, "perf-hwclock");
	for (int i = 0; i < options->argc; i++)
		hwclock_bytes_string(&bytes, options->argv[i]);
	set_feature(output, PERFDATA_FEAT_CMDLINE, &bytes);
}

/* perf adds a record's time to this as nanoseconds, so ticks have none. */
static void describe_wall_clock(struct output *output)
{
	struct perfdata_clock_data data = { 1, output->clock->id, 0, 0 };
	const uint64_t resolution_ns = 1;
	uint64_t narrowest = UINT64_MAX;

	if (output->clock->id == CLOCK_PERF_HW_CLOCK ||
	    output->clock->id == HWCLOCK_ID_DEFAULT)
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
		data.time = hwclock_clock_to_time(output->clock,
						  before + width / 2);
	}
	hwclock_writer_set_feature(output->sink.writer,
				   PERFDATA_FEAT_CLOCK_DATA, &data,
				   sizeof(data));
	hwclock_writer_set_feature(output->sink.writer, PERFDATA_FEAT_CLOCKID,
				   &resolution_ns, sizeof(resolution_ns));
}

/* The IDs of the unlisted events that follow @event become its own. */
static int add_event(struct hwclock_writer *writer, const struct event *event,
		     const struct event *end)
{
	struct perf_event_attr attr = event_stored_attr(event);
	const struct event *part = event;
	struct hwclock_bytes ids = { 0 };
	int err;

	do {
		for (size_t i = 0; i < part->nr_counters; i++)
			hwclock_bytes_u64(&ids, part->counters[i].id);
	} while (++part < end && !event_is_in_file(part));
	if (ids.failed)
		err = hwclock_fail_errno("cannot describe %s", event->name);
	else
		err = hwclock_writer_add_event(writer, &attr, sizeof(attr),
					       event->name, (void *)ids.data,
					       ids.size / sizeof(uint64_t));
	free(ids.data);
	return err;
}

static int add_events(struct output *output,
		      const struct perf_event_attr *marks)
{
	const struct events *events = &output->plan->events;
	const struct event *end = events->list + events->count;
	struct hwclock_bytes feature = { 0 };
	int err = describe_tracepoints(events, &feature);

	set_feature(output, PERFDATA_FEAT_TRACING_DATA, &feature);
	for (const struct event *event = events->list; event < end && !err;
	     event++) {
		if (event_is_in_file(event))
			err = add_event(output->sink.writer, event, end);
	}
	if (!err && output->notes)
		err = hwclock_writer_add_event(output->sink.writer,
					       &output->notes->attr,
					       sizeof(output->notes->attr),
					       NOTE_EVENT_NAME,
					       &output->notes->id, 1);
	if (err)
		return err;
	events_describe_groups(events, &feature);
	set_feature(output, PERFDATA_FEAT_GROUP_DESC, &feature);
	/* The last, so that it can be taken out again if it has no samples. */
	return hwclock_writer_add_event(output->sink.writer, marks,
					sizeof(*marks), MARK_EVENT_NAME,
					&(uint64_t){ MARK_EVENT_ID }, 1);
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

int output_header(struct output *output, const struct perf_event_attr *marks)
{
	const struct events *events = &output->plan->events;
	struct hwclock_writer *writer = output->sink.writer;
	int err = add_events(output, marks);

	if (err)
		return err;
	describe_machine(output);
	describe_command(output);
	describe_wall_clock(output);
	if (output->plan->pt)
		hwclock_writer_set_feature(writer, PERFDATA_FEAT_AUXTRACE, NULL,
					   0);
	err = hwclock_writer_begin(writer);
	if (!err)
		err = output_time(output);
	if (err)
		return err;
	for (size_t i = 0; i < events->count; i++)
		write_id_index(writer, &events->list[i]);
	if (events_sample_kernel(events))
		build_ids_add_kernel(&output->build_ids, kernel_text()->start);
	return hwclock_writer_flush(writer);
}

int output_footer(struct output *output)
{
	const struct output_totals *totals = &output->totals;

	if (!totals->marks)
		hwclock_writer_drop_last_event(output->sink.writer);
	if (totals->sample_times[1])
		hwclock_writer_set_feature(output->sink.writer,
					   PERFDATA_FEAT_SAMPLE_TIME,
					   totals->sample_times,
					   sizeof(totals->sample_times));
	build_ids_finish(&output->build_ids);
	output_stream_build_ids(output);
	set_feature(output, PERFDATA_FEAT_BUILD_ID, &output->build_ids.records);
	return hwclock_writer_finish(output->sink.writer);
}
