// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The walk over a stream: finding a start, stepping, and ending a run. */
#include "pt/decoder.h"
#include "pt/step.h"

/* The main window fits in a core's L2 cache with room to spare. */
#define WINDOW_SIZE (128 << 10)
#define SIDE_SIZE (8 << 10)
/* A guess gives up on a PSB+ with more packets. */
#define GUESS_STEPS 512

int hwclock_pt_decoder_init(struct pt_decoder *d,
			    const struct pt_config *config, uint64_t longest)
{
	int err;

	*d = (struct pt_decoder){
		.config = config,
		.skim = hwclock_pt_skim_select(),
	};
	err = hwclock_pt_window_init(
		&d->window, min_u64(WINDOW_SIZE, longest + PT_PACKET_MAX));
	return err   ?:
		       hwclock_pt_window_init(&d->side,
					      min_u64(SIDE_SIZE,
						      longest + PT_PACKET_MAX));
}

void hwclock_pt_decoder_free(struct pt_decoder *d)
{
	hwclock_pt_window_free(&d->window);
	hwclock_pt_window_free(&d->side);
}

void hwclock_pt_decoder_attach(struct pt_decoder *d,
			       const struct pt_stream *stream,
			       const struct pt_request *request,
			       size_t read_size)
{
	d->request = request;
	d->cuts_after = UINT64_MAX;
	hwclock_pt_window_attach(&d->window, stream, read_size);
	hwclock_pt_window_attach(&d->side, stream, SIDE_SIZE);
}

/* Nothing is known about what the core does from here to the next PSB. */
static void interrupt(struct pt_decoder *d, int kind,
		      enum hwclock_pt_cause cause, uint64_t value)
{
	struct pt_state *s = &d->state;
	struct pt_event *event;

	hwclock_pt_forget_time(d);
	event = pt_emit(d, kind, s->time);
	event->flags |= PT_ENDS_STRETCH;
	event->cause = cause;
	event->value = value;
	s->enabled = s->psb_enables = s->psb_has_fup = s->after_ovf = false;
}

static void end_run(struct pt_decoder *d)
{
	struct pt_state *s = &d->state;
	enum pt_break how = pt_run(d)->after;
	bool last = s->run + 1 == d->window.stream->nr_runs;

	d->packet_pos = d->limit;
	if (how == PT_BREAK_LOST)
		interrupt(d, PT_KIND_LOST, HWCLOCK_PT_DATA_LOST, 0);
	else if (how == PT_BREAK_SNAPSHOT && !last)
		interrupt(d, PT_KIND_LOST, HWCLOCK_PT_SNAPSHOT_ENDS, 0);
	else
		interrupt(d, PT_KIND_READING, HWCLOCK_PT_BY_PACKET, 0);

	s->cursor = (struct pt_cursor){ .pos = d->limit };
	s->mode = last ? PT_DONE : PT_RUN_START;
	if (!last) {
		s->run++;
		d->limit = pt_run(d)->end;
	}
}

static uint64_t skip_padding(struct pt_decoder *d, uint64_t pos)
{
	size_t avail;

	while (pos < d->limit &&
	       *pt_window_at(&d->window, pos, d->limit, &avail) == PT_OP_PAD)
		pos++;
	return pos;
}

static void synchronize(struct pt_decoder *d)
{
	struct pt_state *s = &d->state;
	uint64_t pos = s->cursor.pos, psb;
	/* After a break, a run is expected to start anywhere. */
	bool must_be_psb = s->mode == PT_RUN_START &&
			   pt_run(d)->before == PT_BREAK_NONE;

	if (must_be_psb)
		pos = skip_padding(d, pos);
	psb = hwclock_pt_find_psb(&d->window, pos, d->limit);
	d->packet_pos = pos;
	if (must_be_psb && psb == PT_NONE && pos < d->limit)
		interrupt(d, PT_KIND_ERROR, HWCLOCK_PT_NO_PSB, d->limit - pos);
	else if (must_be_psb && psb != PT_NONE && psb > pos)
		interrupt(d, PT_KIND_ERROR, HWCLOCK_PT_BEFORE_PSB, psb - pos);

	if (psb == PT_NONE) {
		end_run(d);
		return;
	}
	s->cursor = (struct pt_cursor){ .pos = psb };
	s->mode = PT_DECODING;
}

static void on_garbage(struct pt_decoder *d, enum hwclock_pt_cause cause,
		       uint64_t value)
{
	struct pt_state *s = &d->state;
	uint64_t pos = s->psb + PT_PSB_SIZE;

	interrupt(d, PT_KIND_ERROR, cause, value);
	/* Garbage taken for a packet may have swallowed the start of a PSB. */
	if (d->packet_pos > pos + PT_PSB_SIZE - 1)
		pos = d->packet_pos - (PT_PSB_SIZE - 1);
	s->cursor = (struct pt_cursor){ .pos = pos };
	s->mode = PT_SEEKING;
}

