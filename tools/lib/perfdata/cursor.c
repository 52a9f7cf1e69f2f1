// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Stepping from record to record. */
#include <stdlib.h>

#include "perfdata/private.h"

#define MIN_WINDOW 4096
#define MAX_WINDOW (128 << 10)

static const uint8_t min_sizes[PERFDATA_RECORD_TYPES] = {
	[PERF_RECORD_LOST] = sizeof(struct perfdata_lost),
	[PERF_RECORD_COMM] = sizeof(struct perfdata_comm),
	[PERF_RECORD_EXIT] = sizeof(struct perfdata_task),
	[PERF_RECORD_THROTTLE] = sizeof(struct perfdata_throttle),
	[PERF_RECORD_UNTHROTTLE] = sizeof(struct perfdata_throttle),
	[PERF_RECORD_FORK] = sizeof(struct perfdata_task),
	[PERF_RECORD_AUX] = sizeof(struct perfdata_aux),
	[PERF_RECORD_ITRACE_START] = sizeof(struct perfdata_itrace_start),
	[PERF_RECORD_LOST_SAMPLES] = sizeof(struct perfdata_lost_samples),
	[PERF_RECORD_SWITCH_CPU_WIDE] = sizeof(struct perfdata_switch_cpu_wide),
	[PERFDATA_RECORD_ATTR] =
		sizeof(struct perf_event_header) + PERF_ATTR_SIZE_VER0,
	[PERFDATA_RECORD_TRACING_DATA] = sizeof(struct perfdata_tracing_data),
	[PERFDATA_RECORD_ID_INDEX] = sizeof(struct perfdata_id_index),
	[PERFDATA_RECORD_AUXTRACE_INFO] = sizeof(struct perfdata_auxtrace_info),
	[PERFDATA_RECORD_AUXTRACE] = sizeof(struct perfdata_auxtrace),
	[PERFDATA_RECORD_AUXTRACE_ERROR] =
		sizeof(struct perfdata_auxtrace_error),
	[PERFDATA_RECORD_EVENT_UPDATE] = sizeof(struct perfdata_event_update),
	[PERFDATA_RECORD_TIME_CONV] = PERFDATA_TIME_CONV_OLD_SIZE,
	[PERFDATA_RECORD_FEATURE] = sizeof(struct perfdata_feature_record),
	[PERFDATA_RECORD_COMPRESSED2] = sizeof(struct perfdata_compressed2),
};

size_t hwclock_record_min_size(uint32_t type)
{
	return type < PERFDATA_RECORD_TYPES ? min_sizes[type] : 0;
}

bool hwclock_tracing_data_is_inside(const struct perf_event_header *header)
{
	const struct perfdata_tracing_data *record = (const void *)header;

	return record->size > sizeof(uint32_t) &&
	       header->size >= TRACING_DATA_INSIDE + record->size;
}

uint64_t hwclock_record_payload(const struct perf_event_header *header)
{
	if (header->type == PERFDATA_RECORD_AUXTRACE &&
	    header->size >= sizeof(struct perfdata_auxtrace))
		return ((const struct perfdata_auxtrace *)header)->size;
	if (header->type == PERFDATA_RECORD_TRACING_DATA &&
	    header->size >= sizeof(struct perfdata_tracing_data) &&
	    !hwclock_tracing_data_is_inside(header))
		return ((const struct perfdata_tracing_data *)header)->size;
	return 0;
}

void hwclock_cursor_init(struct hwclock_cursor *cursor,
			 const struct hwclock_perfdata *file, uint64_t pos,
			 uint64_t end)
{
	*cursor = (struct hwclock_cursor){
		.file = file,
		.pos = pos,
		.end = end,
		.window = MIN_WINDOW,
	};
}

void hwclock_cursor_seek(struct hwclock_cursor *cursor, uint64_t pos,
			 uint64_t end)
{
	if (cursor_has(cursor, pos)) {
		cursor->head += pos - cursor->pos;
	} else {
		/* After a long jump, another probably comes soon: read little. */
		if (pos - cursor->pos >
		    cursor->tail - cursor->head + MIN_WINDOW)
			cursor->window = MIN_WINDOW;
		cursor->intact = cursor->head = cursor->tail = 0;
		cursor->part_end = 0;
	}
	cursor->pos = pos;
	cursor->end = end;
}

void hwclock_cursor_close(struct hwclock_cursor *cursor)
{
	free(cursor->buf);
	cursor->buf = NULL;
	cursor->capacity = cursor->intact = cursor->head = cursor->tail = 0;
}

