/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What is explained: a span, a request, a thread, or the typical spans of a name together. */
#ifndef HWCLOCK_ANALYSIS_SUBJECT_H
#define HWCLOCK_ANALYSIS_SUBJECT_H

#include "analysis/path-sum.h"
#include "analysis/host-causes.h"
#include "analysis/requests.h"
#include "analysis/ways.h"

/* What a recording shows, and what the subjects' causes point to. All zeros is none. */
struct evidence {
	const struct hwclock_recording *recording;
	struct filter filter;
	struct waits waits;
	struct ways ways;
	struct requests requests;
	struct host_evidence host;
	struct windows trace;
	bool has_trace;
	bool only_paths; /* of a subject's own thread, only the states are wanted */
};

struct subject {
	struct hwclock_explained shown;
	bool is_request;
	uint64_t length, between_spans; /* in time */
	struct attribution own, path;
	struct path_sum *
		paths; /* if set, its paths go there and are not walked one by one */
	struct map chains; /* what its causes' by_cause point to */
};

/* Close @evidence after a failure too. */
int hwclock_evidence_open(struct evidence *evidence,
			  const struct hwclock_recording *recording,
			  const struct hwclock_selection *selection);
/* Call this once all subjects have been walked, and before any is finished. */
int hwclock_evidence_read_trace(struct evidence *evidence);
/* The first failure of a search or of reading a stack. */
int hwclock_evidence_error(const struct evidence *evidence);
void hwclock_evidence_close(struct evidence *evidence);

void hwclock_attribution_init(struct attribution *attribution,
			      struct evidence *evidence,
			      enum attribution_flag flags,
			      enum cause_detail detail);
/* Visit the segments of a span, which has one, or of a request. */
int hwclock_mark_segments(struct evidence *evidence,
			  const struct hwclock_mark *mark, bool is_request,
			  segment_fn *visit, void *context);
uint64_t hwclock_mark_ns(const struct evidence *evidence,
			 const struct hwclock_mark *mark);

/* @subject is zeros. With BY_PLACE, it is a sum in which threads are not told apart. */
void hwclock_subject_init(struct subject *subject, struct evidence *evidence,
			  enum cause_detail detail);
/* These walk the paths. A thread's @ns is the length of its @segment. */
int hwclock_subject_add_mark(struct subject *subject, struct evidence *evidence,
			     const struct hwclock_mark *mark);
int hwclock_subject_add_thread(struct subject *subject,
			       struct evidence *evidence,
			       const struct segment *segment, uint64_t ns);
/* Complete what is shown of it. */
int hwclock_subject_finish(struct subject *subject, struct evidence *evidence);
/* As hwclock_path_each(). */
int hwclock_subject_each_piece(
	const struct subject *subject, struct evidence *evidence,
	int (*visit)(void *context, const struct hwclock_path_piece *piece),
	void *context);
void hwclock_subject_free(struct subject *subject);

#endif /* HWCLOCK_ANALYSIS_SUBJECT_H */
