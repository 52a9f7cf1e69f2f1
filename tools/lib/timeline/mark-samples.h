/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Collects the marks that a recording has. */
#ifndef HWCLOCK_TIMELINE_MARK_SAMPLES_H
#define HWCLOCK_TIMELINE_MARK_SAMPLES_H

#include "perfdata/sample.h"
#include "timeline/recording.h"

bool hwclock_is_mark_event(const struct hwclock_evsel *evsel);
/* HWCLOCK_EDATA means that this sample should be skipped. */
int hwclock_add_mark_sample(struct hwclock_recording *recording,
			    const struct hwclock_sample *sample);
/* Once the recording's threads and extent are known. */
int hwclock_finish_mark_samples(struct hwclock_recording *recording);

#endif /* HWCLOCK_TIMELINE_MARK_SAMPLES_H */
