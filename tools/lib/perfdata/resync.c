// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Finding the records again after a wrong size. They carry no marker, but few
 * words pass for a header, and each header says where the next one must be.
 */
#include <stdlib.h>

#include "perfdata/private.h"

/* This many headers in a row are no accident. */
#define CHAIN 4
#define SEARCH_SIZE (16 << 10)
#define MISC_UNUSED 0x0ff8
/* The kernel numbers its types from 1, and perf from 64. Both may add some. */
#define KERNEL_TYPES 32
#define SIMPLEPERF_TYPES 32768

static bool is_plausible(const struct perf_event_header *header)
{
	uint32_t type = header->type;

	if (type < KERNEL_TYPES)
		return type && header->size &&
		       !(header->size % sizeof(uint64_t)) &&
		       !(header->misc & MISC_UNUSED);
	return header->size >= sizeof(*header) &&
	       ((type >= PERFDATA_RECORD_USER_START &&
		 type < PERFDATA_RECORD_TYPES) ||
		type - SIMPLEPERF_TYPES < PERFDATA_RECORD_TYPES);
}

static bool is_whole(const struct perf_event_header *header)
{
	return is_plausible(header) &&
	       header->size >= hwclock_record_min_size(header->type);
}

/* Whether good records follow one another from @pos, for a while or to the end. */
static int starts_chain(const struct hwclock_perfdata *file, uint64_t pos,
			bool *starts)
{
	*starts = false;
	for (int i = 0; i < CHAIN && pos < file->size; i++) {
		struct perfdata_auxtrace record = { 0 };
		uint64_t left = file->size - pos;
		int err = hwclock_perfdata_read(
			file, pos, &record,
			left < sizeof(record) ? left : sizeof(record));

		if (err || !is_whole(&record.header) ||
		    record.header.size > left ||
		    hwclock_record_payload(&record.header) >
			    left - record.header.size)
			return err;
		pos += record.header.size +
		       hwclock_record_payload(&record.header);
	}
	*starts = true;
	return 0;
}

int hwclock_resync_find(const struct hwclock_perfdata *file, uint64_t from,
			uint64_t until, uint64_t *found)
{
	const size_t width = sizeof(struct perf_event_header);
	unsigned char bytes[SEARCH_SIZE];

	*found = until;
	while (from < until && file->size - from >= width) {
		uint64_t left = file->size - from;
		size_t size = left < sizeof(bytes) ? left : sizeof(bytes);
		int err = hwclock_perfdata_read(file, from, bytes, size);

		for (size_t at = 0; !err && at + width <= size && from < until;
		     at++, from++) {
			struct perf_event_header header;
			bool starts = false;

			memcpy(&header, bytes + at, width);
			if (is_whole(&header))
				err = starts_chain(file, from, &starts);
			if (starts) {
				*found = from;
				return 0;
			}
		}
		if (err)
			return err;
	}
	return 0;
}

/* Whether whole records fill @outer from @at to its very end. */
static bool ends_in_records(const struct perf_event_header *outer, size_t at)
{
	while (at + sizeof(*outer) <= outer->size) {
		const struct perf_event_header *inner =
			(const void *)((const char *)outer + at);

		if (!is_whole(inner) || inner->size % sizeof(uint64_t))
			return false;
		at += inner->size;
	}
	return at == outer->size;
}

/*
 * Records are much alike in size, so one with a bit too many often ends just
 * where a later one does. This is its size without that bit, or 0.
 */
static size_t size_before_flip(const struct perf_event_header *header)
{
	if (header->size % sizeof(uint64_t))
		return 0;
	for (unsigned int bits = header->size; bits; bits &= bits - 1) {
		size_t size = header->size - (bits & -bits);

		if (size && ends_in_records(header, size))
			return size;
	}
	return 0;
}

int hwclock_resync_check(const struct hwclock_cursor *cursor,
			 const struct hwclock_record *record, uint64_t *next)
{
	const struct perf_event_header *header = record->header;
	const struct hwclock_perfdata *file = cursor->file;
	size_t size = size_before_flip(header);
	struct perf_event_header after;
	int err;

	*next = size ? record->pos + size : cursor->pos;
	if (size)
		return 0;
	if (file->size - cursor->pos >= sizeof(after)) {
		err = hwclock_cursor_peek(cursor, &after);
		if (err || (is_plausible(&after) && is_plausible(header)))
			return err;
	} else if (is_plausible(header) &&
		   record->payload_size == hwclock_record_payload(header)) {
		return 0;
	}
	return hwclock_resync_find(file, record->pos + sizeof(*header),
				   cursor->pos, next);
}
