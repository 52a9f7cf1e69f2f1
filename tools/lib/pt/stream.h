/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * One queue's trace, laid end to end. A position counts bytes of that. Extents
 * say where the bytes are in the file, and runs which of them are continuous.
 */
#ifndef HWCLOCK_PT_STREAM_H
#define HWCLOCK_PT_STREAM_H

#include "pt/packet.h"

#define PT_NONE UINT64_MAX

enum pt_break {
	PT_BREAK_NONE, /* the start or the end of the trace */
	PT_BREAK_LOST,
	PT_BREAK_SNAPSHOT, /* expected: the edge of a snapshot or AUX sample */
};

struct pt_extent {
	uint64_t pos; /* it ends where the next starts */
	uint64_t file_pos;
};

struct pt_run {
	uint64_t start;
	/* Packed, since each AUX sample is a run. */
	uint64_t end : 60;
	enum pt_break before : 2, after : 2;
	uint64_t offset; /* what users know @start as */
	uint64_t reference; /* a TSC value near the run's, or 0 */
};

struct pt_stream {
	int (*read)(const void *source, uint64_t file_pos, void *buf,
		    size_t size);
	const void *source;
	uint64_t size;
	struct pt_extent *extents;
	size_t nr_extents, extents_capacity;
	struct pt_run *runs;
	size_t nr_runs, runs_capacity;
	/* By the file, tracing went on between these TSC values. 0 if unknown. */
	uint64_t earliest, latest;
};

/* A flipped bit that matters moves a TSC by more than this. */
#define PT_STREAM_SLACK (1ULL << 31)

static inline bool pt_stream_covers(const struct pt_stream *stream,
				    uint64_t tsc)
{
	return !stream->latest ||
	       (tsc < stream->latest ?
			tsc >= stream->earliest ||
				stream->earliest - tsc < PT_STREAM_SLACK :
			tsc - stream->latest < PT_STREAM_SLACK);
}

/* Start a run, which ends the one before it in the same way. */
int hwclock_pt_stream_break(struct pt_stream *stream, enum pt_break how,
			    uint64_t offset, uint64_t reference);
/* Add bytes to the last run, or take some back from its end. */
int hwclock_pt_stream_append(struct pt_stream *stream, uint64_t file_pos,
			     uint64_t size);
void hwclock_pt_stream_trim(struct pt_stream *stream, uint64_t size);
void hwclock_pt_stream_free(struct pt_stream *stream);

/* The index of the run that holds @pos, or of the last. */
size_t hwclock_pt_stream_run(const struct pt_stream *stream, uint64_t pos);
uint64_t hwclock_pt_stream_file_pos(const struct pt_stream *stream,
				    uint64_t pos);

/* A buffered view of a stream. */
struct pt_window {
	const struct pt_stream *stream;
	uint8_t *buf;
	size_t capacity;
	size_t read_size; /* up to the capacity */
	uint64_t goal; /* little is needed beyond this */
	uint64_t start, end; /* of what the buffer holds */
	int error; /* the first failure to read; such bytes read as PAD */
};

int hwclock_pt_window_init(struct pt_window *window, size_t capacity);
void hwclock_pt_window_attach(struct pt_window *window,
			      const struct pt_stream *stream, size_t read_size);
void hwclock_pt_window_fill(struct pt_window *window, uint64_t pos);
void hwclock_pt_window_free(struct pt_window *window);

static inline bool pt_window_has(const struct pt_window *window, uint64_t pos)
{
	return pos >= window->start &&
	       (pos + PT_PACKET_MAX <= window->end ||
		(pos <= window->end && window->end == window->stream->size));
}

/*
 * The bytes at @pos, of which @avail lie before @limit. That is a whole packet
 * at least, unless @limit is nearer.
 */
static inline const uint8_t *pt_window_at(struct pt_window *window,
					  uint64_t pos, uint64_t limit,
					  size_t *avail)
{
	if (unlikely(!pt_window_has(window, pos)))
		hwclock_pt_window_fill(window, pos);
	*avail = (window->end < limit ? window->end : limit) - pos;
	return window->buf + (pos - window->start);
}

static inline enum pt_type pt_window_next(struct pt_window *window,
					  const struct pt_config *config,
					  struct pt_cursor *cursor,
					  uint64_t limit,
					  struct pt_packet *packet)
{
	size_t avail;
	const uint8_t *bytes = pt_window_at(window, cursor->pos, limit, &avail);

	if (bytes[0] == PT_OP_PAD && avail >= 8) {
		*packet = (struct pt_packet){ .type = PT_PAD,
					      .size = pt_pad_size(bytes) };
		cursor->pos += packet->size;
		return PT_PAD;
	}
	if (bytes[0] == PT_OP_MTC && avail >= PT_MTC_SIZE) {
		*packet = (struct pt_packet){ .type = PT_MTC,
					      .size = PT_MTC_SIZE,
					      .payload = bytes[1] };
		cursor->pos += PT_MTC_SIZE;
		return PT_MTC;
	}
	return hwclock_pt_parse(config, bytes, avail, cursor, packet);
}

/* The first PSB that lies wholly between @pos and @limit, or PT_NONE. */
uint64_t hwclock_pt_find_psb(struct pt_window *window, uint64_t pos,
			     uint64_t limit);

/* The 56 bits in the TSC packet of the PSB+ at @psb, or PT_NONE. */
uint64_t hwclock_pt_psb_tsc(struct pt_window *window, uint64_t psb,
			    uint64_t limit);

/* Whether the rest of the PSB+ at @cursor says that a guest was running. */
bool hwclock_pt_psb_is_in_guest(struct pt_window *window,
				struct pt_cursor cursor, uint64_t limit);

#endif /* HWCLOCK_PT_STREAM_H */
