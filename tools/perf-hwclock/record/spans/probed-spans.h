/* SPDX-License-Identifier: GPL-2.0 */
/* The spans of --span. Their events' samples end here, and only marks reach the file. */
#ifndef HWCLOCK_RECORD_PROBED_SPANS_H
#define HWCLOCK_RECORD_PROBED_SPANS_H

#include "../capture/capture.h"
#include "calls.h"
#include "port-samples.h"
#include "usdt-pairs.h"

/* All zeros can be closed. */
struct probed_spans {
	const struct capture *capture;
	struct pairing pairing;
	struct port_samples ports;
	struct calls calls;
	struct usdt_pairs usdt;
	int32_t own_pid;

	/* In ticks. Events are switched one by one, so only between these are all on. */
	uint64_t from, until;
	uint64_t gap_until; /* records may be missing before this */
	bool has_new_gap; /* in this pass */
	uint64_t nr_dropped_starts; /* as the kernel has counted them so far */
};

/* Marks go through @marks into @pass. */
int probed_spans_open(struct probed_spans *spans, const struct capture *capture,
		      struct marks *marks, struct pass *pass);
void probed_spans_close(struct probed_spans *spans);

/* After the events have been switched on, and before they are switched off. */
void probed_spans_start(struct probed_spans *spans);
void probed_spans_stop(struct probed_spans *spans);

/* Samples must come in order of time. */
void probed_spans_take(struct probed_spans *spans, const struct event *event,
		       const struct perf_event_header *sample);
/* Samples may be missing from here up to the TSC @until. */
void probed_spans_note_gap(struct probed_spans *spans, uint64_t until);
/* After the pass's last sample, and before marks_drain(). */
void probed_spans_end_pass(struct probed_spans *spans);

/* Warn of spans that were lost, and of each --span that gave none. */
void probed_spans_report(const struct probed_spans *spans);

#endif /* HWCLOCK_RECORD_PROBED_SPANS_H */
