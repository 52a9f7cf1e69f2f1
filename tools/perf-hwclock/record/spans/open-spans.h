/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every mark passes through here on its way to the file, whatever its source. A start
 * is kept until its span arrives, which has the same process, stamp and name. The
 * starts that are left over are the spans that are still open.
 */
#ifndef HWCLOCK_RECORD_OPEN_SPANS_H
#define HWCLOCK_RECORD_OPEN_SPANS_H

#include "base/map.h"
#include "marks/sample.h"

/* The kind of a mark that says that a span has begun. It is never in a file. */
#define MARK_START 0xff

/* At the end of a pass, the oldest starts past so many are forgotten. */
#define MAX_OPEN_SPANS 65536

/* Starts that are kept on a stack, before they go into the map. */
#define MAX_NESTED 16

/* A mark with room for any name. */
union mark_buffer {
	struct mark_sample mark;
	char room[sizeof(struct mark_sample) + MARK_NAME_MAX];
};

struct mark_origin {
	int32_t pid, tid; /* as the kernel numbers them for us; tid may be -1 */
	uint32_t own_tid; /* in the program's own PID namespace, or 0 */
	/* Any number for its ring or buffer, in which marks are in order and are lost together. */
	uint32_t stream;
};

typedef void mark_fn(void *context, const struct mark_origin *origin,
		     const struct mark_sample *mark);

/* Set the first two, and zero the rest. */
struct open_spans {
	mark_fn *deliver;
	void *context;

	/* Most spans end in the reverse order of their starts, and within a pass. */
	struct nested_start {
		struct mark_origin origin;
		union mark_buffer start;
	} nested[MAX_NESTED];
	size_t nr_nested;
	struct map spans; /* struct open_span, oldest first */
	struct map processes; /* that have made starts or lost marks */
	/* Spans that had no start so far: of this pass, and of the one before. */
	struct unpaired {
		struct span_end *list;
		size_t count, capacity;
	} unpaired[2];
	uint64_t forgotten; /* for want of room */
};

void open_spans_free(struct open_spans *spans);

/* Learn from a mark of any kind, and deliver it. */
void open_spans_take(struct open_spans *spans, const struct mark_origin *origin,
		     const struct mark_sample *mark);
/* Only learn from it, as from one that was made before the recording. */
void open_spans_note(struct open_spans *spans, const struct mark_origin *origin,
		     const struct mark_sample *mark);
/* Forget the @start of the process @pid, which gives no span after all. */
void open_spans_withdraw(struct open_spans *spans, int32_t pid,
			 const struct mark_sample *start);
/* After every source has been read once, and before the functions below. */
void open_spans_end_pass(struct open_spans *spans);

/* Forget the open spans for which @keep is false. It may change their thread. */
void open_spans_filter(struct open_spans *spans,
		       bool (*keep)(void *context, struct mark_origin *origin),
		       void *context);

/* Deliver each span that is open, as a MARK_SAMPLE_OPEN that lasts until @now. */
void open_spans_show(const struct open_spans *spans, uint64_t now);
/* The same for those of a process that has ended, which are then forgotten. */
void open_spans_end_process(struct open_spans *spans, int32_t pid,
			    uint64_t now);

/* The first TSC past @after at which an open span of this name began, or UINT64_MAX. */
uint64_t open_spans_oldest(const struct open_spans *spans, const char *name,
			   uint64_t after);

#endif /* HWCLOCK_RECORD_OPEN_SPANS_H */
