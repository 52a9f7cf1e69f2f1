// SPDX-License-Identifier: GPL-2.0
/* Any bytes as a perf.data: everything that the reader offers is used. */
#include <string.h>

#include "input.h"
#include "perfdata/tracepoint.h"

static volatile uint64_t sink;

static void require(bool condition)
{
	if (!condition)
		abort();
}

/* So that ASan sees the pointers that callers would follow. */
static void touch(const void *data, size_t size)
{
	if (size)
		sink += *(const char *)data + ((const char *)data)[size - 1];
}

static void warn(void *context __maybe_unused, const char *message)
{
	sink += strlen(message);
}

static void use_sample(const struct hwclock_perfdata *file,
		       const struct hwclock_record *record)
{
	struct hwclock_sample sample;
	char text[200];

	if (hwclock_sample_parse(file, record, &sample))
		return;
	require(sample.time_offset + sizeof(uint64_t) <= record->header->size);
	require(sample.body_size <= record->header->size);
	touch(sample.raw, sample.raw_size);
	touch(sample.aux, sample.aux_size);
	require(hwclock_tracepoint_text(&sample, text, sizeof(text)) <
		sizeof(text));
	sink += hwclock_file_time_to_ticks(&file->time, sample.time);
	sink += hwclock_file_time_to_ns(&file->time, sample.time);
}

static void use_records(const struct hwclock_perfdata *file)
{
	struct hwclock_cursor cursor;
	struct hwclock_record record;
	char last;
	int err;

	hwclock_cursor_init(&cursor, file, 0, file->size);
	while (!(err = hwclock_cursor_next(&cursor, &record))) {
		/* A copy of the exact size, or the buffer would hide overruns. */
		void *copy = malloc(record.header->size);

		require(copy);
		record.header =
			memcpy(copy, record.header, record.header->size);
		use_sample(file, &record);
		free(copy);
		if (record.payload_size)
			require(!hwclock_perfdata_read(file, cursor.pos - 1,
						       &last, 1));
	}
	/* Opening has dealt with all damage. */
	require(err == HWCLOCK_END);
	hwclock_cursor_close(&cursor);
}

static void use_description(const struct hwclock_perfdata *file)
{
	size_t size;
	void *data;

	for (size_t i = 0; i < file->nr_evsels; i++)
		sink += strlen(file->evsels[i]->name);
	for (unsigned int i = 0; i <= PERFDATA_FEAT_PMU_CAPS; i++) {
		require(!hwclock_perfdata_feature(file, i, &data, &size));
		free(data);
	}
	sink += hwclock_timebase_tsc_khz(&file->time);
	if (file->pt)
		free(hwclock_pt_info_build(file->pt));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct hwclock_perfdata_opts opts = { .warn = warn };
	const char *path = input_file(0, data, size);
	struct hwclock_perfdata *file;

	if (!hwclock_perfdata_open(path, &opts, &file)) {
		use_description(file);
		use_records(file);
		hwclock_perfdata_close(file);
	}
	return 0;
}
