/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A recording and its index. Opening reads the records once (indexer.c): those that
 * make events go into a table sorted by time, the AUX data is noted in queues
 * (queues.c), and who ran on which CPU in a second table (owners.c). Nothing here
 * changes after that, so any number of iterators and analyses can read it at once.
 *
 * "Time" is on the file's clock. "Ticks" are TSC values, made to keep rising if
 * the TSC restarted; see perfdata/timebase.h.
 */
#ifndef HWCLOCK_TIMELINE_RECORDING_H
#define HWCLOCK_TIMELINE_RECORDING_H

#include "base/batcher.h"
#include "base/table.h"
#include "machine/maps.h"
#include "perf-hwclock/recording.h"
#include "perfdata/reader.h"
#include "pt/assemble.h"
#include "timeline/entry.h"
#include "timeline/losses.h"
#include "timeline/notes.h"

#define TIMELINE_MAX_QUEUES 8192
#define TIMELINE_MAX_PIECES (1 << 22)

struct pt_setup {
	struct hwclock_pt_setup found;
	struct pt_config config; /* as much of it as the decoder can use */
};

/* The trace of one CPU or of one thread. */
struct queue {
	uint64_t key;
	int32_t cpu, tid; /* one of them is -1 */
	struct hwclock_queue shown; /* to users */
	struct pt_pieces pieces; /* until they are assembled */
	struct pt_stream stream;
	const struct table *owners;
	uint64_t first_owner, end_owner;
};

/* Which context switches the recording would have shown. */
struct switch_coverage {
	bool any; /* it has some */
	bool every_cpu;
	/* A task's own sched:sched_switch shows it leave, but not come back. */
	bool arrivals;
};

/*
 * What has been warned of, so that a second pass is quiet. It is all that passes
 * change, and they do so atomically.
 */
struct trace_warnings {
	_Atomic unsigned int errors;
	_Atomic bool skz84;
	struct {
		_Atomic uint64_t errors;
		_Atomic bool end;
	} queues[];
};

struct hwclock_recording {
	struct hwclock_timeline_opts opts;
	struct hwclock_timeline_info info;
	struct hwclock_perfdata *file;
	const struct hwclock_timebase *time; /* the file's */
	bool ticks_are_time; /* for perf script --time */
	uint64_t first_time; /* of the records */
	uint64_t last_time, first_ticks, last_ticks; /* of the traces too */
	struct pt_setup setup;

	struct batcher *batcher; /* of the entries, while they are added */
	struct table entries, owners, kvm_landmarks;
	struct hwclock_event_type *event_types; /* for each of the file's */
	struct hwclock_machine machine;
	struct maps maps;
	struct hwclock_marks *marks; /* NULL if it has none */
	struct map open_spans; /* while indexing: those not seen to end so far */
	struct switch_coverage switches;
	struct losses losses;
	bool may_pause; /* perf may have turned the events off and on again */
	struct noted noted;
	struct queue *queues;
	size_t nr_queues, queues_capacity;
	size_t nr_pieces;
	struct trace_warnings *warnings;
};

/* The time at which to ask the machine about what happened at @tsc. */
uint64_t hwclock_recording_time_of(const struct hwclock_recording *recording,
				   uint64_t tsc);

/* The ticks in @ns, which stand for themselves if the rate is unknown. */
uint64_t hwclock_recording_ticks_in(const struct hwclock_recording *recording,
				    uint64_t ns);
/* The frequency that a CBR packet stands for. */
uint64_t hwclock_cbr_mhz(const struct hwclock_recording *recording,
			 unsigned int cbr);

static inline uint64_t
recording_ns_of(const struct hwclock_recording *recording, uint64_t time)
{
	return hwclock_timebase_is_raw(recording->time) ?
		       hwclock_recording_to_ns(recording, time) :
		       time;
}

/* A length of time, on the file's clock. */
static inline uint64_t
recording_length_of_ns(const struct hwclock_recording *recording, uint64_t ns)
{
	if (hwclock_timebase_is_raw(recording->time))
		return hwclock_recording_ticks_in(recording, ns);
	return ns;
}

/* Call @visit for each entry in order, until it gives anything but 0. */
int hwclock_recording_each_entry(const struct hwclock_recording *recording,
				 int (*visit)(void *context,
					      const struct entry *entry),
				 void *context);

__printf(3, 4) void hwclock_recording_warn(
	const struct hwclock_recording *recording, enum hwclock_problem problem,
	const char *fmt, ...);
#define recording_warn(recording, problem, ...)                      \
	hwclock_recording_warn(recording, HWCLOCK_PROBLEM_##problem, \
			       __VA_ARGS__)

static inline void recording_progress(const struct hwclock_recording *recording,
				      uint64_t done, uint64_t total)
{
	if (recording->opts.progress)
		recording->opts.progress(recording->opts.context, done, total);
}

#endif /* HWCLOCK_TIMELINE_RECORDING_H */
