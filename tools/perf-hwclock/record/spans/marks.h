/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Marks, from the programs' memory to samples of an event that the kernel never
 * sees.
 */
#ifndef HWCLOCK_RECORD_MARKS_H
#define HWCLOCK_RECORD_MARKS_H

#include "../capture/pass.h"
#include "../plan/plan.h"
#include "clock/clock.h"
#include "mark-sources.h"

/* Sees each mark as it is added to a pass. */
typedef void mark_observer_fn(void *context, int32_t tid,
			      const struct mark_sample *mark);

struct marks {
	const struct hwclock_clock *clock;
	mark_observer_fn *observe;
	void *context;

	struct perf_event_attr attr; /* of their event */
	int cpu; /* that their samples claim */
	struct mark_sources sources;
	uint64_t first; /* when the recording began, in ticks */
	uint64_t lost;
	bool seen;
	struct pass *pass; /* while marks_drain() runs */
};

/* @marks is zeros but for its first three members. */
void marks_open(struct marks *marks, const struct plan *plan,
		const struct record_options *options);
void marks_close(struct marks *marks);

/* Add one mark of any source to @pass. */
void marks_add(struct marks *marks, struct pass *pass, int32_t pid, int32_t tid,
	       const struct mark_sample *mark);

/*
 * Add the marks that were made before mark_sources_begin(). True if a program
 * has turned up whose marks only the next pass will read.
 */
bool marks_drain(struct marks *marks, const struct followed *followed,
		 struct pass *pass);

#endif /* HWCLOCK_RECORD_MARKS_H */
