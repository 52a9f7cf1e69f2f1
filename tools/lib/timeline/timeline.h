/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The public handle: a recording, and one iterator over it at a time. */
#ifndef HWCLOCK_TIMELINE_TIMELINE_H
#define HWCLOCK_TIMELINE_TIMELINE_H

#include "timeline/iterator.h"

struct hwclock_timeline {
	struct hwclock_recording *recording;
	struct hwclock_iterator iterator;
	struct trace_warnings warnings;
};

#endif /* HWCLOCK_TIMELINE_TIMELINE_H */
