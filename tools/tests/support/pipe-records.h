/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For programs that write one of several kinds of small recording, as a pipe on
 * standard output. This shares no code with the library's writer.
 */
#ifndef HWCLOCK_TESTS_PIPE_RECORDS_H
#define HWCLOCK_TESTS_PIPE_RECORDS_H

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "perfdata/format.h"

#define BASIC (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define THREAD (42ULL << 32 | 41) /* pid 41, tid 42 */
#define SECOND 1000000000ULL

#define WORDS(...) \
	(const uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ })
#define RECORD(type, ...) record(type, WORDS(__VA_ARGS__))

static FILE *out;

static inline void put(const void *data, size_t size)
{
	fwrite(data, 1, size, out);
}

static inline void header(uint32_t type, size_t size)
{
	struct perf_event_header head = { .type = type, .size = 8 + size };

	put(&head, sizeof(head));
}

static inline void record(uint32_t type, const void *body, size_t size)
{
	header(type, size);
	put(body, size);
}

static inline void sized_event(struct perf_event_attr attr, uint32_t size,
			       uint64_t id)
{
	char bytes[4096] = "";

	attr.size = size;
	attr.sample_period = 1;
	memcpy(bytes, &attr, sizeof(attr));
	header(PERFDATA_RECORD_ATTR, size + sizeof(id));
	put(bytes, size);
	put(&id, sizeof(id));
}

static inline void event(struct perf_event_attr attr, uint64_t id)
{
	sized_event(attr, PERF_ATTR_SIZE_VER7, id);
}

static inline struct perf_event_attr cpu_clock(int32_t clockid)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.sample_type = BASIC,
		.sample_id_all = 1,
		.use_clockid = clockid != 0,
		.clockid = clockid,
	};
}

static inline void sample(uint64_t time)
{
	RECORD(PERF_RECORD_SAMPLE, 0x1234, THREAD, time);
}

static inline void time_conv(uint64_t shift, uint64_t mult, uint64_t zero,
			     uint64_t from)
{
	RECORD(PERFDATA_RECORD_TIME_CONV, shift, mult, zero, from, 0, 1);
}

struct recording_kind {
	const char *name;
	void (*make)(uint64_t number);
};

/* For the arguments KIND [NUMBER]. Gives an exit status. */
static inline int make_kind(const struct recording_kind *kinds, size_t count,
			    int argc, char **argv)
{
	out = stdout;
	for (size_t i = 0; argc > 1 && i < count; i++) {
		if (strcmp(argv[1], kinds[i].name) != 0)
			continue;
		put(WORDS(PERFDATA_MAGIC, PERFDATA_PIPE_HEADER_SIZE));
		kinds[i].make(argc > 2 ? strtoull(argv[2], NULL, 0) : 0);
		return fflush(out) ? EXIT_FAILURE : EXIT_SUCCESS;
	}
	errx(EXIT_FAILURE, "no such kind");
}

#endif /* HWCLOCK_TESTS_PIPE_RECORDS_H */
