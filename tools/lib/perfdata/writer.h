/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Writing perf.data, as a file or as a pipe: add the events and features,
 * begin, write records, finish, and close.
 *
 * A file that is never finished has data size 0, and starts with the names and
 * features as records, so that what was flushed stays readable.
 *
 * The first failure sticks: later calls write nothing and give it again.
 */
#ifndef HWCLOCK_PERFDATA_WRITER_H
#define HWCLOCK_PERFDATA_WRITER_H

#include "perfdata/format.h"
#include "base/util.h"

struct hwclock_bytes;
struct hwclock_writer;

/* @fd is empty and stays the caller's. @name, for messages, is not copied. */
int hwclock_writer_open(int fd, const char *name, bool pipe,
			struct hwclock_writer **writer);
void hwclock_writer_close(struct hwclock_writer *writer);

/*
 * @attr has @size bytes. It is stored without ns_clockid, and cut to 128 bytes
 * unless some event uses a later field. The names make up EVENT_DESC.
 */
int hwclock_writer_add_event(struct hwclock_writer *writer, const void *attr,
			     size_t size, const char *name, const uint64_t *ids,
			     size_t nr_ids);

/*
 * Set a feature's section. EVENT_DESC and AUXTRACE are the writer's own, and
 * their @data is ignored. Once begun, a pipe takes no more features.
 */
int hwclock_writer_set_feature(struct hwclock_writer *writer,
			       unsigned int feature, const void *data,
			       size_t size);

int hwclock_writer_begin(struct hwclock_writer *writer);

/* Append bytes: records, or parts of them. Small writes are buffered. */
int hwclock_writer_write(struct hwclock_writer *writer, const void *data,
			 size_t size);

/* Append an AUXTRACE record and index it. The caller writes the payload. */
int hwclock_writer_auxtrace(struct hwclock_writer *writer,
			    const struct perfdata_auxtrace *record);

/* While a pipe whose descriptor does not block is full, ask @gives_up once a second. */
void hwclock_writer_set_patience(struct hwclock_writer *writer,
				 bool (*gives_up)(void));

/* Once a file has begun: no record is of the last event after all. A pipe keeps it. */
void hwclock_writer_drop_last_event(struct hwclock_writer *writer);

/* Where the next byte goes. */
uint64_t hwclock_writer_position(const struct hwclock_writer *writer);

/* Overwrite earlier bytes of a file. */
int hwclock_writer_patch(struct hwclock_writer *writer, uint64_t position,
			 const void *data, size_t size);

/* Take back all records of a file from @position on. */
int hwclock_writer_truncate(struct hwclock_writer *writer, uint64_t position);

int hwclock_writer_flush(struct hwclock_writer *writer);
int hwclock_writer_finish(struct hwclock_writer *writer);

/* A growing array of bytes. After a failure to allocate, @failed is set. */
struct hwclock_bytes {
	char *data;
	size_t size, capacity;
	bool failed;
};

/* NULL @data adds zeros. */
void hwclock_bytes_add(struct hwclock_bytes *bytes, const void *data,
		       size_t size);
void hwclock_bytes_u32(struct hwclock_bytes *bytes, uint32_t value);
void hwclock_bytes_u64(struct hwclock_bytes *bytes, uint64_t value);
/* With its terminator, and zeros up to a multiple of 8 bytes. */
void hwclock_bytes_padded(struct hwclock_bytes *bytes, const char *text);
/* The same behind a 32-bit length, as in features. */
void hwclock_bytes_string(struct hwclock_bytes *bytes, const char *text);

#endif /* HWCLOCK_PERFDATA_WRITER_H */
