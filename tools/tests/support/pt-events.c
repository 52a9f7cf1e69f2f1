// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pt-events.h"

struct hwclock_timeline_opts core_opts(const struct core_setup *setup)
{
	return (struct hwclock_timeline_opts){
		.sz = sizeof(struct hwclock_timeline_opts),
		.threads = 1,
		.tsc_art_n = setup->n,
		.tsc_art_d = setup->d,
		.max_nonturbo_ratio = setup->nonturbo,
		.raw = true,
		.has_mtc_period = true,
		.mtc_period = setup->mtc_period,
	};
}

struct hwclock_recording *open_bytes(const struct hwclock_bytes *bytes,
				     const struct hwclock_timeline_opts *opts)
{
	struct hwclock_recording *recording;
	int fd = memfd_create("trace", 0);
	char path[32];

	if (fd < 0 ||
	    write(fd, bytes->data, bytes->size) != (ssize_t)bytes->size)
		err(1, "cannot store a trace");
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (hwclock_recording_open(&recording, path, opts))
		errx(1, "%s", hwclock_error());
	close(fd);
	return recording;
}

struct events read_events(struct hwclock_recording *recording,
			  const struct hwclock_selection *selection)
{
	struct hwclock_iterator *it;
	int status = hwclock_iterator_open(&it, recording, selection);
	const struct hwclock_event *event;
	struct events events = {};

	while (!status && !(status = hwclock_iterator_next(it, &event))) {
		status = hwclock_grow(&events.items, &events.capacity,
				      events.count + 1, sizeof(*event));
		if (!status)
			events.items[events.count++] = *event;
	}
	if (status != HWCLOCK_END)
		errx(1, "%s", hwclock_error());
	hwclock_iterator_close(it);
	return events;
}
