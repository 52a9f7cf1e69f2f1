// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "pt/stream.h"

/* No real PSB+ is half as long. */
#define PSB_PLUS_MAX 512
#define MIN_READ 256
#define PAST_GOAL (8 << 10)

int hwclock_pt_stream_break(struct pt_stream *stream, enum pt_break how,
			    uint64_t offset, uint64_t reference)
{
	struct pt_run *last =
		stream->nr_runs ? &stream->runs[stream->nr_runs - 1] : NULL;
	int err;

	/* Breaks with nothing between them are one. */
	if (last && last->start == last->end)
		stream->nr_runs--;
	else if (last)
		last->after = how;
	err = hwclock_grow(&stream->runs, &stream->runs_capacity,
			   stream->nr_runs + 1, sizeof(*stream->runs));
	if (err)
		return err;
	stream->runs[stream->nr_runs++] = (struct pt_run){
		.start = stream->size,
		.end = stream->size,
		.offset = offset,
		.reference = reference,
		.before = how,
		.after = how == PT_BREAK_SNAPSHOT ? how : PT_BREAK_NONE,
	};
	return 0;
}

int hwclock_pt_stream_append(struct pt_stream *stream, uint64_t file_pos,
			     uint64_t size)
{
	int err;

	if (!size)
		return 0;
	err = hwclock_grow(&stream->extents, &stream->extents_capacity,
			   stream->nr_extents + 1, sizeof(*stream->extents));
	if (err)
		return err;
	stream->extents[stream->nr_extents++] =
		(struct pt_extent){ stream->size, file_pos };
	stream->size += size;
	stream->runs[stream->nr_runs - 1].end = stream->size;
	return 0;
}

void hwclock_pt_stream_trim(struct pt_stream *stream, uint64_t size)
{
	struct pt_run *run = &stream->runs[stream->nr_runs - 1];

	run->end = stream->size - min_u64(size, stream->size - run->start);
	stream->size = run->end;
	while (stream->nr_extents &&
	       stream->extents[stream->nr_extents - 1].pos >= stream->size)
		stream->nr_extents--;
}

void hwclock_pt_stream_free(struct pt_stream *stream)
{
	free(stream->extents);
	free(stream->runs);
}

size_t hwclock_pt_stream_run(const struct pt_stream *stream, uint64_t pos)
{
	return last_at_most(stream->runs, stream->nr_runs,
			    sizeof(*stream->runs), pos);
}

static size_t extent_at(const struct pt_stream *stream, uint64_t pos)
{
	return last_at_most(stream->extents, stream->nr_extents,
			    sizeof(*stream->extents), pos);
}

uint64_t hwclock_pt_stream_file_pos(const struct pt_stream *stream,
				    uint64_t pos)
{
	const struct pt_extent *extent;

	if (!stream->nr_extents)
		return 0;
	extent = &stream->extents[extent_at(stream, pos)];
	return extent->file_pos + (pos - extent->pos);
}

static int read_stream(const struct pt_stream *stream, uint64_t pos,
		       uint64_t end, uint8_t *buf)
{
	for (size_t i = extent_at(stream, pos); pos < end; i++) {
		const struct pt_extent *extent = &stream->extents[i];
		uint64_t stop = end;
		int err;

		if (i + 1 < stream->nr_extents && extent[1].pos < end)
			stop = extent[1].pos;
		err = stream->read(stream->source,
				   extent->file_pos + (pos - extent->pos), buf,
				   stop - pos);
		if (err)
			return err;
		buf += stop - pos;
		pos = stop;
	}
	return 0;
}

int hwclock_pt_window_init(struct pt_window *window, size_t capacity)
{
	*window = (struct pt_window){
		.buf = malloc(capacity + PT_PACKET_MAX),
		.capacity = capacity,
		.goal = PT_NONE,
	};
	return window->buf ? 0 : hwclock_fail_errno("cannot allocate a buffer");
}

void hwclock_pt_window_attach(struct pt_window *window,
			      const struct pt_stream *stream, size_t read_size)
{
	if (window->stream != stream || window->error) {
		window->start = PT_NONE;
		window->error = 0;
	}
	window->stream = stream;
	if (read_size < MIN_READ)
		read_size = MIN_READ;
	window->read_size = read_size < window->capacity ? read_size :
							   window->capacity;
}

void hwclock_pt_window_fill(struct pt_window *window, uint64_t pos)
{
	const struct pt_stream *stream = window->stream;
	size_t size = window->read_size;
	uint64_t to_goal = window->goal > pos ? window->goal - pos : 0;

	if (size > PAST_GOAL && size - PAST_GOAL > to_goal)
		size = to_goal + PAST_GOAL;
	if (size > stream->size - pos)
		size = stream->size - pos;
	window->start = pos;
	window->end = pos + size;
	if (!window->error)
		window->error =
			read_stream(stream, pos, pos + size, window->buf);
	if (window->error)
		memset(window->buf, PT_OP_PAD, size);
	/* A packet is parsed before its size is checked. */
	memset(window->buf + size, PT_OP_PAD, PT_PACKET_MAX);
}

void hwclock_pt_window_free(struct pt_window *window)
{
	free(window->buf);
}

uint64_t hwclock_pt_find_psb(struct pt_window *window, uint64_t pos,
			     uint64_t limit)
{
	static const char psb[] = "\2\202\2\202\2\202\2\202"
				  "\2\202\2\202\2\202\2\202";
	const uint8_t *bytes, *found = NULL;
	unsigned int pairs = 0;
	size_t avail;

	while (!found) {
		if (pos >= limit || limit - pos < PT_PSB_SIZE)
			return PT_NONE;
		bytes = pt_window_at(window, pos, limit, &avail);
		found = memmem(bytes, avail, psb, PT_PSB_SIZE);
		pos += found ? (size_t)(found - bytes) :
			       avail - (PT_PSB_SIZE - 1);
	}
	/* The payload before a PSB may end in the pattern; the PSB is last. */
	for (; pairs < PT_PSB_SIZE / 2; pairs++) {
		bytes = pt_window_at(window, pos + PT_PSB_SIZE + 2 * pairs,
				     limit, &avail);
		if (avail < 2 || memcmp(bytes, psb, 2) != 0)
			break;
	}
	return pos + 2 * pairs % PT_PSB_SIZE;
}

/* The payload of the next packet of @type in the PSB+ at @cursor, or PT_NONE. */
static uint64_t find_in_psb(struct pt_window *window, struct pt_cursor cursor,
			    uint64_t limit, enum pt_type type)
{
	static const struct pt_config any = { .cyc = true };
	uint64_t end = cursor.pos + PSB_PLUS_MAX;
	struct pt_packet packet;

	while (cursor.in_psb && cursor.pos < end &&
	       pt_is_packet(
		       pt_window_next(window, &any, &cursor, limit, &packet)))
		if (packet.type == type)
			return packet.payload;
	return PT_NONE;
}

uint64_t hwclock_pt_psb_tsc(struct pt_window *window, uint64_t psb,
			    uint64_t limit)
{
	struct pt_cursor cursor = { .pos = psb + PT_PSB_SIZE, .in_psb = true };

	return find_in_psb(window, cursor, limit, PT_TSC);
}

bool hwclock_pt_psb_is_in_guest(struct pt_window *window,
				struct pt_cursor cursor, uint64_t limit)
{
	uint64_t pip = find_in_psb(window, cursor, limit, PT_PIP);

	return pip != PT_NONE && pip & PT_PIP_NON_ROOT;
}
