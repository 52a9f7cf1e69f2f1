// SPDX-License-Identifier: GPL-2.0
/* What a millisecond in the middle of a trace costs, once a full pass has made the index. */
#include <err.h>
#include <stdio.h>
#include <time.h>

#include "perf-hwclock/analysis.h"

static double milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
	struct hwclock_selection span = { .sz = sizeof(span) };
	const struct hwclock_timeline_info *info;
	const struct hwclock_event *event;
	struct hwclock_iterator *events;
	struct hwclock_summary *whole;
	size_t count = 0;
	struct hwclock_recording *recording;
	double start, indexed, begin, end;

	if (argc != 2)
		errx(2, "usage: one-span RECORDING");
	if (hwclock_recording_open(&recording, argv[1], NULL))
		errx(1, "%s", hwclock_error());
	info = hwclock_recording_info(recording);
	start = milliseconds();
	if (hwclock_summarize(&whole, recording, NULL))
		errx(1, "%s", hwclock_error());
	indexed = milliseconds();
	span.index = whole->index;
	span.start_tsc = info->first_tsc / 2 + info->last_tsc / 2;
	/* So that the span is not empty. */
	if (hwclock_iterator_open(&events, recording, &span) ||
	    hwclock_iterator_next(events, &event))
		errx(1, "%s", hwclock_error());
	span.start_tsc = event->tsc;
	hwclock_iterator_close(events);
	begin = milliseconds();
	span.end_tsc = hwclock_recording_to_tsc(
		recording,
		hwclock_recording_to_ns(recording, span.start_tsc) + 1000000);
	if (hwclock_iterator_open(&events, recording, &span))
		errx(1, "%s", hwclock_error());
	while (!hwclock_iterator_next(events, &event))
		count++;
	end = milliseconds();
	printf("the %zu events of 1 ms: %.2f ms, %.2f%% of a full pass\n",
	       count, end - begin, 100 * (end - begin) / (indexed - start));
	return 0;
}
