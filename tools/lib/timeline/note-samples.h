/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Reads notes from their samples. One of a waiting thread becomes an entry. */
#ifndef HWCLOCK_TIMELINE_NOTE_SAMPLES_H
#define HWCLOCK_TIMELINE_NOTE_SAMPLES_H

#include "perfdata/sample.h"
#include "timeline/recording.h"

bool hwclock_is_note_event(const struct hwclock_evsel *evsel);
/* Notes of a later release are passed over. */
int hwclock_add_note(struct hwclock_recording *recording,
		     const struct hwclock_record *record,
		     const struct hwclock_sample *sample);
/*
 * For a recording that has no switch: the event that would have shown one, if
 * its threads were found waiting and so simply never ran; or NULL.
 */
const struct hwclock_evsel *
hwclock_expect_switches(struct hwclock_recording *recording);
/* Once the machine knows the threads. */
void hwclock_finish_notes(struct hwclock_recording *recording);

#endif /* HWCLOCK_TIMELINE_NOTE_SAMPLES_H */
