// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/trace-intervals.h"

/* Everything that the walk knows as of its last event. */
struct walker {
	const struct trace_walk *walk;
	struct pt_track *track;
	struct hwclock_queue_totals facts;
	bool timed, asleep;
	uint64_t time;
	unsigned int cbr;
	bool in_gap;
	struct hwclock_gap gap;
};

/* The index of the first cut after @time. */
static size_t cut_after(const struct trace_walk *walk, uint64_t time)
{
	size_t at;

	if (!walk->nr_cuts)
		return 0;
	at = last_at_most(walk->cuts, walk->nr_cuts, sizeof(time), time);
	return at + (walk->cuts[at] <= time);
}

/* The earliest of @end, the next change of thread, and the caller's next cut. */
static uint64_t next_cut(const struct walker *walker, uint64_t time,
			 uint64_t end)
{
	const struct handover *owner = walker->track->owners.next;
	const struct trace_walk *walk = walker->walk;
	size_t at = cut_after(walk, time);

	if (at < walk->nr_cuts && walk->cuts[at] < end)
		end = walk->cuts[at];
	return owner && owner->ticks < end ? owner->ticks : end;
}

/*
 * Of @cycles in the @span ticks up to an event, those in the last @ticks. The
 * event is the first anchor after a cut, so that is a short way at a known rate,
 * while the core may have halted at any time before.
 */
static uint64_t cycles_in_last(const struct walker *walker, uint64_t ticks,
			       uint64_t span, uint64_t cycles)
{
	unsigned int nonturbo = walker->walk->recording->setup.config.nonturbo;
	uint64_t most;

	if (!ticks || !cycles)
		return 0;
	if (!nonturbo || !walker->cbr)
		return pt_scale(cycles, ticks, span);
	most = pt_scale(ticks, walker->cbr, nonturbo);
	return most < cycles ? most : cycles;
}

/* Hand out @whole, in as many parts as its threads and the cuts make. */
static int emit_parts(struct walker *walker,
		      struct hwclock_trace_interval whole)
{
	struct owner_cursor *owners = &walker->track->owners;
	const struct trace_walk *walk = walker->walk;
	int err = 0;

	do {
		struct hwclock_trace_interval part = whole;

		while (!err && owners->next &&
		       owners->next->ticks <= whole.start)
			err = hwclock_owners_step(owners);
		part.end = next_cut(walker, whole.start, whole.end);
		part.thread = owners->thread;
		whole.cycles = cycles_in_last(walker, whole.end - part.end,
					      whole.end - whole.start,
					      whole.cycles);
		whole.start = part.end;
		part.cycles -= whole.cycles;
		err = err ?: walk->interval(walk->context, &part);
	} while (!err && whole.start < whole.end);
	return err;
}

/* Nearly every interval has one thread and no cut. */
static inline int emit(struct walker *walker,
		       struct hwclock_trace_interval *whole)
{
	const struct owner_cursor *owners = &walker->track->owners;
	const struct trace_walk *walk = walker->walk;

	if ((owners->next && owners->next->ticks <= whole->start) ||
	    next_cut(walker, whole->start, whole->end) < whole->end)
		return emit_parts(walker, *whole);
	whole->thread = owners->thread;
	return walk->interval(walk->context, whole);
}

static bool has_only_snapshots(const struct walker *walker)
{
	const struct hwclock_recording *recording = walker->walk->recording;
	const struct hwclock_pt_info *pt = recording->file->pt;

	/* A flight recorder's saves are snapshots too. */
	return pt && (pt->snapshot || recording->info.unrecorded_ns);
}

static enum hwclock_trace_state state_of(const struct walker *walker)
{
	if (walker->track->enabled)
		return walker->asleep ? HWCLOCK_TRACE_ASLEEP : HWCLOCK_TRACE_ON;
	return walker->in_gap ? walker->gap.cause : HWCLOCK_TRACE_DISABLED;
}

