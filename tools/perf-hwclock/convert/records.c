// SPDX-License-Identifier: GPL-2.0
/* The records of a converted recording. */
#include <string.h>

#include "../message.h"
#include "../progress.h"
#include "perfdata/sample.h"
#include "rewrite.h"

#define PROGRESS_STEP (8 << 20)

static const struct hwclock_conv identity = { .mult = 1 };

uint64_t rewrite_time(const struct rewrite *rewrite, uint64_t time)
{
	const struct hwclock_timebase *base = &rewrite->file->time;

	if (time >= PERFDATA_FIRST_FALSE_TIME)
		return time;
	return rewrite->to_ticks ? hwclock_file_time_to_ticks(base, time) :
				   hwclock_file_time_to_ns(base, time);
}

static void put_time_conv(struct rewrite *rewrite,
			  const struct hwclock_conv *conv, uint64_t from_ticks)
{
	struct perfdata_time_conv record =
		hwclock_time_conv_record(conv, from_ticks);

	hwclock_writer_write(rewrite->writer, &record, sizeof(record));
}

/* Unpatched perf goes by the last, which for ticks must be the identity. */
static void put_time_convs(struct rewrite *rewrite)
{
	const struct hwclock_timebase *base = &rewrite->file->time;

	for (size_t i = 0; i < base->nr_pieces; i++) {
		put_time_conv(rewrite, &base->pieces[i].conv,
			      base->pieces[i].from_ticks);
		if (rewrite->to_ticks)
			put_time_conv(rewrite, &identity, 0);
	}
}

static int put_pt_info(struct rewrite *rewrite)
{
	const struct hwclock_timebase *base = &rewrite->file->time;
	struct hwclock_pt_info info = *rewrite->pt;
	struct perfdata_auxtrace_info *record;
	int err;

	if (rewrite_changes_unit(rewrite)) {
		const struct hwclock_conv *ns = &base->pieces[0].conv;

		info.conv = rewrite->to_ticks ? identity : *ns;
		info.cap_user_time_zero = true;
		info.ns_shift = ns->shift;
		info.ns_mult = ns->mult;
	}
	record = hwclock_pt_info_build(&info);
	if (!record)
		return HWCLOCK_ESYS;
	/* On other clocks, the places of the two ns words are upstream's. */
	if (!rewrite_changes_unit(rewrite) && !hwclock_timebase_is_ours(base))
		record->header.size -= 2 * sizeof(uint64_t);
	err = hwclock_writer_write(rewrite->writer, record,
				   record->header.size);
	free(record);
	return err;
}

/* What is left of a payload that was cut becomes a whole one. */
static int put_auxtrace(struct rewrite *rewrite,
			const struct hwclock_record *record)
{
	struct perfdata_auxtrace aux =
		*(const struct perfdata_auxtrace *)record->header;
	uint64_t pos = record->payload_pos, left = record->payload_size;
	static char buf[256 << 10];
	size_t padding = 0;
	int err;

	if (left < aux.size)
		padding = ROUND_UP(left, 8) - left;
	aux.header.size = sizeof(aux);
	aux.size = left + padding;
	err = hwclock_writer_auxtrace(rewrite->writer, &aux);
	while (!err && left) {
		size_t size = left < sizeof(buf) ? left : sizeof(buf);

		err = hwclock_perfdata_read(rewrite->file, pos, buf, size);
		if (!err)
			err = hwclock_writer_write(rewrite->writer, buf, size);
		pos += size;
		left -= size;
	}
	return err ? err :
		     hwclock_writer_write(rewrite->writer, &(uint64_t){ 0 },
					  padding);
}

/* Where a record has a time of its own, besides that of its sample ID. */
static size_t own_time_offset(const struct perf_event_header *header)
{
	const struct perfdata_auxtrace_error *error = (const void *)header;

	switch (header->type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return offsetof(struct perfdata_task, time);
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		return offsetof(struct perfdata_throttle, time);
	case PERFDATA_RECORD_AUXTRACE_ERROR:
		return error->format ?
			       offsetof(struct perfdata_auxtrace_error, time) :
			       0;
	default:
		return 0;
	}
}

