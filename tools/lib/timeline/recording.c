// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "pt/clock.h"
#include "timeline/recording.h"

const struct hwclock_timeline_info *
hwclock_recording_info(const struct hwclock_recording *recording)
{
	return &recording->info;
}

const struct hwclock_event_type *
hwclock_recording_event_type(const struct hwclock_recording *recording,
			     size_t index)
{
	return index < recording->file->nr_evsels ?
		       &recording->event_types[index] :
		       NULL;
}

const struct hwclock_queue *
hwclock_recording_queue(const struct hwclock_recording *recording, size_t index)
{
	return index < recording->nr_queues ? &recording->queues[index].shown :
					      NULL;
}

const struct hwclock_thread *
hwclock_recording_thread(const struct hwclock_recording *recording,
			 size_t index)
{
	const struct hwclock_machine *machine = &recording->machine;

	return index < machine->nr_threads ? &machine->threads[index]->shown :
					     NULL;
}

const struct hwclock_thread *
hwclock_recording_find_thread(const struct hwclock_recording *recording,
			      int32_t tid, uint64_t time)
{
	return hwclock_machine_thread(&recording->machine,
				      (struct task){ -1, tid }, time);
}

void hwclock_recording_warn(const struct hwclock_recording *recording,
			    enum hwclock_problem problem, const char *fmt, ...)
{
	const struct hwclock_timeline_opts *opts = &recording->opts;
	enum hwclock_problem saved = hwclock_error_problem();
	char text[HWCLOCK_MESSAGE_MAX];
	va_list ap;

	if (!opts->warn)
		return;
	va_start(ap, fmt);
	vsnprintf(text, sizeof(text), fmt, ap);
	va_end(ap);
	hwclock_set_problem(problem);
	opts->warn(opts->context, text);
	hwclock_set_problem(saved);
}

uint64_t hwclock_recording_time_to_ns(const struct hwclock_recording *recording,
				      uint64_t time)
{
	return recording_ns_of(recording, time);
}

char *hwclock_recording_range(const struct hwclock_recording *recording,
			      uint64_t first, uint64_t last,
			      char text[HWCLOCK_RANGE_MAX])
{
	const uint64_t second = NSEC_PER_SEC;

	first = hwclock_recording_perf_time(recording, first);
	last = hwclock_recording_perf_time(recording, last);
	snprintf(text, HWCLOCK_RANGE_MAX,
		 "%" PRIu64 ".%09" PRIu64 ",%" PRIu64 ".%09" PRIu64,
		 first / second, first % second, last / second, last % second);
	return text;
}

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

uint64_t hwclock_recording_ticks_in(const struct hwclock_recording *recording,
				    uint64_t ns)
{
	return recording->info.has_ns ?
		       pt_scale(ns, recording->info.tsc_khz, 1000000) :
		       ns;
}

uint64_t hwclock_cbr_mhz(const struct hwclock_recording *recording,
			 unsigned int cbr)
{
	uint64_t khz = recording->info.tsc_khz;
	uint64_t nonturbo = recording->setup.config.nonturbo;

	return khz && nonturbo ? (cbr * khz / nonturbo + 500) / 1000 :
				 cbr * HWCLOCK_PT_BUS_MHZ;
}

struct entry_visitor {
	int (*visit)(void *context, const struct entry *entry);
	void *context;
};

static int visit_unfolded(void *context, const void *item)
{
	const struct entry_visitor *visitor = context;
	struct entry list[ENTRY_MAX_UNFOLDED];
	const struct entry *entry = item;
	size_t count;
	int err = 0;

	if (!entry->fold)
		return visitor->visit(visitor->context, entry);
	count = entry_unfold(entry, list);
	for (size_t i = 0; !err && i < count; i++)
		err = visitor->visit(visitor->context, &list[i]);
	return err;
}

int hwclock_recording_each_entry(const struct hwclock_recording *recording,
				 int (*visit)(void *context,
					      const struct entry *entry),
				 void *context)
{
	return table_each(&recording->entries, visit_unfolded,
			  &(struct entry_visitor){ visit, context });
}
