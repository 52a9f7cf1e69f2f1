// SPDX-License-Identifier: GPL-2.0
/* The records that tie a recording to the TSC. */
#include <stdlib.h>

#include "../host/report.h"
#include "perfdata/timebase.h"
#include "output.h"

/* Append when @position is 0, and otherwise overwrite. */
static int put(struct output *output, uint64_t position, const void *data,
	       size_t size)
{
	struct hwclock_writer *writer = output->sink.writer;

	return position ? hwclock_writer_patch(writer, position, data, size) :
			  hwclock_writer_write(writer, data, size);
}

static int put_conv(struct output *output, uint64_t position,
		    const struct hwclock_conv *conv, uint64_t from)
{
	struct perfdata_time_conv record = hwclock_time_conv_record(conv, from);

	if (!position)
		output->time.conv_position =
			hwclock_writer_position(output->sink.writer);
	return put(output, position, &record, sizeof(record));
}

static int put_pt_info(struct output *output, uint64_t position)
{
	struct hwclock_pt_info *info = &output->plan->pt_info;
	struct perfdata_auxtrace_info *record;
	int err;

	if (!output->plan->pt)
		return 0;
	info->conv = output->clock->pieces[0].conv;
	info->cap_user_time_zero = true;
	info->ns_shift = output->clock->ns.shift;
	info->ns_mult = output->clock->ns.mult;
	record = hwclock_pt_info_build(info);
	if (!record)
		return HWCLOCK_ESYS;
	err = put(output, position, record, record->header.size);
	free(record);
	return err;
}

int output_time(struct output *output)
{
	const struct hwclock_clock *clock = output->clock;

	if (clock->id == CLOCK_PERF_HW_CLOCK)
		put_conv(output, 0, &clock->ns, 0);
	put_conv(output, 0, &clock->pieces[0].conv, 0);
	output->time.pieces = 1;
	output->time.pt_info_position =
		hwclock_writer_position(output->sink.writer);
	return put_pt_info(output, 0);
}

int output_update_time(struct output *output)
{
	struct written_time *written = &output->time;
	struct hwclock_clock *clock = output->clock;
	const struct hwclock_clock_piece *piece;
	uint64_t last_update = clock->updated;
	int changed, err;

	changed = written->failed ? 0 : hwclock_clock_update(clock);
	if (changed < 0) {
		report_warning("%s; later times may be wrong", hwclock_error());
		written->failed = true;
	}
	if (changed <= 0)
		return 0;
	piece = &clock->pieces[clock->nr_pieces - 1];
	if (clock->nr_pieces > written->pieces) {
		written->pieces = clock->nr_pieces;
		return put_conv(output, 0, &piece->conv, piece->from);
	}
	if (output->sink.pipe) {
		written->refinements++;
		return put_conv(output, 0, &piece->conv, last_update);
	}

	/* In a file the better line replaces the first, for perf's sake too. */
	err = put_conv(output, written->conv_position, &piece->conv,
		       piece->from);
	if (err || clock->nr_pieces > 1)
		return err;
	return put_pt_info(output, written->pt_info_position);
}

int output_restore_time(struct output *output)
{
	const struct hwclock_clock *clock = output->clock;
	const struct hwclock_clock_piece *piece;
	int err = 0;

	while (!err && output->time.pieces < clock->nr_pieces) {
		piece = &clock->pieces[output->time.pieces++];
		err = put_conv(output, 0, &piece->conv, piece->from);
	}
	return err;
}
