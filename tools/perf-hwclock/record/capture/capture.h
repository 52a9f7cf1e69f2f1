/* SPDX-License-Identifier: GPL-2.0 */
/* From the kernel's buffers to passes of records, in order of time. */
#ifndef HWCLOCK_RECORD_CAPTURE_H
#define HWCLOCK_RECORD_CAPTURE_H

#include "../host/handshake.h"
#include "clock/clock.h"
#include "counters.h"
#include "followed.h"
#include "lost-exits.h"
#include "stack-pairs.h"
#include "twins.h"
#include "vcpu-tsc.h"

/* What the kernel could not record. */
struct capture_losses {
	uint64_t records; /* for want of room */
	uint64_t samples; /* dropped by the PMU */
	uint64_t throttles;
	uint64_t aux_truncations;
	uint64_t aux_gaps; /* the CPU could not trace, whatever room there was */
};

/*
 * Sees each map, each sample for --span or for the notes, and each sample of a probe
 * in a followed process, in order of time. If it gives true, the record is left out
 * of the pass.
 */
typedef bool capture_claim_fn(void *context, const struct event *event,
			      const struct perf_event_header *record);

/* Told, in order with those, that records may be missing up to the TSC @until. */
typedef void capture_gap_fn(void *context, uint64_t until);

/* What is kept for each ring while its records are merged with the others'. */
struct feed {
	uint64_t time; /* of its next record */
	uint64_t overdue; /* what lies before this was there in the last pass */
	struct ring *ring;
	struct stack_pair pair;
};

struct capture {
	struct plan *plan;
	const struct record_options *options;
	const struct hwclock_clock *clock;
	capture_claim_fn *claim;
	capture_gap_fn *note_gap;
	void *claim_context;

	struct counters counters;
	struct feed *feeds, **heap;
	struct followed followed;
	struct twins twins;
	struct tasks tasks; /* empty unless capture_models_tasks() */
	struct lost_exits lost_exits;
	struct unwinder *unwinder; /* or NULL */
	struct handshake handshake; /* in a guest */
	struct kvm_debugfs debugfs; /* on a host */
	struct capture_losses losses;
	uint64_t snapshots;
	bool enabled; /* all events have been switched on */
	bool stopped; /* they are off for good */
};

static inline bool capture_models_tasks(const struct capture *capture)
{
	return capture->unwinder || options_in_flight(capture->options);
}

/*
 * @capture is zeros but for its first six members. @threads are as for
 * counters_open(). Close it after a failure too.
 */
int capture_open(struct capture *capture, struct ids *threads);
void capture_close(struct capture *capture);

/* Switch on the records of tasks and maps, and append those of what exists. */
int capture_existing(struct capture *capture, struct hwclock_bytes *records);
/* Switch on all events that do not wait for an exec. */
void capture_enable(struct capture *capture);
void capture_stop(struct capture *capture);

/* Empty @pass, and make it reach from where it ended until now. */
void capture_begin_pass(struct capture *capture, struct pass *pass);
/* Add the kernel's records and trace to it. */
int capture_drain(struct capture *capture, struct pass *pass);

/* Add the losses of @counter that no record has told of. */
void capture_count_losses(struct capture *capture,
			  const struct counter *counter, struct pass *pass);

/* The end of a record that we write for @counter at this moment. */
struct sample_id capture_id_now(const struct capture *capture,
				const struct counter *counter);

#endif /* HWCLOCK_RECORD_CAPTURE_H */
