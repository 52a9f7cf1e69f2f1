// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "perfdata/sample-reader.h"

#define NEAR (64 << 10)

/* One that has read @pos already, or else the closest before it. */
static struct hwclock_cursor *cursor_for(struct sample_reader *reader,
					 uint64_t pos)
{
	struct hwclock_cursor *best = NULL;
	uint64_t least = NEAR;

	for (size_t i = 0; i < SAMPLE_READER_CURSORS; i++) {
		struct hwclock_cursor *cursor = &reader->cursors[i];

		if (cursor->file && cursor_has(cursor, pos))
			return cursor;
		if (cursor->file && pos - cursor->pos < least) {
			least = pos - cursor->pos;
			best = cursor;
		}
	}
	return best  ?:
		       &reader->cursors[reader->next_victim++ %
					SAMPLE_READER_CURSORS];
}

const struct hwclock_sample *
hwclock_sample_read(struct sample_reader *reader,
		    const struct hwclock_perfdata *file,
		    hwclock_record_t wanted)
{
	struct hwclock_cursor *cursor;
	struct hwclock_record record;

	if (!wanted || wanted == reader->record)
		return wanted ? &reader->sample : NULL;
	cursor = cursor_for(reader, wanted - 1);
	if (!cursor->file)
		hwclock_cursor_init(cursor, file, 0, 0);
	hwclock_cursor_seek(cursor, wanted - 1, file->size);
	reader->record = 0;
	if (hwclock_cursor_next(cursor, &record) ||
	    record.header->type != PERF_RECORD_SAMPLE ||
	    hwclock_sample_parse(file, &record, &reader->sample))
		return NULL;
	reader->record = wanted;
	return &reader->sample;
}

void hwclock_sample_reader_free(struct sample_reader *reader)
{
	for (size_t i = 0; i < SAMPLE_READER_CURSORS; i++)
		hwclock_cursor_close(&reader->cursors[i]);
}
