/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Follows every thread's calls through all the selected queues. */
#ifndef HWCLOCK_ANALYSIS_CALLS_H
#define HWCLOCK_ANALYSIS_CALLS_H

#include "analysis/call-stack.h"
#include "pt/flow.h"

struct call_counts {
	uint64_t calls, instructions, errors, gaps;
	struct flow_waits waits;
};

/* Only what lies in @windows counts, unless that is NULL. It stops after the ticks @until. */
int hwclock_follow_calls(const struct hwclock_recording *recording,
			 const struct filter *filter,
			 const struct windows *windows, uint64_t until,
			 struct call_sink *sink, struct call_counts *counts);

/* From the decoder's unit of work. 0 if the recording cannot tell. */
uint64_t hwclock_work_to_cycles(const struct hwclock_recording *recording,
				uint64_t work);

#endif /* HWCLOCK_ANALYSIS_CALLS_H */
