/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The fields of tracepoint samples. Any thread may call these. */
#ifndef HWCLOCK_PERFDATA_TRACEPOINT_H
#define HWCLOCK_PERFDATA_TRACEPOINT_H

#include "perf-hwclock/timeline.h"
#include "perfdata/sample.h"

/* Step the zeroed @field through a sample's. Other kinds of sample have none. */
bool hwclock_tracepoint_next(const struct hwclock_sample *sample,
			     struct hwclock_field *field);

/* Such as "sched_switch", or "" for another kind of event. */
const char *hwclock_tracepoint_name(const struct hwclock_evsel *evsel);
/* Where a tracepoint has the field called @name, or NULL. */
const void *hwclock_tracepoint_format(const struct hwclock_evsel *evsel,
				      const char *name);
/* The low 32 bits of a number that has at least so many. False as for the next. */
bool hwclock_tracepoint_int(const struct hwclock_sample *sample,
			    const void *format, int32_t *value);
/* The same for all the bits of a number of 32 or 64. */
bool hwclock_tracepoint_unsigned(const struct hwclock_sample *sample,
				 const void *format, uint64_t *value);
/* False if @format is NULL, or lies outside the sample. */
bool hwclock_tracepoint_read(const struct hwclock_sample *sample,
			     const void *format, struct hwclock_field *field);

/*
 * "name=value name=value", not escaped, cut to fit and terminated; @size is at
 * least 1. Returns the length.
 */
size_t hwclock_tracepoint_text(const struct hwclock_sample *sample, char *buf,
			       size_t size);

#endif /* HWCLOCK_PERFDATA_TRACEPOINT_H */
