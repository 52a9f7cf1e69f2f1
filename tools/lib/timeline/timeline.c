// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "timeline/open.h"
#include "timeline/timeline.h"

int hwclock_timeline_open(struct hwclock_timeline **result, const char *path,
			  const struct hwclock_timeline_opts *opts)
{
	struct hwclock_timeline *timeline = calloc(1, sizeof(*timeline));
	int err;

	*result = NULL;
	if (!timeline)
		return hwclock_fail_errno("cannot allocate a timeline");
	err = hwclock_recording_open(&timeline->recording, path, opts) ?:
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
	hwclock_iterator_free(&timeline->iterator);
	hwclock_recording_close(timeline->recording);
	free(timeline);
}

const struct hwclock_timeline_info *
hwclock_timeline_info(const struct hwclock_timeline *timeline)
{
	return &timeline->recording->info;
}

int hwclock_timeline_select(struct hwclock_timeline *timeline,
			    const struct hwclock_selection *selection)
{
	hwclock_iterator_free(&timeline->iterator);
	return hwclock_iterator_init(&timeline->iterator, timeline->recording,
				     selection, &timeline->warnings);
}

int hwclock_timeline_next(struct hwclock_timeline *timeline,
			  const struct hwclock_event **event)
{
	return hwclock_iterator_next(&timeline->iterator, event);
}

const char *hwclock_timeline_detail(struct hwclock_timeline *timeline)
{
	return hwclock_iterator_detail(&timeline->iterator);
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
	const uint64_t second = NSEC_PER_SEC;

	first = hwclock_timeline_perf_time(timeline, first);
	last = hwclock_timeline_perf_time(timeline, last);
	snprintf(text, HWCLOCK_RANGE_MAX,
		 "%" PRIu64 ".%09" PRIu64 ",%" PRIu64 ".%09" PRIu64,
		 first / second, first % second, last / second, last % second);
	return text;
}
