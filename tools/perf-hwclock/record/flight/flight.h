/* SPDX-License-Identifier: GPL-2.0 */
/* The flight recorder: which passes of the backlog are saved, and when. */
#ifndef HWCLOCK_RECORD_FLIGHT_H
#define HWCLOCK_RECORD_FLIGHT_H

#include "../plan/plan.h"
#include "../spans/open-spans.h"
#include "backlog.h"
#include "clock/clock.h"

struct flight {
	const struct record_options *options;
	const struct hwclock_clock *clock;
	size_t nr_traces; /* the rings that may have Intel PT */
	struct backlog backlog;

	/* All in ticks. */
	uint64_t first; /* when the recording began */
	uint64_t dropped_until; /* the end of the last pass that was never saved */
	uint64_t wanted_from;
	uint64_t rescued_until; /* open spans that began by then have been saved */

	bool triggered; /* since the last save */
	char cause[MARK_NAME_MAX + 64];
	uint64_t saves;
};

/* Ask for the window before @ticks, or with --overwrite for all there is. */
void flight_trigger(struct flight *flight, uint64_t ticks, const char *cause);
/* Trigger, if @mark is a span that is too long, whether it has ended or not. */
void flight_note_mark(struct flight *flight, const struct mark_sample *mark);
/* Trigger and give true, if the backlog is about to lose the start of such an open span. */
bool flight_rescue_open(struct flight *flight, const struct open_spans *open);

/* After a trigger: mark its passes as wanted, and tell the user. */
void flight_choose(struct flight *flight);
/* The output has had its last chance at the oldest pass. */
int flight_drop_oldest(struct flight *flight);
void flight_free(struct flight *flight);

#endif /* HWCLOCK_RECORD_FLIGHT_H */