/* From the last event up to the next. */
static int emit_next(struct walker *walker)
{
	const struct pt_track *track = walker->track;
	const struct pt_event *next = track->next;
	uint64_t first = walker->walk->recording->first_ticks;
	struct hwclock_trace_interval whole = {
		.start = walker->timed ? walker->time : next->time,
		.end = next->time,
		.cycles = track_cycles(track) - track->cycles,
		.state = state_of(walker),
	};

	if (!walker->timed && has_only_snapshots(walker) && first < whole.end) {
		int err = emit(walker,
			       &(struct hwclock_trace_interval){
				       .start = first,
				       .end = whole.end,
				       .state = HWCLOCK_TRACE_NO_SNAPSHOT });

		if (err)
			return err;
	}
	/* Tracing that starts and stops between two timing packets still shows. */
	if (whole.cycles || whole.start < whole.end ||
	    (whole.state == HWCLOCK_TRACE_ON &&
	     (pt_kind_stops_tracing(next->kind) ||
	      next->kind == PT_KIND_SLEEP)))
		return emit(walker, &whole);
	return 0;
}

static int end_gap(struct walker *walker, uint64_t time)
{
	const struct trace_walk *walk = walker->walk;

	if (!walker->in_gap)
		return 0;
	walker->in_gap = false;
	walker->gap.end = walker->gap.timed ? time : 0;
	return walk->gap ? walk->gap(walk->context, &walker->gap) : 0;
}

static int start_gap(struct walker *walker, const struct pt_event *event,
		     enum hwclock_trace_state cause)
{
	int err = end_gap(walker, event->time);

	walker->in_gap = true;
	walker->gap = (struct hwclock_gap){
		.cause = cause,
		.timed = event->flags & PT_TIMED,
		.start = event->time,
		.offset = event->offset,
		.cpu = walker->walk->queue->cpu,
		.thread = walker->track->owners.thread,
	};
	return err;
}

static int follow_gaps(struct walker *walker, const struct pt_event *event)
{
	bool disabled = walker->gap.cause == HWCLOCK_TRACE_DISABLED;
	int err = 0;

	walker->gap.resumed = disabled && event->kind == PT_KIND_PGE;
	if (disabled ? walker->gap.resumed : event->flags & PT_ANCHOR)
		err = end_gap(walker, event->time);
	if (err)
		return err;
	switch (event->kind) {
	case PT_KIND_PGD:
		return start_gap(walker, event, HWCLOCK_TRACE_DISABLED);
	case PT_KIND_SLEEP:
		return start_gap(walker, event, HWCLOCK_TRACE_ASLEEP);
	case PT_KIND_OVF:
		return start_gap(walker, event, HWCLOCK_TRACE_OVERFLOW);
	case PT_KIND_ERROR:
		return start_gap(walker, event, HWCLOCK_TRACE_ERROR);
	case PT_KIND_LOST:
		return start_gap(walker, event,
				 event->cause == HWCLOCK_PT_DATA_LOST ?
					 HWCLOCK_TRACE_LOST :
					 HWCLOCK_TRACE_NO_SNAPSHOT);
	default:
		return 0;
	}
}

static void take_cbr(struct walker *walker, unsigned int cbr)
{
	struct hwclock_queue_totals *facts = &walker->facts;
	uint64_t mhz = hwclock_cbr_mhz(walker->walk->recording, cbr);

	walker->cbr = cbr;
	if (!facts->min_mhz || mhz < facts->min_mhz)
		facts->min_mhz = mhz;
	if (mhz > facts->max_mhz)
		facts->max_mhz = mhz;
}

static int step(struct walker *walker)
{
	struct hwclock_queue_totals *facts = &walker->facts;
	const struct pt_event *event;
	int err = emit_next(walker) ?: track_take(walker->track, &event);

	if (err)
		return err;
	walker->timed = event->flags & PT_TIMED;
	walker->time = event->time;
	walker->asleep = event->kind == PT_KIND_SLEEP;
	if (event->kind == PT_KIND_CBR && event->value != walker->cbr)
		take_cbr(walker, event->value);
	if (walker->timed && !facts->timed) {
		facts->timed = true;
		facts->first_tsc = event->time;
	}
	facts->last_tsc = event->time;
	return follow_gaps(walker, event);
}

/* A trace that was cut short says nothing of the rest of the recording. */
static int finish(struct walker *walker)
{
	struct hwclock_trace_interval rest = {
		.start = walker->time,
		.end = walker->walk->recording->last_ticks,
		.state = has_only_snapshots(walker) ?
				 HWCLOCK_TRACE_NO_SNAPSHOT :
				 state_of(walker),
	};
	int err = 0;

	if (hwclock_trace_is_unknown(rest.state) && rest.start < rest.end)
		err = emit(walker, &rest);
	if (err || walker->gap.cause == HWCLOCK_TRACE_DISABLED)
		return err;
	return end_gap(walker, walker->time);
}

