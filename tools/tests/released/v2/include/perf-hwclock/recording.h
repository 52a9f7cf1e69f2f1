/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A recording that does not change once it is open, and iterators over its
 * events. Any number of threads may use one recording at once; an iterator
 * belongs to one thread at a time.
 *
 * There are three units. "Time" is on the file's clock, as perf prints it times
 * 10^9. "TSC" is the counter's value. "Ticks" are TSC values that are made to keep
 * rising if the counter restarted, and differences of them.
 *
 * The library owns every struct that it points to, and later releases may append
 * fields to any of them.
 */
#ifndef PERF_HWCLOCK_RECORDING_H
#define PERF_HWCLOCK_RECORDING_H

#include "marks.h"
#include "timeline.h"

struct hwclock_recording;
struct hwclock_iterator;

/* One life of a thread ID. It lasts as long as the recording. */
struct hwclock_thread {
	/* tid is -1 for what a process does late in its exit. */
	int32_t pid, tid;
	size_t index; /* counts the recording's threads from 0 */
	uint64_t born; /* time; 0 if that was not recorded */
	uint64_t died; /* the same */
};

/* One of the events that were recorded, such as "cycles". */
struct hwclock_event_type {
	const char *name; /* any bytes */
	bool is_tracepoint;
	bool has_samples;
	bool has_stacks;
	bool counts_ns; /* its periods are nanoseconds */
	bool user_only; /* it takes no samples in the kernel */
	uint64_t frequency; /* samples for each second of running, or 0 */
};

/* The trace of one CPU or of one thread. */
struct hwclock_queue {
	int32_t cpu, tid; /* one of them is -1 */
	uint64_t bytes;
};

/* As hwclock_timeline_open(), but it reads perf's configuration only if asked. */
HWCLOCK_API int
hwclock_recording_open(struct hwclock_recording **recording, const char *path,
		       const struct hwclock_timeline_opts *opts);
HWCLOCK_API void hwclock_recording_close(struct hwclock_recording *recording);

HWCLOCK_API const struct hwclock_timeline_info *
hwclock_recording_info(const struct hwclock_recording *recording);
/* These give NULL past the last. */
HWCLOCK_API const struct hwclock_event_type *
hwclock_recording_event_type(const struct hwclock_recording *recording,
			     size_t index);
HWCLOCK_API const struct hwclock_queue *
hwclock_recording_queue(const struct hwclock_recording *recording,
			size_t index);
HWCLOCK_API const struct hwclock_thread *
hwclock_recording_thread(const struct hwclock_recording *recording,
			 size_t index);

/* The thread that had the ID at @time, or NULL. UINT64_MAX gives the last. */
HWCLOCK_API const struct hwclock_thread *
hwclock_recording_find_thread(const struct hwclock_recording *recording,
			      int32_t tid, uint64_t time);
/* Any bytes, or NULL when it is unknown or @thread is NULL. */
HWCLOCK_API const char *hwclock_thread_name(const struct hwclock_thread *thread,
					    uint64_t time);

/* False if the recording has only its name, from before it began. */
HWCLOCK_API bool hwclock_thread_was_active(const struct hwclock_thread *thread);

/* As their namesakes in timeline.h. */
HWCLOCK_API uint64_t hwclock_recording_to_ns(
	const struct hwclock_recording *recording, uint64_t tsc);
HWCLOCK_API uint64_t hwclock_recording_to_tsc(
	const struct hwclock_recording *recording, uint64_t ns);
HWCLOCK_API uint64_t hwclock_recording_perf_time(
	const struct hwclock_recording *recording, uint64_t tsc);
HWCLOCK_API char *
hwclock_recording_range(const struct hwclock_recording *recording,
			uint64_t first, uint64_t last,
			char text[HWCLOCK_RANGE_MAX]);
/* Nanoseconds at @time, or 0 if unknown. */
HWCLOCK_API uint64_t hwclock_recording_time_to_ns(
	const struct hwclock_recording *recording, uint64_t time);
/* By the rate: a difference of two times would take in a clock's steps. */
HWCLOCK_API uint64_t hwclock_recording_duration_ns(
	const struct hwclock_recording *recording, uint64_t ticks);

/*
 * Start a pass over the selected events, in order of time. @selection may be NULL;
 * what it points to must outlive the iterator.
 */
HWCLOCK_API int
hwclock_iterator_open(struct hwclock_iterator **iterator,
		      const struct hwclock_recording *recording,
		      const struct hwclock_selection *selection);
HWCLOCK_API void hwclock_iterator_close(struct hwclock_iterator *iterator);

/* 0 and an event that is valid until the next step, HWCLOCK_END, or an error. */
HWCLOCK_API int hwclock_iterator_next(struct hwclock_iterator *iterator,
				      const struct hwclock_event **event);

/*
 * Go on from @tsc, forwards or backwards. A trace is decoded from the checkpoint
 * before it in the selection's index, or without one from its start.
 */
HWCLOCK_API int hwclock_iterator_seek(struct hwclock_iterator *iterator,
				      uint64_t tsc);

/* The last event's fields in words. Any bytes, or "". */
HWCLOCK_API const char *
hwclock_iterator_detail(struct hwclock_iterator *iterator);

/* Step the zeroed @field through the last event's tracepoint fields. */
HWCLOCK_API bool hwclock_iterator_field(struct hwclock_iterator *iterator,
					struct hwclock_field *field);

#endif /* PERF_HWCLOCK_RECORDING_H */
