/* SPDX-License-Identifier: GPL-2.0 */
/* Decoding a bare stream in memory through the public interface. */
#ifndef HWCLOCK_TESTS_PT_EVENTS_H
#define HWCLOCK_TESTS_PT_EVENTS_H

#include "perf-hwclock/recording.h"
#include "pt-core.h"

struct events {
	struct hwclock_event *items;
	size_t count, capacity;
};

/* With all that a decoder has to be told about the core. */
struct hwclock_timeline_opts core_opts(const struct core_setup *setup);

/* Failures end the program. */
struct hwclock_recording *open_bytes(const struct hwclock_bytes *bytes,
				     const struct hwclock_timeline_opts *opts);
struct events read_events(struct hwclock_recording *recording,
			  const struct hwclock_selection *selection);

#endif /* HWCLOCK_TESTS_PT_EVENTS_H */
