/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A recording and its index. Opening reads the records once (index.c): those that
 * make events go into a table sorted by time, the AUX data is noted in queues
 * (queues.c), and who ran on which CPU in a second table (owners.c). Nothing here
 * changes after that, so any number of iterators and analyses can read it at once.
 *
 * "Time" is on the file's clock. "Ticks" are TSC values, made to keep rising if
 * the TSC restarted; see perfdata/timebase.h.
 */
#ifndef HWCLOCK_TIMELINE_RECORDING_H
#define HWCLOCK_TIMELINE_RECORDING_H

#include "base/table.h"
#include "perf-hwclock/timeline.h"
#include "perfdata/reader.h"
#include "pt/assemble.h"
#include "timeline/entry.h"
#include "timeline/losses.h"

#define TIMELINE_MAX_QUEUES 8192
#define TIMELINE_MAX_PIECES (1 << 22)
#define TIMELINE_MAX_TSC_KHZ 100000000

/* Where a value came from, in order of precedence. */
enum pt_origin {
	PT_FROM_NOWHERE,
	PT_FROM_OPTIONS,
	PT_FROM_FILE,
	PT_FROM_PERF_CONFIG,
	PT_FROM_TRACE,
};

/* How the PT packets are to be read, and how that was found. */
struct pt_setup {
	struct pt_config config;
	uint32_t tsc_ctc_n, tsc_ctc_d; /* also when @config cannot use them */
	enum pt_origin ratio_origin, nonturbo_origin, period_origin;
	bool has_tsc, has_mtc; /* packets */
	bool places_mtc, places_cyc, has_cycles;
	bool no_branches; /* so nothing says when tracing is on */
	uint8_t cyc_thresh;
};

/* The trace of one CPU or of one thread. */
struct queue {
	uint64_t key;
	int32_t cpu, tid; /* one of them is -1 */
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

struct hwclock_recording {
	struct hwclock_timeline_opts opts;
	struct hwclock_timeline_info info;
	struct hwclock_perfdata *file;
	const struct hwclock_timebase *time; /* the file's */
	bool ticks_are_time; /* for perf script --time */
	uint64_t first_time; /* of the records */
	uint64_t last_time, first_ticks, last_ticks; /* of the traces too */
	struct pt_setup setup;

	struct table entries, owners;
	bool *sampled; /* for each of the file's events: it has samples */
	struct hwclock_machine machine;
	struct switch_coverage switches;
	struct losses losses;
	struct queue *queues;
	size_t nr_queues, queues_capacity;
	size_t nr_pieces;
	bool skz84_told;
};

/* As their namesakes in perf-hwclock/timeline.h. */
uint64_t hwclock_recording_to_ns(const struct hwclock_recording *recording,
				 uint64_t tsc);
uint64_t hwclock_recording_to_tsc(const struct hwclock_recording *recording,
				  uint64_t ns);
uint64_t hwclock_recording_perf_time(const struct hwclock_recording *recording,
				     uint64_t tsc);

/* By the rate: a difference of two times would take in a clock's steps. */
uint64_t
hwclock_recording_duration_ns(const struct hwclock_recording *recording,
			      uint64_t ticks);

/* The time at which to ask the machine about what happened at @tsc. */
uint64_t hwclock_recording_time_of(const struct hwclock_recording *recording,
				   uint64_t tsc);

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

/* Call @visit for each entry in order, until it gives anything but 0. */
int hwclock_recording_each_entry(const struct hwclock_recording *recording,
				 int (*visit)(void *context,
					      const struct entry *entry),
				 void *context);

#define recording_warn(recording, ...)                                  \
	hwclock_warn((recording)->opts.warn, (recording)->opts.context, \
		     __VA_ARGS__)

static inline void recording_progress(const struct hwclock_recording *recording,
				      uint64_t done, uint64_t total)
{
	if (recording->opts.progress)
		recording->opts.progress(recording->opts.context, done, total);
}

#endif /* HWCLOCK_TIMELINE_RECORDING_H */
