// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <inttypes.h>
#include <string.h>

#include "marks/internal.h"
#include "marks/sample.h"
#include "timeline/mark-samples.h"

bool hwclock_is_mark_event(const struct hwclock_evsel *evsel)
{
	return evsel && evsel->attr.type == PERF_TYPE_SOFTWARE &&
	       evsel->attr.config == PERF_COUNT_SW_BPF_OUTPUT &&
	       !strcmp(evsel->name, MARK_EVENT_NAME);
}

int hwclock_add_mark_sample(struct hwclock_recording *recording,
			    const struct hwclock_sample *sample)
{
	const struct mark_sample *raw = sample->raw;
	char name[MARK_NAME_MAX + 1] = "?";
	int err = 0;

	if (sample->raw_size < sizeof(*raw) ||
	    raw->version != MARK_SAMPLE_VERSION ||
	    raw->kind > MARK_SAMPLE_LOST ||
	    raw->name_size > sample->raw_size - sizeof(*raw) ||
	    raw->end < raw->tsc)
		return hwclock_fail(
			HWCLOCK_EDATA,
			"%s: a mark is damaged, or of a later release",
			recording->file->name);
	if (raw->kind == MARK_SAMPLE_LOST) {
		recording->info.lost_marks += raw->id;
		return 0;
	}
	if (raw->name_size && raw->name[0])
		memcpy(name, raw->name, raw->name_size);
	if (!recording->marks)
		err = hwclock_marks_create(&recording->marks,
					   recording->file->name);
	return err   ?:
		       hwclock_marks_add(
			       recording->marks,
			       &(struct hwclock_mark){
				       .tsc = raw->tsc,
				       .end = raw->end,
				       .name = name,
				       .tid = sample->tid < 0 ? -1 :
								sample->tid,
				       .is_span = raw->kind == MARK_SAMPLE_SPAN,
				       .id = raw->id,
			       });
}

int hwclock_finish_mark_samples(struct hwclock_recording *recording)
{
	if (recording->info.lost_marks)
		recording_warn(
			recording, OTHER,
			"%s: %" PRIu64
			" marks were lost, because their program made them faster than they were recorded",
			recording->file->name, recording->info.lost_marks);
	recording->info.marks = recording->marks;
	return recording->marks ? hwclock_marks_finish(recording->marks) : 0;
}