/* Have @need bytes in the buffer, which never reaches into the next part. */
static int fill(struct hwclock_cursor *cursor, size_t need)
{
	size_t have = cursor->tail - cursor->head;
	uint64_t left, size;
	int err;

	if (cursor->pos >= cursor->part_end) {
		const struct perfdata_part *part =
			hwclock_perfdata_part(cursor->file, cursor->pos);

		cursor->part_end = part->start + part->source.size;
	}
	left = cursor->part_end - cursor->pos;
	if (need > left)
		return hwclock_fail(
			HWCLOCK_EDATA,
			"a record is cut short or runs past the end");
	size = cursor->window < left ? cursor->window : left;
	if (size > cursor->end - cursor->pos)
		size = cursor->end - cursor->pos;
	if (size < need)
		size = need;

	if (have)
		memmove(cursor->buf, cursor->buf + cursor->head, have);
	cursor->intact = cursor->head = 0;
	cursor->tail = have;
	err = hwclock_grow(&cursor->buf, &cursor->capacity, size, 1);
	if (!err)
		err = hwclock_perfdata_read(cursor->file, cursor->pos + have,
					    cursor->buf + have, size - have);
	if (err)
		return err;
	cursor->tail = size;
	if (cursor->window < MAX_WINDOW)
		cursor->window *= 2;
	return 0;
}

static inline int have_bytes(struct hwclock_cursor *cursor, size_t need)
{
	if (likely(cursor->tail - cursor->head >= need))
		return 0;
	return fill(cursor, need);
}

static void skip_payload(struct hwclock_cursor *cursor,
			 struct hwclock_record *record)
{
	uint64_t claimed = hwclock_record_payload(record->header);
	uint64_t left = cursor->part_end - cursor->pos;

	record->payload_size = claimed < left ? claimed : left;
	hwclock_cursor_seek(cursor, cursor->pos + record->payload_size,
			    cursor->end);
}

static void skip_holes(struct hwclock_cursor *cursor)
{
	const struct hwclock_perfdata *file = cursor->file;
	const struct perfdata_hole *hole = &file->holes[last_at_most(
		file->holes, file->nr_holes, sizeof(*hole), cursor->pos)];

	if (hole->start == cursor->pos)
		hwclock_cursor_seek(cursor, hole->end, cursor->end);
}

int hwclock_cursor_peek(const struct hwclock_cursor *cursor,
			struct perf_event_header *header)
{
	if (unlikely(cursor->tail - cursor->head < sizeof(*header)))
		return hwclock_perfdata_read(cursor->file, cursor->pos, header,
					     sizeof(*header));
	memcpy(header, cursor->buf + cursor->head, sizeof(*header));
	return 0;
}

static inline int step(struct hwclock_cursor *cursor,
		       struct hwclock_record *record)
{
	struct perf_event_header header;
	unsigned char *at;
	size_t skew;
	int err;

	if (unlikely(cursor->file->nr_holes))
		skip_holes(cursor);
	if (cursor->pos >= cursor->end)
		return HWCLOCK_END;
	err = have_bytes(cursor, sizeof(header));
	if (err)
		return err;
	memcpy(&header, cursor->buf + cursor->head, sizeof(header));
	if (unlikely(header.size < sizeof(header)))
		return hwclock_fail(HWCLOCK_EDATA,
				    "a record has the impossible size %u",
				    header.size);
	err = have_bytes(cursor, header.size);
	if (err)
		return err;

	/* Some of perf's records have odd sizes. The bytes before are spent. */
	at = cursor->buf + cursor->head;
	skew = cursor->head % sizeof(uint64_t);
	if (unlikely(skew)) {
		at = memmove(at - skew, at, header.size);
		cursor->intact = cursor->head + header.size;
	}

	record->header = (const struct perf_event_header *)at;
	record->pos = cursor->pos;
	cursor->head += header.size;
	cursor->pos += header.size;
	record->payload_pos = cursor->pos;
	record->payload_size = 0;
	if (unlikely(header.type >= PERFDATA_RECORD_USER_START))
		skip_payload(cursor, record);
	return 0;
}

int hwclock_cursor_step(struct hwclock_cursor *cursor,
			struct hwclock_record *record)
{
	return step(cursor, record);
}

int hwclock_cursor_next(struct hwclock_cursor *cursor,
			struct hwclock_record *record)
{
	char where[PERFDATA_WHERE_MAX];
	int err;

	while (!(err = step(cursor, record))) {
		const struct perf_event_header *header = record->header;

		if (likely(header->size >=
			   hwclock_record_min_size(header->type)))
			return 0;
	}
	if (err != HWCLOCK_EDATA)
		return err;
	/* Opening found a record here. */
	return hwclock_fail(err, "%s: the file changed while it was being read",
			    hwclock_perfdata_where(cursor->file, cursor->pos,
						   where));
}
