/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints' formats, which a recording must carry to be readable. */
#ifndef HWCLOCK_RECORD_TRACEPOINT_FORMATS_H
#define HWCLOCK_RECORD_TRACEPOINT_FORMATS_H

#include "../events/event.h"

/* The tracing data of perf.data; empty when there are no tracepoints. */
int describe_tracepoints(const struct events *events,
			 struct hwclock_bytes *data);

#endif /* HWCLOCK_RECORD_TRACEPOINT_FORMATS_H */
