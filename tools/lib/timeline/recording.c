// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "pt/clock.h"
#include "timeline/recording.h"

#define CURSOR_ITEMS 4096

uint64_t hwclock_recording_to_ns(const struct hwclock_recording *recording,
				 uint64_t tsc)
{
	if (recording->time->nr_pieces || !recording->info.has_ns)
		return hwclock_ticks_to_ns(recording->time, tsc);
	return pt_scale(tsc, 1000000, recording->info.tsc_khz);
}

uint64_t hwclock_recording_to_tsc(const struct hwclock_recording *recording,
				  uint64_t ns)
{
	unsigned __int128 scaled =
		(unsigned __int128)ns * recording->info.tsc_khz;

	if (recording->time->nr_pieces || !recording->info.has_ns)
		return hwclock_ns_to_ticks(recording->time, ns);
	return (scaled + 999999) / 1000000;
}

uint64_t hwclock_recording_perf_time(const struct hwclock_recording *recording,
				     uint64_t tsc)
{
	return recording->ticks_are_time ?
		       tsc :
		       hwclock_ticks_to_ns(recording->time, tsc);
}

uint64_t
hwclock_recording_duration_ns(const struct hwclock_recording *recording,
			      uint64_t ticks)
{
	const struct hwclock_timebase *time = recording->time;
	uint64_t base = recording->info.last_tsc;
	const struct hwclock_conv *conv;

	if (!time->nr_pieces)
		return hwclock_recording_to_ns(recording, base + ticks) -
		       hwclock_recording_to_ns(recording, base);
	conv = &time->pieces[time->nr_pieces - 1].conv;
	return hwclock_conv_to_time(conv, base + ticks) -
	       hwclock_conv_to_time(conv, base);
}

uint64_t hwclock_recording_time_of(const struct hwclock_recording *recording,
				   uint64_t tsc)
{
	/* With no way to the records' clock, all of them come first. */
	return hwclock_timebase_has_tsc(recording->time) ?
		       hwclock_recording_perf_time(recording, tsc) :
		       UINT64_MAX;
}

uint64_t hwclock_cbr_mhz(const struct hwclock_recording *recording,
			 unsigned int cbr)
{
	uint64_t khz = recording->info.tsc_khz;
	uint64_t nonturbo = recording->setup.config.nonturbo;

	return khz && nonturbo ? (cbr * khz / nonturbo + 500) / 1000 :
				 cbr * PT_BUS_MHZ;
}

int hwclock_recording_each_entry(const struct hwclock_recording *recording,
				 int (*visit)(void *context,
					      const struct entry *entry),
				 void *context)
{
	struct table_cursor cursor = {
		.table = &recording->entries,
		.end = recording->entries.count,
		.buffer_items = CURSOR_ITEMS,
	};
	const void *entry;
	int err;

	while (!(err = hwclock_table_peek(&cursor, &entry)) && entry &&
	       !(err = visit(context, entry)))
		cursor.next++;
	hwclock_table_cursor_free(&cursor);
	return err;
}
