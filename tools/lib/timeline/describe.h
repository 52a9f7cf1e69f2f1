/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Events in words. Each writes a string, which may be empty, to @text. */
#ifndef HWCLOCK_TIMELINE_DESCRIBE_H
#define HWCLOCK_TIMELINE_DESCRIBE_H

#include "pt/decoder.h"
#include "timeline/recording.h"

void hwclock_describe_pt(const struct hwclock_recording *recording,
			 const struct pt_event *event, char *text, size_t size);

/* @cursor is moved, to read a tracepoint's record again. */
void hwclock_describe_entry(const struct entry *entry,
			    struct hwclock_cursor *cursor, char *text,
			    size_t size);

#endif /* HWCLOCK_TIMELINE_DESCRIBE_H */
