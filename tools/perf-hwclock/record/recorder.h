/* SPDX-License-Identifier: GPL-2.0 */
/* A recording in progress: the parts of the folders, joined pass by pass. */
#ifndef HWCLOCK_RECORD_RECORDER_H
#define HWCLOCK_RECORD_RECORDER_H

#include "capture/hotplug.h"
#include "capture/scheduler.h"
#include "flight/flight.h"
#include "output/saves.h"
#include "spans/probed-spans.h"

/* Tells a recorder that is too slow from a buffer that is too small. */
struct pace {
	uint64_t idle_since; /* ticks: when the last pass was done */
	uint64_t lost_before; /* records, up to the last pass */
	unsigned int passes_behind; /* in a row that lost some with no pause */
	uint64_t lost_behind; /* records, in long rows of such passes */
};

struct recorder {
	const struct record_options *options;
	struct plan *plan;
	struct hwclock_clock *clock;
	struct capture capture;
	struct hotplug hotplug;
	struct scheduler scheduler;
	struct marks marks;
	struct probed_spans spans;
	struct flight flight;
	struct output output;
	struct saves saves;
	struct pass pass;
	struct pace pace;
	bool wants_snapshot; /* in the next pass */
	bool has_counted_losses; /* that no record has told of, at the end */
};

/*
 * Open the events on @threads, and write all that comes before the first pass.
 * @recorder is zeros but for its first two members. While a pipe is full,
 * @gives_up is asked once a second. Close it after a failure too.
 */
int recorder_open(struct recorder *recorder, struct ids *threads,
		  bool (*gives_up)(void));
/* Switch the events on, after -D. It does no harm to repeat it. */
void recorder_enable(struct recorder *recorder);
/* Take what the kernel and the programs have made since the last pass. */
int recorder_pass(struct recorder *recorder);
/* Stop the events, take the last pass, and complete the file. */
int recorder_finish(struct recorder *recorder);
/* It fails if the file cannot be closed. */
int recorder_close(struct recorder *recorder);

/* Whether the flight recorder has made as many saves as it may. */
static inline bool recorder_has_enough(const struct recorder *recorder)
{
	return recorder->options->has_trigger &&
	       recorder->flight.saves >= recorder->options->max_triggers;
}

/* summary.c */
void recorder_report_losses(const struct recorder *recorder);
void recorder_summarise(const struct recorder *recorder);

#endif /* HWCLOCK_RECORD_RECORDER_H */