static void step(struct pt_decoder *d)
{
	struct pt_state *s = &d->state;
	struct pt_packet packet;

	s->at_seam = false;
	d->packet_pos = s->cursor.pos;
	switch (pt_window_next(&d->window, d->config, &s->cursor, d->limit,
			       &packet)) {
	case PT_PAD:
		return;
	case PT_CYC:
		hwclock_pt_on_cyc(d, packet.payload);
		return;
	case PT_MTC:
		hwclock_pt_on_mtc(d, packet.payload);
		s->after_other = true;
		break;
	case PT_TSC:
		if (!hwclock_pt_on_tsc(d, packet.payload))
			on_garbage(d, HWCLOCK_PT_BAD_TSC, packet.payload);
		break;
	case PT_TMA:
		d->batch->counts.corrupt_tmas += packet.corrupt;
		pt_clock_tma(&s->clock, d->config, &packet);
		break;
	case PT_CBR:
		s->after_cyc = false; /* before it looks ahead */
		hwclock_pt_on_cbr(d, packet.payload);
		break;
	case PT_BAD:
		on_garbage(d, HWCLOCK_PT_BAD_PACKET, packet.payload);
		break;
	case PT_CUT:
		if (pt_run(d)->after == PT_BREAK_NONE)
			interrupt(d, PT_KIND_ERROR, HWCLOCK_PT_CUT_PACKET, 0);
		/* fallthrough */
	case PT_END:
		end_run(d);
		break;
	default:
		s->after_cyc = false;
		hwclock_pt_on_state_packet(d, &packet);
	}
	s->after_cyc = false;
}

static void start_batch(struct pt_decoder *d, struct pt_batch *batch)
{
	batch->nr_events = 0;
	batch->counts = (struct pt_counts){};
	d->batch = batch;
	d->limit = pt_run(d)->end;
}

bool hwclock_pt_decoder_guess(struct pt_decoder *d, uint64_t from,
			      uint64_t until, struct pt_batch *scratch)
{
	const struct pt_stream *stream = d->window.stream;
	size_t run = hwclock_pt_stream_run(stream, from);
	struct pt_state *s = &d->state;
	uint64_t psb = PT_NONE;

	d->window.goal = until;
	for (; run < stream->nr_runs && from < until; run++) {
		uint64_t end = stream->runs[run].end;

		psb = hwclock_pt_find_psb(&d->window, from,
					  end < until + 2 * PT_PSB_SIZE ?
						  end :
						  until + 2 * PT_PSB_SIZE);
		if (psb != PT_NONE)
			break;
		from = end;
	}
	if (psb >= until)
		return false;

	*s = (struct pt_state){ .mode = PT_DECODING,
				.cursor.pos = psb,
				.run = run };
	for (int i = 0; i < GUESS_STEPS && s->mode == PT_DECODING; i++) {
		start_batch(d, scratch);
		step(d);
		if (s->at_seam)
			return true;
	}
	return false;
}

static bool clock_equal(const struct pt_clock *a, const struct pt_clock *b)
{
	return a->base == b->base && a->periods == b->periods &&
	       a->last_mtc == b->last_mtc && a->phase == b->phase;
}

bool hwclock_pt_state_equal(const struct pt_state *a, const struct pt_state *b)
{
	/* PSBEND has reset the flags that are missing here. */
	return a->at_seam && b->at_seam && a->cursor.pos == b->cursor.pos &&
	       a->run == b->run && a->psb == b->psb &&
	       clock_equal(&a->clock, &b->clock) && a->timed == b->timed &&
	       a->time == b->time && a->cycles == b->cycles &&
	       a->adrift == b->adrift && a->cbr == b->cbr &&
	       a->next_reading == b->next_reading && a->enabled == b->enabled &&
	       a->exec_mode == b->exec_mode && a->in_guest == b->in_guest &&
	       a->has_vmcs == b->has_vmcs;
}

int hwclock_pt_decode(struct pt_decoder *d, uint64_t until, uint64_t max_bytes,
		      struct pt_batch *batch)
{
	struct pt_state *s = &d->state;
	uint64_t end = s->cursor.pos + max_bytes;

	start_batch(d, batch);
	d->window.goal = until;
	while (!pt_state_reached(s, until) && s->cursor.pos < end &&
	       batch->nr_events + PT_STEP_EVENTS <= batch->capacity) {
		if (unlikely(s->mode != PT_DECODING)) {
			synchronize(d);
			continue;
		}
		if (!s->cursor.in_psb && !s->cursor.bip_size && !s->after_ovf)
			(d->request->branches ? hwclock_pt_list_branches :
						hwclock_pt_fast_path)(d);
		step(d);
	}
	return d->window.error ?: d->side.error;
}

void hwclock_pt_add_counts(struct pt_counts *sum,
			   const struct pt_counts *counts)
{
	sum->work += counts->work;
	sum->mtcs += counts->mtcs;
	sum->lost_mtcs += counts->lost_mtcs;
	sum->unplaced += counts->unplaced;
	sum->held += counts->held;
	sum->corrupt_tmas += counts->corrupt_tmas;
	sum->ptwrites += counts->ptwrites;
	if (counts->longest_hold > sum->longest_hold)
		sum->longest_hold = counts->longest_hold;
}
