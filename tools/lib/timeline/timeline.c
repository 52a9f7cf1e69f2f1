// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The simple interface: a recording with one iterator at a time. */
#include <stdlib.h>

#include "base/util.h"
#include "perf-hwclock/recording.h"

struct hwclock_timeline {
	struct hwclock_recording *recording;
	struct hwclock_iterator *iterator;
	int status; /* of a selection that was refused */
};

int hwclock_timeline_open(struct hwclock_timeline **result, const char *path,
			  const struct hwclock_timeline_opts *given)
{
	struct hwclock_timeline *timeline = calloc(1, sizeof(*timeline));
	struct hwclock_timeline_opts opts;
	int err;

	*result = NULL;
	if (!timeline)
		return hwclock_fail_errno("cannot allocate a timeline");
	err = hwclock_copy_sized(&opts, sizeof(opts), given);
	opts.sz = sizeof(opts);
	opts.use_perf_config = true;
	if (!err)
		err = hwclock_recording_open(&timeline->recording, path, &opts) ?:
			      hwclock_timeline_select(timeline, NULL);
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
	hwclock_iterator_close(timeline->iterator);
	hwclock_recording_close(timeline->recording);
	free(timeline);
}

const struct hwclock_timeline_info *
hwclock_timeline_info(const struct hwclock_timeline *timeline)
{
	return hwclock_recording_info(timeline->recording);
}

int hwclock_timeline_select(struct hwclock_timeline *timeline,
			    const struct hwclock_selection *selection)
{
	hwclock_iterator_close(timeline->iterator);
	timeline->status = hwclock_iterator_open(
		&timeline->iterator, timeline->recording, selection);
	return timeline->status;
}

int hwclock_timeline_next(struct hwclock_timeline *timeline,
			  const struct hwclock_event **event)
{
	return timeline->status ?:
		       hwclock_iterator_next(timeline->iterator, event);
}

const char *hwclock_timeline_detail(struct hwclock_timeline *timeline)
{
	return timeline->status ? "" :
				  hwclock_iterator_detail(timeline->iterator);
}

uint64_t hwclock_timeline_to_ns(const struct hwclock_timeline *timeline,
				uint64_t tsc)
{
	return hwclock_recording_to_ns(timeline->recording, tsc);
}

uint64_t hwclock_timeline_to_tsc(const struct hwclock_timeline *timeline,
				 uint64_t ns)
{
	return hwclock_recording_to_tsc(timeline->recording, ns);
}

uint64_t hwclock_timeline_perf_time(const struct hwclock_timeline *timeline,
				    uint64_t tsc)
{
	return hwclock_recording_perf_time(timeline->recording, tsc);
}

char *hwclock_timeline_range(const struct hwclock_timeline *timeline,
			     uint64_t first, uint64_t last,
			     char text[HWCLOCK_RANGE_MAX])
{
	return hwclock_recording_range(timeline->recording, first, last, text);
}
