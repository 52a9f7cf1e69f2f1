/* SPDX-License-Identifier: GPL-2.0 */
/* Marks of every source, on their way into a pass. */
#ifndef HWCLOCK_RECORD_MARKS_H
#define HWCLOCK_RECORD_MARKS_H

#include "../plan/plan.h"
#include "clock/clock.h"
#include "mark-event.h"
#include "mark-sources.h"

/* Sees each mark as it is added to a pass, and each MARK_START. */
typedef void mark_observer_fn(void *context, int32_t tid,
			      const struct mark_sample *mark);

struct marks {
	const struct hwclock_clock *clock;
	mark_observer_fn *observe;
	void *context;

	struct own_event event;
	struct open_spans open;
	struct mark_sources sources;
	uint64_t loss_samples; /* that only count other marks */
	bool seen;
	bool unobserved; /* for the moment */
	struct pass *pass; /* that is being added to */
};

/* @marks is zeros but for its first three members. */
void marks_open(struct marks *marks, const struct plan *plan,
		const struct record_options *options);
void marks_close(struct marks *marks);

/* Add a mark or a start of another source to @pass, before marks_drain(). */
void marks_add(struct marks *marks, struct pass *pass,
	       const struct mark_origin *origin,
	       const struct mark_sample *mark);

/*
 * Add the marks that were made before mark_sources_begin(). True if a program
 * has turned up whose marks only the next pass will read.
 */
bool marks_drain(struct marks *marks, const struct followed *followed,
		 struct pass *pass);

/*
 * After marks_drain(), when @pass ends a save or the recording: add the open spans.
 * The observer sees them only if the recording ends, so that they trigger only then.
 */
void marks_add_open(struct marks *marks, struct pass *pass, bool is_last);

#endif /* HWCLOCK_RECORD_MARKS_H */