static void convert_at(struct rewrite *rewrite, char *record, size_t offset)
{
	uint64_t time;

	if (!offset)
		return;
	memcpy(&time, record + offset, sizeof(time));
	rewrite->nr_times += time && time < PERFDATA_FIRST_FALSE_TIME;
	time = rewrite_time(rewrite, time);
	memcpy(record + offset, &time, sizeof(time));
}

/* False when the time cannot be found, and would stay in the old unit. */
static bool convert_times(struct rewrite *rewrite,
			  const struct hwclock_record *record, char *copy)
{
	struct hwclock_sample sample;

	if (hwclock_sample_parse(rewrite->file, record, &sample)) {
		if (!rewrite->nr_dropped++) {
			progress_clear();
			pr_warning("%s", hwclock_error());
		}
		return false;
	}
	convert_at(rewrite, copy, sample.time_offset);
	convert_at(rewrite, copy, own_time_offset(record->header));
	return true;
}

static int put_copy(struct rewrite *rewrite,
		    const struct hwclock_record *record)
{
	const struct perf_event_header *header = record->header;
	static union {
		struct perf_event_header header;
		char bytes[UINT16_MAX + 1];
	} copy;
	size_t size = header->size, padded = ROUND_UP(size, 8);

	memcpy(&copy, header, size);
	if (rewrite_changes_unit(rewrite) &&
	    !convert_times(rewrite, record, copy.bytes))
		return 0;
	/* Older perf wrote some of its own with sizes that perf 7.3 refuses. */
	if (header->type >= PERFDATA_RECORD_USER_START &&
	    padded <= UINT16_MAX) {
		memset(copy.bytes + size, 0, padded - size);
		copy.header.size = padded;
	}
	return hwclock_writer_write(rewrite->writer, &copy, copy.header.size);
}

static bool is_left_out(const struct rewrite *rewrite, uint32_t type)
{
	switch (type) {
	/* The writer has put these where the output's form has them. */
	case PERFDATA_RECORD_ATTR:
	case PERFDATA_RECORD_FEATURE:
	case PERFDATA_RECORD_TRACING_DATA:
	/* perf 6.1 and 6.12 stop at it, and it only annotates BPF programs. */
	case PERFDATA_RECORD_BPF_METADATA:
		return true;
	case PERFDATA_RECORD_TIME_CONV:
		return rewrite_changes_unit(rewrite);
	/* A directory's files overlap in time; perf must sort them whole. */
	case PERFDATA_RECORD_FINISHED_ROUND:
		return hwclock_perfdata_nr_parts(rewrite->file) > 1;
	default:
		return false;
	}
}

static int put_record(struct rewrite *rewrite,
		      const struct hwclock_record *record)
{
	const struct perf_event_header *header = record->header;

	if (is_left_out(rewrite, header->type))
		return 0;
	if (header->type == PERFDATA_RECORD_AUXTRACE)
		return put_auxtrace(rewrite, record);
	if (header->type == PERFDATA_RECORD_AUXTRACE_INFO && rewrite->pt)
		return put_pt_info(rewrite);
	return put_copy(rewrite, record);
}

/* A file with no records would look like one whose writer was killed. */
static int finish(struct rewrite *rewrite, uint64_t start)
{
	struct perf_event_header round = {
		.type = PERFDATA_RECORD_FINISHED_ROUND,
		.size = sizeof(round),
	};

	if (hwclock_writer_position(rewrite->writer) == start)
		hwclock_writer_write(rewrite->writer, &round, sizeof(round));
	return hwclock_writer_finish(rewrite->writer);
}

int rewrite_records(struct rewrite *rewrite)
{
	const struct hwclock_perfdata *file = rewrite->file;
	uint64_t start = hwclock_writer_position(rewrite->writer);
	const char *activity = "Writing";
	uint64_t next_progress = 0;
	struct hwclock_cursor cursor;
	struct hwclock_record record;
	int err = 0;

	if (rewrite_changes_unit(rewrite))
		put_time_convs(rewrite);
	hwclock_cursor_init(&cursor, file, 0, file->size);
	while (!err && !(err = hwclock_cursor_next(&cursor, &record))) {
		if (record.pos >= next_progress) {
			progress_show(&activity, record.pos, file->size);
			next_progress = record.pos + PROGRESS_STEP;
		}
		err = put_record(rewrite, &record);
	}
	hwclock_cursor_close(&cursor);
	progress_clear();
	return err == HWCLOCK_END ? finish(rewrite, start) : err;
}
