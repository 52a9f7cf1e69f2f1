/* SPDX-License-Identifier: GPL-2.0 */
/* What the sources of --span share: from a start and an end to an ordinary mark. */
#ifndef HWCLOCK_RECORD_PAIRING_H
#define HWCLOCK_RECORD_PAIRING_H

#include "marks.h"

/* A sample of one of their events. */
struct hit {
	const struct event *event;
	uint64_t ticks, ip;
	int32_t pid, tid;
	uint32_t cpu;
	bool is_followed; /* its thread is */
	const void *data; /* what comes after the CPU in the sample */
};

/* It comes after its size. */
static inline const void *hit_raw_data(const struct hit *hit)
{
	return (const uint32_t *)hit->data + 1;
}

/* One --span. */
struct span_stream {
	const struct span_option *option;
	uint64_t nr_spans;
	uint64_t nr_unpaired; /* lost, although the kernel dropped nothing */
	union mark_buffer buffer; /* with its name */
};

/* A span that has begun. */
struct begun_span {
	struct span_stream *stream; /* NULL for none */
	uint64_t tsc, id;
	int32_t pid, tid;
	bool is_shown; /* it is among the open spans of the marks */
};

struct pairing {
	struct marks *marks;
	struct pass *pass;
	const struct record_options *options;
	struct span_stream *streams; /* in the order of the options */
	uint64_t last_id;
	uint64_t nr_overflowed; /* spans that were lost with the kernel's records */
	uint64_t nr_untold; /* lost spans of both kinds that the file lacks */
};

/* @pairing is zeros but for its first three members. */
int pairing_open(struct pairing *pairing);
void pairing_close(struct pairing *pairing);

struct span_stream *stream_of(const struct pairing *pairing,
			      const struct span_option *option);

uint64_t pairing_ns_between(const struct pairing *pairing, uint64_t from,
			    uint64_t to);

struct begun_span span_begin(struct pairing *pairing,
			     struct span_stream *stream, const struct hit *hit);

/*
 * Show @span as open, or stop doing so. Only spans that outlast a pass need be
 * shown. Hide one before you change its thread.
 */
void span_show(struct pairing *pairing, struct begun_span *span);
void span_hide(struct pairing *pairing, struct begun_span *span);

/* Each of these leaves @span as none. */

/* Make its mark, in the thread of @end. */
void span_end(struct pairing *pairing, struct begun_span *span,
	      const struct hit *end);
/* It can no longer end, but was still open at @ticks. */
void span_leave_open(struct pairing *pairing, struct begun_span *span,
		     uint64_t ticks);
/* Its end will never be known. */
void span_lose(struct pairing *pairing, struct begun_span *span);
/* Its end may have been among records that the kernel dropped. */
void span_overflow(struct pairing *pairing, struct begun_span *span);
/* It has turned out to be no span. */
void span_forget(struct pairing *pairing, struct begun_span *span);

/* Count lost spans whose starts were never seen. */
void pairing_count_unpaired(struct pairing *pairing,
			    struct span_stream *stream);
void pairing_count_overflow(struct pairing *pairing, uint64_t count);
/* Put the number of spans that were lost since the last call into the pass. */
void pairing_tell_losses(struct pairing *pairing);

/* Whether a look at @span that was last taken at @checked is due again. */
bool span_check_is_due(const struct pairing *pairing,
		       const struct begun_span *span, uint64_t checked);

#endif /* HWCLOCK_RECORD_PAIRING_H */
