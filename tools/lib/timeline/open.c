// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>

#include "pt/parallel.h"
#include "timeline/index.h"
#include "timeline/open.h"
#include "timeline/pt-setup.h"

static int check_opts(struct hwclock_timeline_opts *opts)
{
	cpu_set_t cpus;

	if (!opts->tsc_art_n != !opts->tsc_art_d)
		return hwclock_fail(HWCLOCK_EARG,
				    "the TSC:CTC ratio has a zero in it");
	if (opts->mtc_period > 15)
		return hwclock_fail(HWCLOCK_EARG,
				    "the MTC period is more than 15");
	if (opts->tsc_khz > TIMELINE_MAX_TSC_KHZ)
		return hwclock_fail(HWCLOCK_EARG,
				    "the TSC rate is more than %d kHz",
				    TIMELINE_MAX_TSC_KHZ);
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
		recording_warn(recording,
			       "%s states its TSC's rate, %" PRIu64
			       " kHz, so --tsc-khz is ignored",
			       recording->file->name, info->tsc_khz);
	info->has_ns = info->has_tsc && info->tsc_khz;
}

static int read_recording(struct hwclock_recording *recording, const char *path)
{
	const struct hwclock_timeline_opts *opts = &recording->opts;
	struct hwclock_perfdata_opts file_opts = {
		.warn = opts->warn,
		.progress = opts->progress,
		.context = opts->context,
		.raw = opts->raw,
	};
	int err = hwclock_perfdata_open(path, &file_opts, &recording->file);

	if (err)
		return err;
	recording->sampled =
		calloc(recording->file->nr_evsels + 1, sizeof(bool));
	if (!recording->sampled)
		return hwclock_fail_errno("cannot allocate a recording");
	set_units(recording);
	err = opts->raw ? hwclock_queues_add_raw(recording) :
			  hwclock_index_records(recording);
	if (!err)
		err = hwclock_recording_set_up(recording);
	return err ?: hwclock_recording_find_extent(recording);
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
	free(recording->sampled);
	hwclock_machine_free(&recording->machine);
	hwclock_losses_free(&recording->losses);
	hwclock_perfdata_close(recording->file);
	free(recording);
}
