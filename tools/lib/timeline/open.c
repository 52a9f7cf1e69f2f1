// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>

#include "pt/parallel.h"
#include "timeline/index.h"
#include "timeline/pt-setup.h"

static int check_opts(struct hwclock_timeline_opts *opts)
{
	cpu_set_t cpus;

	if (opts->reserved)
		return hwclock_fail(
			HWCLOCK_EARG,
			"a reserved field of the options is set; give the callback as their warn");
	if (!opts->tsc_art_n != !opts->tsc_art_d)
		return hwclock_fail(HWCLOCK_EARG,
				    "the TSC:CTC ratio has a zero in it");
	if (opts->mtc_period > 15)
		return hwclock_fail(HWCLOCK_EARG,
				    "the MTC period is more than 15");
	if (opts->tsc_khz > HWCLOCK_MAX_TSC_KHZ)
		return hwclock_fail(HWCLOCK_EARG,
				    "the TSC rate is more than %d kHz",
				    HWCLOCK_MAX_TSC_KHZ);
	if (!opts->threads)
		opts->threads = sched_getaffinity(0, sizeof(cpus), &cpus) ?
					PT_MAX_THREADS / 8 :
					CPU_COUNT(&cpus);
	return 0;
}

/*
 * A rate alone cannot say where the ticks lie on a file's clock. It serves when
 * the ticks are all that there is: in a bare stream, or on the raw clock.
 */
static void set_units(struct hwclock_recording *recording)
{
	const struct hwclock_timebase *time = &recording->file->time;
	struct hwclock_timeline_info *info = &recording->info;
	bool raw = recording->opts.raw;

	recording->time = time;
	recording->ticks_are_time = raw || hwclock_timebase_is_raw(time) ||
				    !time->nr_pieces;
	info->clock = raw ? "none" : hwclock_timebase_clock_name(time);
	info->route = hwclock_timebase_route(time);
	info->has_tsc = raw || hwclock_timebase_has_tsc(time);
	info->tsc_khz = hwclock_timebase_tsc_khz(time);
	if (!info->tsc_khz)
		info->tsc_khz = recording->opts.tsc_khz;
	else if (recording->opts.tsc_khz)
		recording_warn(recording, RATE_IGNORED,
			       "%s states its TSC's rate, %" PRIu64
			       " kHz, so the one that was given is ignored",
			       recording->file->name, info->tsc_khz);
	info->has_ns = info->has_tsc && info->tsc_khz;
}

static void warn_of_damage(void *recording, const char *message)
{
	recording_warn(recording, DAMAGE, "%s", message);
}

static void show_progress(void *recording, uint64_t done, uint64_t total)
{
	recording_progress(recording, done, total);
}

static int list_event_types(struct hwclock_recording *recording)
{
	const struct hwclock_perfdata *file = recording->file;
	int err = hwclock_calloc(&recording->event_types, file->nr_evsels,
				 sizeof(*recording->event_types));

	for (size_t i = 0; !err && i < file->nr_evsels; i++) {
		const struct perf_event_attr *attr = &file->evsels[i]->attr;

		recording->event_types[i] = (struct hwclock_event_type){
			.name = file->evsels[i]->name,
			.is_tracepoint = attr->type == PERF_TYPE_TRACEPOINT,
			.has_stacks = attr->sample_type &
				      (PERF_SAMPLE_CALLCHAIN |
				       PERF_SAMPLE_STACK_USER),
			.counts_ns = attr->type == PERF_TYPE_SOFTWARE &&
				     attr->config <= PERF_COUNT_SW_TASK_CLOCK,
			.user_only = attr->exclude_kernel,
			.frequency = attr->freq ? attr->sample_freq : 0,
		};
	}
	return err;
}

static int make_warnings(struct hwclock_recording *recording)
{
	return hwclock_calloc(
		&recording->warnings, 0,
		sizeof(*recording->warnings) +
			recording->nr_queues *
				sizeof(*recording->warnings->queues));
}

static int read_wall_clock(struct hwclock_recording *recording)
{
	struct perfdata_clock_data *data;
	size_t size;
	int err = hwclock_perfdata_feature(recording->file,
					   PERFDATA_FEAT_CLOCK_DATA,
					   (void **)&data, &size);

	if (!err && data && size >= sizeof(*data)) {
		recording->info.wall_ns = data->wall_ns;
		recording->info.wall_time = data->time;
	}
	free(data);
	return err;
}

static void finish_info(struct hwclock_recording *recording)
{
	struct hwclock_timeline_info *info = &recording->info;
	struct pt_setup *setup = &recording->setup;

	info->name = recording->file->name;
	info->damaged = recording->file->damaged;
	info->has_switches = recording->switches.any;
	info->duration_ticks = recording->last_ticks - recording->first_ticks;
	info->nr_event_types = recording->file->nr_evsels;
	info->main_event = -1;
	for (size_t i = 0; i < info->nr_event_types; i++) {
		const struct hwclock_event_type *types = recording->event_types;

		if (types[i].has_samples &&
		    (info->main_event < 0 ||
		     (types[info->main_event].is_tracepoint &&
		      !types[i].is_tracepoint)))
			info->main_event = i;
	}
	info->pt_info = recording->file->pt;
	info->pt_setup = &setup->found;
	setup->found.nonturbo = setup->config.nonturbo;
	setup->found.mtc_period = setup->config.mtc_period;
}

static int read_recording(struct hwclock_recording *recording, const char *path)
{
	const struct hwclock_timeline_opts *opts = &recording->opts;
	struct hwclock_perfdata_opts file_opts = {
		.warn = warn_of_damage,
		.progress = show_progress,
		.context = recording,
		.raw = opts->raw,
	};
	int err = hwclock_perfdata_open(path, &file_opts, &recording->file) ?:
			  list_event_types(recording);

	if (err)
		return err;
	set_units(recording);
	err = opts->raw ? hwclock_queues_add_raw(recording) :
			  hwclock_index_records(recording);
	if (!err)
		err = make_warnings(recording)			       ?:
			      hwclock_recording_set_up(recording)      ?:
			      hwclock_recording_find_extent(recording) ?:
			      read_wall_clock(recording);
	finish_info(recording);
	return err;
}

int hwclock_recording_open(struct hwclock_recording **result, const char *path,
			   const struct hwclock_timeline_opts *opts)
{
	struct hwclock_recording *recording = calloc(1, sizeof(*recording));
	int err;

	*result = NULL;
	if (!recording)
		return hwclock_fail_errno("cannot allocate a recording");
	err = hwclock_copy_sized(&recording->opts, sizeof(*opts), opts);
	if (!err)
		err = check_opts(&recording->opts);
	if (!err)
		err = read_recording(recording, path);
	if (err)
		hwclock_recording_close(recording);
	else
		*result = recording;
	return err;
}

void hwclock_recording_close(struct hwclock_recording *recording)
{
	if (!recording)
		return;
	hwclock_queues_free(recording);
	hwclock_table_free(&recording->entries);
	hwclock_table_free(&recording->owners);
	hwclock_table_free(&recording->kvm_landmarks);
	hwclock_marks_free(recording->marks);
	hwclock_map_free(&recording->open_spans);
	free(recording->event_types);
	free(recording->warnings);
	hwclock_machine_free(&recording->machine);
	hwclock_maps_free(&recording->maps);
	hwclock_noted_free(&recording->noted);
	hwclock_losses_free(&recording->losses);
	hwclock_perfdata_close(recording->file);
	free(recording);
}