/* Where the decoder is to take readings of the cycles. Any thread calls this. */
static void get_cuts(const void *cuts, uint64_t after, uint64_t times[PT_CUTS])
{
	const struct trace_walk *walk = cuts;
	size_t own = cut_after(walk, after), owner = 0;
	uint64_t owners[PT_CUTS];

	hwclock_owners_times(walk->queue, after, owners);
	for (size_t i = 0; i < PT_CUTS; i++) {
		if (own < walk->nr_cuts && walk->cuts[own] < owners[owner])
			times[i] = walk->cuts[own++];
		else
			times[i] = owners[owner++];
	}
}

/* Go on from where @walker is, which is the start unless it has a time. */
static int run(struct walker *walker, const struct trace_walk *walk,
	       uint64_t until, struct checkpoints *checkpoints)
{
	const struct hwclock_recording *recording = walk->recording;
	struct pt_track *track = walker->track;
	const struct pt_state from = track->batch_state;
	const struct pt_source source = {
		.stream = &walk->queue->stream,
		.request = { .get_cuts = get_cuts, .cuts = walk },
		.from = walker->timed ? &from : NULL,
	};
	/* For a short way, other threads would only decode past its end. */
	int err = hwclock_pt_parallel_open(
		&track->decoder, &recording->setup.config, &source, 1,
		until == UINT64_MAX ? recording->opts.threads : 1);

	if (err)
		return err;
	walker->walk = walk;
	track->recording = recording;
	track->queue = walk->queue;
	track->warns = walk->warns;
	track->bytes_before = walk->bytes_before;
	err = source.from ? hwclock_track_resume(track) :
			    hwclock_track_start(track);
	while (!err && track->next && walker->time <= until) {
		if (checkpoints && walker->timed && track->next == track->first)
			err = hwclock_checkpoints_add(checkpoints, track,
						      walker->time, walker,
						      sizeof(*walker));
		err = err ?: step(walker);
	}
	if (!err && !track->next)
		err = finish(walker);
	hwclock_track_free(track);
	hwclock_pt_parallel_close(track->decoder);
	return err;
}

int hwclock_trace_walk(const struct trace_walk *walk,
		       struct hwclock_queue_totals *facts,
		       struct checkpoints *checkpoints)
{
	struct pt_track track = { 0 };
	struct walker walker = { .track = &track };
	int err = run(&walker, walk, UINT64_MAX, checkpoints);

	if (!facts)
		return err;
	facts->timed = walker.facts.timed;
	facts->first_tsc = walker.facts.first_tsc;
	facts->last_tsc = walker.facts.last_tsc;
	facts->min_mhz = walker.facts.min_mhz;
	facts->max_mhz = walker.facts.max_mhz;
	facts->mtcs = track.counts.mtcs;
	facts->skipped_mtcs = track.counts.lost_mtcs;
	facts->ptwrites = track.counts.ptwrites;
	facts->corrupt_tmas = track.counts.corrupt_tmas;
	facts->unplaced = track.counts.unplaced;
	facts->held = track.counts.held;
	return err;
}

int hwclock_trace_walk_part(const struct trace_walk *walk,
			    const struct hwclock_index *index)
{
	size_t queue = walk->queue - walk->recording->queues;
	const struct checkpoint *from =
		hwclock_checkpoint_before(index, queue, walk->cuts[0]);
	struct pt_track track = { 0 };
	struct walker walker = { 0 };

	if (from) {
		const struct walker *notes = index->queues[queue].notes;

		walker = notes[from - index->queues[queue].list];
		track = from->track;
	}
	walker.track = &track;
	return run(&walker, walk, walk->cuts[walk->nr_cuts - 1], NULL);
}

int hwclock_trace_intervals(
	const struct hwclock_recording *recording, size_t queue,
	int (*visit)(void *context,
		     const struct hwclock_trace_interval *interval),
	int (*gap)(void *context, const struct hwclock_gap *gap), void *context)
{
	struct trace_walk walk = { .recording = recording,
				   .interval = visit,
				   .gap = gap,
				   .context = context };

	if (queue >= recording->nr_queues)
		return hwclock_fail(HWCLOCK_EARG, "there is no queue %zu",
				    queue);
	walk.queue = &recording->queues[queue];
	return hwclock_trace_walk(&walk, NULL, NULL);
}
