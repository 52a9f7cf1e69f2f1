// SPDX-License-Identifier: GPL-2.0
/* Built as C and as C++ against the installed library and nothing else. */
#include <stdio.h>
#include <perf-hwclock.h>

int main(int argc, char **argv)
{
	struct hwclock_timeline *timeline = NULL;
	const struct hwclock_event *event;
	unsigned long samples = 0;
	int err;

	err = hwclock_timeline_open(&timeline, argc > 1 ? argv[1] : "-", NULL);
	while (!err && !(err = hwclock_timeline_next(timeline, &event)))
		samples += event->kind == HWCLOCK_KIND_SAMPLE;
	if (err == HWCLOCK_END)
		printf("%lu\n", samples);
	else
		fprintf(stderr, "%s\n", hwclock_error());
	hwclock_timeline_close(timeline);
	return err != HWCLOCK_END;
}
