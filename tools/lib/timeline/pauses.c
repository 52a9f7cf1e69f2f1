// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * With --control, or with ranges after --delay, perf turns its events off and on in
 * mid-run, and writes no record of that. A pause then looks like any other time without
 * records, so in such a file each long silence counts as one.
 */
#include "timeline/index.h"

/* A shorter pause goes unnoticed. With no such limit, all time would be unknown. */
#define SHORTEST_PAUSE_NS 2000000

struct listener {
	struct hwclock_recording *recording;
	uint64_t last_time;
	bool last_was_sample;
};

/* How long an event that is on takes to give @sample; 0 if that is unknown. */
static uint64_t period_ns(const struct hwclock_recording *recording,
			  const struct entry *sample)
{
	const struct hwclock_event_type *type =
		&recording->event_types[sample->evsel];

	if (type->frequency)
		return NSEC_PER_SEC / type->frequency;
	return type->counts_ns ? sample->sample.period : 0;
}

static int hear_entry(void *context, const struct entry *entry)
{
	struct listener *listener = context;
	struct hwclock_recording *recording = listener->recording;
	bool is_sample = entry->type == ENTRY_SAMPLE &&
			 !(entry->flags & HWCLOCK_IS_TRACEPOINT);
	uint64_t start = listener->last_time, ns = SHORTEST_PAUSE_NS;

	if (is_sample && listener->last_was_sample)
		ns += period_ns(recording, entry);
	listener->last_time = entry->time;
	listener->last_was_sample = is_sample;
	if (!start ||
	    entry->time - start <= recording_length_of_ns(recording, ns))
		return 0;
	return hwclock_losses_add_silence(&recording->losses, start,
					  entry->time);
}

int hwclock_find_pauses(struct hwclock_recording *recording)
{
	struct listener listener = { .recording = recording };
	int err = hwclock_perfdata_may_pause(recording->file,
					     &recording->may_pause);

	if (err || !recording->may_pause)
		return err;
	return hwclock_recording_each_entry(recording, hear_entry, &listener);
}
