// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Opening and closing a timeline, and its units of time. */
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "timeline/private.h"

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
static void set_units(struct hwclock_timeline *timeline)
{
	const struct hwclock_timebase *time = &timeline->file->time;
	struct hwclock_timeline_info *info = &timeline->info;
	bool raw = timeline->opts.raw;

	timeline->time = time;
	timeline->ticks_are_time = raw || hwclock_timebase_is_raw(time) ||
				   !time->nr_pieces;
	info->clock = raw ? "none" : hwclock_timebase_clock_name(time);
	info->route = hwclock_timebase_route(time);
	info->has_tsc = raw || hwclock_timebase_has_tsc(time);
	info->tsc_khz = hwclock_timebase_tsc_khz(time);
	if (!info->tsc_khz)
		info->tsc_khz = timeline->opts.tsc_khz;
	else if (timeline->opts.tsc_khz)
		timeline_warn(timeline,
			      "%s states its TSC's rate, %" PRIu64
			      " kHz, so --tsc-khz is ignored",
			      timeline->file->name, info->tsc_khz);
	info->has_ns = info->has_tsc && info->tsc_khz;
}

static int open_timeline(struct hwclock_timeline *timeline, const char *path)
{
	const struct hwclock_timeline_opts *opts = &timeline->opts;
	struct hwclock_perfdata_opts file_opts = {
		.warn = opts->warn,
		.progress = opts->progress,
		.context = opts->context,
		.raw = opts->raw,
	};
	int err = hwclock_perfdata_open(path, &file_opts, &timeline->file);

	if (err)
		return err;
	set_units(timeline);
	hwclock_cursor_init(&timeline->cursor, timeline->file, 0, 0);
	err = opts->raw ? hwclock_queues_add_raw(timeline) :
			  hwclock_index_records(timeline);
	if (!err)
		err = hwclock_timeline_set_up(timeline);
	if (!err)
		err = hwclock_timeline_find_extent(timeline);
	return err ?: hwclock_timeline_select(timeline, NULL);
}

int hwclock_timeline_open(struct hwclock_timeline **result, const char *path,
			  const struct hwclock_timeline_opts *opts)
{
	struct hwclock_timeline *timeline = calloc(1, sizeof(*timeline));
	int err;

	*result = NULL;
	if (!timeline)
		return hwclock_fail_errno("cannot allocate a timeline");
	err = hwclock_copy_sized(&timeline->opts, sizeof(*opts), opts);
	if (!err)
		err = check_opts(&timeline->opts);
	if (!err)
		err = open_timeline(timeline, path);
	if (err)
		hwclock_timeline_close(timeline);
	else
		*result = timeline;
	return err;
}

void hwclock_timeline_close(struct hwclock_timeline *timeline)
{
	if (!timeline)
		return;
	hwclock_pass_free(&timeline->pass);
	hwclock_queues_free(timeline);
	hwclock_table_free(&timeline->entries);
	hwclock_table_free(&timeline->owners);
	hwclock_threads_free(&timeline->threads);
	hwclock_cursor_close(&timeline->cursor);
	hwclock_perfdata_close(timeline->file);
	free(timeline);
}

const struct hwclock_timeline_info *
hwclock_timeline_info(const struct hwclock_timeline *timeline)
{
	return &timeline->info;
}

const struct hwclock_perfdata *
hwclock_timeline_file(const struct hwclock_timeline *timeline)
{
	return timeline->file;
}

uint64_t hwclock_timeline_to_ns(const struct hwclock_timeline *timeline,
				uint64_t tsc)
{
	if (timeline->time->nr_pieces || !timeline->info.has_ns)
		return hwclock_ticks_to_ns(timeline->time, tsc);
	return pt_scale(tsc, 1000000, timeline->info.tsc_khz);
}

uint64_t hwclock_timeline_to_tsc(const struct hwclock_timeline *timeline,
				 uint64_t ns)
{
	unsigned __int128 scaled =
		(unsigned __int128)ns * timeline->info.tsc_khz;

	if (timeline->time->nr_pieces || !timeline->info.has_ns)
		return hwclock_ns_to_ticks(timeline->time, ns);
	return (scaled + 999999) / 1000000;
}

uint64_t hwclock_timeline_perf_time(const struct hwclock_timeline *timeline,
				    uint64_t tsc)
{
	return timeline->ticks_are_time ?
		       tsc :
		       hwclock_ticks_to_ns(timeline->time, tsc);
}

char *hwclock_timeline_range(const struct hwclock_timeline *timeline,
			     uint64_t first, uint64_t last,
			     char text[HWCLOCK_RANGE_MAX])
{
	const uint64_t second = NSEC_PER_SEC;

	first = hwclock_timeline_perf_time(timeline, first);
	last = hwclock_timeline_perf_time(timeline, last);
	snprintf(text, HWCLOCK_RANGE_MAX,
		 "%" PRIu64 ".%09" PRIu64 ",%" PRIu64 ".%09" PRIu64,
		 first / second, first % second, last / second, last % second);
	return text;
}
