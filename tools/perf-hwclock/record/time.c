// SPDX-License-Identifier: GPL-2.0
/* The records that tie a recording to the TSC. */
#include "../message.h"
#include "perfdata/timebase.h"
#include "session.h"

/* Append when @position is 0, and otherwise overwrite. */
static int put(struct session *session, uint64_t position, const void *data,
	       size_t size)
{
	struct hwclock_writer *writer = session->sink.writer;

	return position ? hwclock_writer_patch(writer, position, data, size) :
			  hwclock_writer_write(writer, data, size);
}

static int put_conv(struct session *session, uint64_t position,
		    const struct hwclock_conv *conv, uint64_t from)
{
	struct perfdata_time_conv record = hwclock_time_conv_record(conv, from);

	if (!position)
		session->time.conv_position =
			hwclock_writer_position(session->sink.writer);
	return put(session, position, &record, sizeof(record));
}

static int put_pt_info(struct session *session, uint64_t position)
{
	struct hwclock_pt_info *info = &session->plan->pt_info;
	struct perfdata_auxtrace_info *record;
	int err;

	if (!session->plan->pt)
		return 0;
	info->conv = session->clock->pieces[0].conv;
	info->cap_user_time_zero = true;
	info->ns_shift = session->clock->ns.shift;
	info->ns_mult = session->clock->ns.mult;
	record = hwclock_pt_info_build(info);
	if (!record)
		return HWCLOCK_ESYS;
	err = put(session, position, record, record->header.size);
	free(record);
	return err;
}

int session_write_time(struct session *session)
{
	const struct hwclock_clock *clock = session->clock;

	if (clock->id == CLOCK_PERF_HW_CLOCK)
		put_conv(session, 0, &clock->ns, 0);
	put_conv(session, 0, &clock->pieces[0].conv, 0);
	session->time.pieces = 1;
	session->time.pt_info_position =
		hwclock_writer_position(session->sink.writer);
	return put_pt_info(session, 0);
}

int session_update_time(struct session *session)
{
	struct written_time *written = &session->time;
	struct hwclock_clock *clock = session->clock;
	const struct hwclock_clock_piece *piece;
	uint64_t last_update = clock->updated;
	int changed, err;

	changed = written->failed ? 0 : hwclock_clock_update(clock);
	if (changed < 0) {
		pr_warning("%s; later times may be wrong", hwclock_error());
		written->failed = true;
	}
	if (changed <= 0)
		return 0;
	piece = &clock->pieces[clock->nr_pieces - 1];
	if (clock->nr_pieces > written->pieces) {
		written->pieces = clock->nr_pieces;
		return put_conv(session, 0, &piece->conv, piece->from);
	}
	if (session->sink.pipe) {
		written->refinements++;
		return put_conv(session, 0, &piece->conv, last_update);
	}

	/* In a file the better line replaces the first, for perf's sake too. */
	err = put_conv(session, written->conv_position, &piece->conv,
		       piece->from);
	if (err || clock->nr_pieces > 1)
		return err;
	return put_pt_info(session, written->pt_info_position);
}
