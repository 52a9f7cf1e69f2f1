// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "pairing.h"

/* Spans of one ID are one request, so stay clear of a program's own counters. */
#define FIRST_ID 1000000000000ULL
/* For open-spans.c, which numbers a program's rings from 0. */
#define STREAM_OF_SPANS 0xfffffff0
#define STREAM_OF_LOSSES 0xfffffff1

int pairing_open(struct pairing *pairing)
{
	const struct span_options *spans = &pairing->options->spans;
	int err = hwclock_calloc(&pairing->streams, spans->count,
				 sizeof(*pairing->streams));

	if (err)
		return err;
	pairing->last_id = FIRST_ID;
	for (size_t i = 0; i < spans->count; i++) {
		struct mark_sample *mark = &pairing->streams[i].buffer.mark;

		pairing->streams[i].option = &spans->list[i];
		mark->version = MARK_SAMPLE_VERSION;
		mark->name_size = strlen(spans->list[i].name);
		memcpy(mark->name, spans->list[i].name, mark->name_size);
	}
	return 0;
}

void pairing_close(struct pairing *pairing)
{
	free(pairing->streams);
}

struct span_stream *stream_of(const struct pairing *pairing,
			      const struct span_option *option)
{
	return &pairing->streams[option - pairing->options->spans.list];
}

uint64_t pairing_ns_between(const struct pairing *pairing, uint64_t from,
			    uint64_t to)
{
	const struct hwclock_conv *ns = &pairing->marks->clock->ns;

	return hwclock_conv_to_time(ns, max_u64(from, to)) -
	       hwclock_conv_to_time(ns, from);
}

struct begun_span span_begin(struct pairing *pairing,
			     struct span_stream *stream, const struct hit *hit)
{
	return (struct begun_span){ .stream = stream,
				    .tsc = hit->ticks,
				    .id = ++pairing->last_id,
				    .pid = hit->pid,
				    .tid = hit->tid };
}

static const struct mark_sample *mark_of(const struct begun_span *span,
					 uint8_t kind, uint64_t end)
{
	struct mark_sample *mark = &span->stream->buffer.mark;

	mark->kind = kind;
	mark->tsc = span->tsc;
	mark->end = max_u64(span->tsc, end);
	mark->id = span->id;
	return mark;
}

static void add_mark(struct pairing *pairing, const struct begun_span *span,
		     uint8_t kind, uint64_t end)
{
	struct mark_origin origin = { .pid = span->pid,
				      .tid = span->tid,
				      .stream = STREAM_OF_SPANS };

	marks_add(pairing->marks, pairing->pass, &origin,
		  mark_of(span, kind, end));
}

void span_show(struct pairing *pairing, struct begun_span *span)
{
	if (!span->is_shown)
		add_mark(pairing, span, MARK_START, span->tsc);
	span->is_shown = true;
}

void span_hide(struct pairing *pairing, struct begun_span *span)
{
	if (span->stream && span->is_shown)
		open_spans_withdraw(&pairing->marks->open, span->pid,
				    mark_of(span, MARK_START, span->tsc));
	span->is_shown = false;
}

void span_forget(struct pairing *pairing, struct begun_span *span)
{
	span_hide(pairing, span);
	span->stream = NULL;
}

void span_end(struct pairing *pairing, struct begun_span *span,
	      const struct hit *end)
{
	span_hide(pairing, span);
	span->pid = end->pid;
	span->tid = end->tid;
	add_mark(pairing, span, MARK_SAMPLE_SPAN, end->ticks);
	span->stream->nr_spans++;
	span->stream = NULL;
}

void span_leave_open(struct pairing *pairing, struct begun_span *span,
		     uint64_t ticks)
{
	add_mark(pairing, span, MARK_SAMPLE_OPEN, ticks);
	span_forget(pairing, span);
}

void pairing_count_unpaired(struct pairing *pairing, struct span_stream *stream)
{
	stream->nr_unpaired++;
	pairing->nr_untold++;
}

void span_lose(struct pairing *pairing, struct begun_span *span)
{
	pairing_count_unpaired(pairing, span->stream);
	span_forget(pairing, span);
}

void pairing_count_overflow(struct pairing *pairing, uint64_t count)
{
	pairing->nr_overflowed += count;
	pairing->nr_untold += count;
}

void span_overflow(struct pairing *pairing, struct begun_span *span)
{
	pairing_count_overflow(pairing, !!span->stream);
	span_forget(pairing, span);
}

void pairing_tell_losses(struct pairing *pairing)
{
	struct mark_origin origin = { -1, -1, .stream = STREAM_OF_LOSSES };
	struct mark_sample mark = { .version = MARK_SAMPLE_VERSION,
				    .kind = MARK_SAMPLE_LOST,
				    .tsc = pairing->pass->end,
				    .end = pairing->pass->end,
				    .id = pairing->nr_untold };

	if (pairing->nr_untold)
		marks_add(pairing->marks, pairing->pass, &origin, &mark);
	pairing->nr_untold = 0;
}

/* A span is looked at whenever its age has grown by an eighth. */
bool span_check_is_due(const struct pairing *pairing,
		       const struct begun_span *span, uint64_t checked)
{
	return !checked ||
	       pairing->pass->end >= checked + (checked - span->tsc) / 8;
}
