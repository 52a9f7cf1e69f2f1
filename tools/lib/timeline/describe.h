/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Events in words. Each writes a string to @text, or leaves it as it is. */
#ifndef HWCLOCK_TIMELINE_DESCRIBE_H
#define HWCLOCK_TIMELINE_DESCRIBE_H

#include "timeline/recording.h"

/* @entry is what a switch was made from. */
void hwclock_describe(const struct hwclock_event *event,
		      const struct entry *entry, char *text, size_t size);
void hwclock_describe_error(enum hwclock_pt_cause cause, uint64_t value,
			    char *text, size_t size);

#endif /* HWCLOCK_TIMELINE_DESCRIBE_H */
