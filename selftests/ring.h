/* SPDX-License-Identifier: GPL-2.0 */
/* The times in a ring buffer, and the counter to compare them with. */
#ifndef PERF_HW_CLOCK_RING_H
#define PERF_HW_CLOCK_RING_H

#include "common.h"

#ifdef __x86_64__
#define CAN_READ_COUNTER true

static inline __u64 read_counter(void)
{
	__u32 low, high;

	asm volatile("lfence; rdtsc; lfence"
		     : "=a"(low), "=d"(high)
		     :
		     : "memory");
	return (__u64)high << 32 | low;
}
#else
#define CAN_READ_COUNTER false

static inline __u64 read_counter(void)
{
	return 0;
}
#endif

static inline __u64 to_time(const struct perf_event_mmap_page *ring,
			    __u64 ticks)
{
	__u64 high = ticks >> ring->time_shift;
	__u64 low = ticks - (high << ring->time_shift);

	return ring->time_zero + high * ring->time_mult +
	       (low * ring->time_mult >> ring->time_shift);
}

/* The time that a record written to @ring at this moment would have. */
static inline __u64 now(const struct perf_event_mmap_page *ring)
{
	return to_time(ring, read_counter());
}

/*
 * Consume all records and return the time of the first or last one of @type, or
 * 0. The time is the last word of every record here, and words never wrap.
 */
static inline __u64 take_time(struct perf_event_mmap_page *ring, __u32 type,
			      bool first)
{
	__u64 head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	char *data = (char *)ring + ring->data_offset;
	__u64 tail = ring->data_tail, time = 0;

	while (tail != head) {
		struct perf_event_header header;

		memcpy(&header, data + tail % ring->data_size, sizeof(header));
		tail += header.size;
		if (header.type == type && !(first && time))
			memcpy(&time, data + (tail - 8) % ring->data_size, 8);
	}
	__atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
	return time;
}

static inline __u64 first_time(struct perf_event_mmap_page *ring, __u32 type)
{
	return take_time(ring, type, true);
}

static inline __u64 last_time(struct perf_event_mmap_page *ring, __u32 type)
{
	return take_time(ring, type, false);
}

/* Why this clock's times cannot be compared with the counter, or NULL. */
static inline const char *timing_missing(int clockid)
{
	const char *missing = clock_missing(clockid);

	if (!missing && !CAN_READ_COUNTER)
		return "cannot read this architecture's counter";
	return missing;
}

#endif /* PERF_HW_CLOCK_RING_H */
