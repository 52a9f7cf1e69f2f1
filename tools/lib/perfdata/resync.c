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

static inline bool is_plausible(const struct perf_event_header *header)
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

/*
 * Read the header at @pos, and set @next to where it says that the next record
 * starts. @next is 0 if no record can be at @pos: its size is less than a
 * header's, or runs past the end.
 */
static int follow_size(const struct hwclock_perfdata *file, uint64_t pos,
		       struct perf_event_header *header, uint64_t *next)
{
	struct perfdata_auxtrace record = { 0 };
	uint64_t left = file->size - pos, payload;
	int err;

	*next = 0;
	err = hwclock_perfdata_read(file, pos, &record,
				    min_u64(left, sizeof(record)));
	if (err)
		return err;
	*header = record.header;
	payload = hwclock_record_payload(&record.header);
	if (header->size >= sizeof(*header) && header->size <= left &&
	    payload <= left - header->size)
		*next = pos + header->size + payload;
	return 0;
}

/* Whether good records follow one another from @pos, for a while or to the end. */
static int starts_chain(const struct hwclock_perfdata *file, uint64_t pos,
			bool *starts)
{
	*starts = false;
	for (int i = 0; i < CHAIN && pos < file->size; i++) {
		struct perf_event_header header;
		int err = follow_size(file, pos, &header, &pos);

		if (err || !pos || !is_whole(&header))
			return err;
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

/*
 * Follow the sizes from @pos, whatever the types are, until they lead to good
 * records, to the end, or to a place where no record can be. The last never
 * happens in a sound file.
 */
static int look_ahead(const struct hwclock_perfdata *file, uint64_t pos,
		      struct lookahead *ahead)
{
	int nr_good = 0;

	*ahead = (struct lookahead){ .end = pos };
	while (nr_good < CHAIN && ahead->end < file->size) {
		struct perf_event_header header;
		uint64_t next;
		int err = follow_size(file, ahead->end, &header, &next);

		if (err)
			return err;
		if (!next) {
			ahead->broken = true;
			break;
		}
		nr_good = is_whole(&header) ? nr_good + 1 : 0;
		ahead->end = next;
	}
	return 0;
}

/* Whether @record and the header behind it both look as records do. */
static int looks_sound(const struct hwclock_cursor *cursor,
		       const struct hwclock_record *record, bool *sound)
{
	struct perf_event_header after;
	int err;

	*sound = is_plausible(record->header);
	if (cursor->file->size - cursor->pos < sizeof(after)) {
		*sound &= record->payload_size ==
			  hwclock_record_payload(record->header);
		return 0;
	}
	err = hwclock_cursor_peek(cursor, &after);
	if (err)
		return err;
	*sound &= is_plausible(&after);
	return 0;
}

void hwclock_resync_count_sound(struct hwclock_cursor *cursor,
				uint64_t counts[PERFDATA_RECORD_TYPES])
{
	struct perf_event_header header, after;
	size_t head = cursor->head;

	if (cursor->tail - head < sizeof(header))
		return;
	memcpy(&header, cursor->buf + head, sizeof(header));
	if (!is_plausible(&header))
		return;
	while (header.type < KERNEL_TYPES &&
	       header.size + sizeof(after) <= cursor->tail - head) {
		memcpy(&after, cursor->buf + head + header.size, sizeof(after));
		if (!is_plausible(&after) ||
		    (header.type != PERF_RECORD_SAMPLE && !is_whole(&header)))
			break;
		counts[header.type]++;
		head += header.size;
		header = after;
	}
	cursor->pos += head - cursor->head;
	cursor->head = head;
}

int hwclock_resync_check(const struct hwclock_cursor *cursor,
			 const struct hwclock_record *record,
			 struct lookahead *ahead, uint64_t *next)
{
	const struct hwclock_perfdata *file = cursor->file;
	bool sound;
	int err;

	*next = cursor->pos;
	err = looks_sound(cursor, record, &sound);
	if (err || likely(sound))
		return err;
	if (record->pos >= ahead->end) {
		err = look_ahead(file, record->pos, ahead);
		if (err)
			return err;
	}
	/* A payload can look like records, so search it only if a size is wrong. */
	if (!ahead->broken)
		return 0;
	return hwclock_resync_find(file, record->pos + sizeof(*record->header),
				   cursor->pos, next);
}
