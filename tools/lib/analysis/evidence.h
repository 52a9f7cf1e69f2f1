/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* One pass that gathers what a recording shows of each subject's time. */
#ifndef HWCLOCK_ANALYSIS_EVIDENCE_H
#define HWCLOCK_ANALYSIS_EVIDENCE_H

#include "analysis/causes.h"
#include "analysis/windows.h"

/* What a window's tag points to: a span, a thread, or the typical spans of a name together. */
struct subject {
	uint64_t length; /* of its windows, in time */
	uint64_t states[HWCLOCK_CAUSE_UNKNOWN];
	struct causes waits, interrupts; /* in time */
	struct causes samples; /* in their periods */
	uint64_t nr_samples;
	uint64_t sampled_running; /* time in threads that have samples somewhere */
	struct causes traced; /* in ticks */
};

/* Set the first three, and zero the rest. */
struct evidence {
	const struct hwclock_recording *recording;
	const struct filter *filter;
	struct windows windows; /* in time, and not in ticks */

	struct map stacks, chains; /* what the causes point to */
	uint64_t sample_period; /* in time; 0 if samples do not come by the clock */
};

int hwclock_gather_evidence(struct evidence *evidence);
void hwclock_evidence_free(struct evidence *evidence);
void hwclock_subject_free(struct subject *subject);

#endif /* HWCLOCK_ANALYSIS_EVIDENCE_H */
