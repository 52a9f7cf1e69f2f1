/* SPDX-License-Identifier: GPL-2.0 */
/* The formats of tracepoints in a generated recording. */
#ifndef HWCLOCK_TESTS_EVENT_FORMATS_H
#define HWCLOCK_TESTS_EVENT_FORMATS_H

#include "perfdata/writer.h"

#define FORMAT_MAX_FIELDS 4

struct event_format {
	const char *name;
	const char
		*fields[FORMAT_MAX_FIELDS]; /* numbers, behind 8 common bytes */
};

/* The first event is no tracepoint. Each of the others has its index as its ID. */
void set_event_formats(struct hwclock_writer *file,
		       const struct event_format *events, size_t count,
		       size_t field_size);

#endif /* HWCLOCK_TESTS_EVENT_FORMATS_H */
