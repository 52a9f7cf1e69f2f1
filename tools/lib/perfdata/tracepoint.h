/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The fields of tracepoint samples. Any thread may call these. */
#ifndef HWCLOCK_PERFDATA_TRACEPOINT_H
#define HWCLOCK_PERFDATA_TRACEPOINT_H

#include "perf-hwclock/timeline.h"
#include "perfdata/sample.h"

/* Step the zeroed @field through a sample's. Other kinds of sample have none. */
bool hwclock_tracepoint_next(const struct hwclock_sample *sample,
			     struct hwclock_field *field);

/*
 * The field called @name, such as sched_switch's "next_pid". The common_*
 * fields are left out, as is any that lies outside the sample.
 */
bool hwclock_tracepoint_field(const struct hwclock_sample *sample,
			      const char *name, struct hwclock_field *field);

/*
 * "name=value name=value", not escaped, cut to fit and terminated; @size is at
 * least 1. Returns the length.
 */
size_t hwclock_tracepoint_text(const struct hwclock_sample *sample, char *buf,
			       size_t size);

#endif /* HWCLOCK_PERFDATA_TRACEPOINT_H */
