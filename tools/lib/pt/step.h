/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What the decoder's parts share. */
#ifndef HWCLOCK_PT_STEP_H
#define HWCLOCK_PT_STEP_H

#include "pt/state.h"

/* A TSC packet that moves time by more than this is checked. */
#define PT_SUSPECT_JUMP (1ULL << 28)

/* timing.c */
/* False when the packet must be garbage. */
bool hwclock_pt_on_tsc(struct pt_decoder *d, uint64_t payload);
void hwclock_pt_on_mtc(struct pt_decoder *d, uint8_t mtc);
void hwclock_pt_on_cyc(struct pt_decoder *d, uint64_t cycles);
void hwclock_pt_on_cbr(struct pt_decoder *d, uint8_t cbr);
void hwclock_pt_reach_mtc(struct pt_decoder *d, uint64_t time, bool after_cyc);
void hwclock_pt_time_after_ovf(struct pt_decoder *d);
void hwclock_pt_forget_time(struct pt_decoder *d);

/* guest-tsc.c: for the TSC packet just before @cursor, or before the state's. */
bool hwclock_pt_is_guest_tsc(struct pt_decoder *d, struct pt_cursor cursor,
			     uint64_t tsc);
/* False if no later PSB+ of the host's can be reached by counting. */
bool hwclock_pt_guest_tsc_to_host(struct pt_decoder *d, uint64_t *tsc);

/* estimate.c: the time of the current packet. It makes state.ahead valid. */
uint64_t hwclock_pt_estimate(struct pt_decoder *d);

/*
 * The same for the batch's events from @first on, which have only their work so far. They lie
 * just before the cursor, and tracing has been on since the first.
 */
void hwclock_pt_place_events(struct pt_decoder *d, struct pt_event *first);
/* The same where the next packet is known to be an MTC for @time. */
void hwclock_pt_place_before_mtc(struct pt_decoder *d, struct pt_event *first,
				 uint64_t time);

/* fast-path.c */
/* Go on to the next packet that needs the parser. */
void hwclock_pt_fast_path(struct pt_decoder *d);
/* Pass over timing packets and PAD, from @at up to @last. Gives where they end. */
const uint8_t *hwclock_pt_skim_timing(struct pt_decoder *d, const uint8_t *at,
				      const uint8_t *last);
/* Pass over common packets with no address, which were decoded up to @end. */
void hwclock_pt_skip_to_ip(struct pt_decoder *d, struct pt_cursor *cursor,
			   uint64_t end);

/* branches-fast.c: in place of the fast path. */
void hwclock_pt_list_branches(struct pt_decoder *d);

/* branches.c */
void hwclock_pt_on_branch_packet(struct pt_decoder *d,
				 const struct pt_packet *packet,
				 bool after_ovf);
void hwclock_pt_emit_sync(struct pt_decoder *d);

/* trace-state.c */
void hwclock_pt_on_state_packet(struct pt_decoder *d,
				const struct pt_packet *packet);

static inline const struct pt_run *pt_run(const struct pt_decoder *d)
{
	return &d->window.stream->runs[d->state.run];
}

static inline bool pt_wants(const struct pt_decoder *d, enum pt_kind kind)
{
	return d->request->kinds & PT_KIND_BIT(kind);
}

static inline bool pt_wants_every_cyc(const struct pt_decoder *d)
{
	return pt_wants(d, PT_KIND_CYC) && !d->request->interval;
}

static inline uint64_t pt_tsc_of(const struct pt_decoder *d, uint64_t payload)
{
	return pt_extend_tsc(payload, pt_run(d)->reference);
}

/* Whether an MTC can be placed, and gives no event. */
static inline bool pt_needs_only_time(const struct pt_state *s)
{
	return s->clock.phase == PT_RUNNING && s->next_reading == UINT64_MAX;
}

/* Cycles so far ran at another rate, or at an unknown one. */
static inline bool pt_breaks_rate(uint8_t cbr, uint8_t new_cbr, uint64_t cycles)
{
	return cbr != new_cbr && cycles;
}

static inline void pt_skim_at(struct pt_decoder *d, struct pt_window *window,
			      struct pt_cursor *cursor, struct pt_skim *skim)
{
	size_t avail;
	const uint8_t *bytes =
		pt_window_at(window, cursor->pos, d->limit, &avail);

	cursor->pos += d->skim(bytes, bytes + avail, skim) - bytes;
}

/* The window to read @pos through, so that the main one stays where it is. */
static inline struct pt_window *pt_window_for(struct pt_decoder *d,
					      uint64_t pos)
{
	return pt_window_has(&d->window, pos) ? &d->window : &d->side;
}

/* Step a cursor other than the state's. */
static inline enum pt_type pt_peek(struct pt_decoder *d,
				   struct pt_cursor *cursor,
				   struct pt_packet *packet)
{
	return pt_window_next(pt_window_for(d, cursor->pos), d->config, cursor,
			      d->limit, packet);
}

/* The time of the current packet. */
static inline uint64_t pt_now(struct pt_decoder *d)
{
	return d->state.cycles ? hwclock_pt_estimate(d) : d->state.time;
}

/* Without CYC, @count more bits join the last event if they fit and no time has passed. */
static inline bool pt_joins_tnt(const struct pt_decoder *d, int count,
				uint64_t time)
{
	const struct pt_batch *batch = d->batch;
	const struct pt_event *last;

	if (d->config->cyc || !batch->nr_events)
		return false;
	last = &batch->events[batch->nr_events - 1];
	return last->kind == PT_KIND_TNT && last->time == time &&
	       last->work == batch->counts.work &&
	       __builtin_ctzll(last->value) >= count;
}

static inline struct pt_event *pt_emit(struct pt_decoder *d, int kind,
				       uint64_t time)
{
	struct pt_event *event = &d->batch->events[d->batch->nr_events++];
	const struct pt_run *run = pt_run(d);

	*event = (struct pt_event){
		.time = time,
		.offset = run->offset + (d->packet_pos - run->start),
		.work = d->batch->counts.work,
		.run = d->state.run,
		.kind = kind,
		.mode = d->state.exec_mode,
		.flags = d->state.timed ? PT_TIMED : 0,
	};
	return event;
}

#endif /* HWCLOCK_PT_STEP_H */
