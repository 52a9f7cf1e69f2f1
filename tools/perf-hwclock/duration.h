/* SPDX-License-Identifier: GPL-2.0 */
/* Lengths of time, as the readers' tables show them. */
#ifndef HWCLOCK_DURATION_H
#define HWCLOCK_DURATION_H

#include "json.h"
#include "perf-hwclock/recording.h"

/* By value, so that several fit in one printf(). */
struct duration_text {
	char text[32];
};

/* Such as "850 ns", "12.40 us" or "1.00 s". */
struct duration_text duration_of_ns(uint64_t ns);
/* The same, or with "tk" if the recording has no nanoseconds. */
struct duration_text
duration_of_ticks(const struct hwclock_recording *recording, uint64_t ticks);

/* The keys STEM_ns and STEM_ticks, which are null unless @known. */
void duration_write(struct json *json,
		    const struct hwclock_recording *recording, const char *stem,
		    uint64_t ticks, bool known);

#endif /* HWCLOCK_DURATION_H */
