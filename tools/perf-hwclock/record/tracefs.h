/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints: their IDs, and the formats that a recording must carry. */
#ifndef HWCLOCK_RECORD_TRACEFS_H
#define HWCLOCK_RECORD_TRACEFS_H

#include "event.h"
#include "perfdata/writer.h"

/* Each "system/name" that matches; @found needs globfree() on success. */
int tracefs_find(const char *system, const char *name, glob_t *found);

int tracefs_id(const char *tracepoint, uint64_t *id);

/* The tracing data of perf.data; empty when there are no tracepoints. */
int tracefs_describe(const struct events *events, struct hwclock_bytes *data);

#endif /* HWCLOCK_RECORD_TRACEFS_H */
