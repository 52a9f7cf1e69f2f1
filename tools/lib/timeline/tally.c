// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Adding up one queue: its time, cycles and gaps, and whose they are. */
#include "timeline/private.h"

/* The way through one queue. */
struct tally {
	struct hwclock_timeline *timeline;
	const struct filter *filter;
	struct summary *summary;
	struct queue_summary *queue;
	struct track track;
	bool timed, asleep;
	uint64_t time; /* of the last event */
	unsigned int cbr;
	bool in_gap;
	struct gap gap;
	const struct thread *gap_thread;
};

struct cut_source {
	const struct queue *queue;
	const struct filter *filter;
};

static bool has_thread(const struct tally *tally)
{
	const struct thread *thread = tally->track.thread;

	return hwclock_filter_has_tid(tally->filter, thread ? thread->tid : -1);
}

static void add_totals(struct pt_totals *sum, const struct pt_totals *part)
{
	sum->traced += part->traced;
	sum->cycles += part->cycles;
	sum->overflows += part->overflows;
	sum->gaps += part->gaps;
}

/* Add to the queue and to the thread that it belongs to at the moment. */
static int credit(struct tally *tally, struct pt_totals part)
{
	struct thread_summary *thread;
	int err = hwclock_summary_thread(tally->summary, tally->track.thread,
					 &thread);

	if (!err && has_thread(tally)) {
		add_totals(&tally->queue->pt, &part);
		add_totals(&thread->pt, &part);
	}
	return err;
}

/* The next time after @time at which the thread or the selection changes. */
static uint64_t next_cut(const struct tally *tally, uint64_t time)
{
	const struct owner *owner = tally->track.next_owner;
	const struct filter *filter = tally->filter;
	uint64_t cut = time < filter->start ? filter->start :
		       time < filter->end   ? filter->end :
					      UINT64_MAX;

	return owner && owner->ticks < cut ? owner->ticks : cut;
}

/*
 * Of @cycles in the @span ticks up to an event, those in the last @ticks. The
 * event is the first anchor after a cut, so that is a short way at a known rate,
 * while the core may have halted at any time before.
 */
static uint64_t cycles_in_last(const struct tally *tally, uint64_t ticks,
			       uint64_t span, uint64_t cycles)
{
	unsigned int nonturbo = tally->timeline->setup.config.nonturbo;
	uint64_t most;

	if (!ticks)
		return 0;
	if (!nonturbo || !tally->cbr)
		return pt_scale(cycles, ticks, span);
	most = pt_scale(ticks, tally->cbr, nonturbo);
	return most < cycles ? most : cycles;
}

/* Share out the time and the cycles from the last event up to the next. */
static int add_interval(struct tally *tally)
{
	struct track *track = &tally->track;
	uint64_t end = track->next->time;
	uint64_t time = tally->timed ? tally->time : end;
	uint64_t cycles = track_cycles(track) - track->cycles;
	bool traced = track->enabled && !tally->asleep;
	int err = 0;

	while (!err && (cycles || (traced && time < end))) {
		uint64_t cut = next_cut(tally, time), left;

		if (track->next_owner && cut <= time) {
			err = hwclock_owners_step(track);
			continue;
		}
		if (cut > end)
			cut = end;
		left = cycles_in_last(tally, end - cut, end - time, cycles);
		if (time >= tally->filter->start && cut <= tally->filter->end)
			err = credit(tally,
				     (struct pt_totals){
					     .traced = traced ? cut - time : 0,
					     .cycles = cycles - left });
		cycles = left;
		time = cut;
	}
	return err;
}

static bool outranks(const struct gap *a, const struct gap *b)
{
	bool a_is_damage = a->cause >= GAP_LOST;
	bool b_is_damage = b->cause >= GAP_LOST;

	if (a_is_damage != b_is_damage)
		return a_is_damage;
	return a->end - a->start > b->end - b->start;
}

static void end_gap(struct tally *tally, uint64_t time)
{
	struct gap *gap = &tally->gap;
	struct gap_list *list = gap->cause == GAP_OVERFLOW ?
					&tally->summary->overflows :
					&tally->summary->gaps;
	size_t at = list->count;

	if (!tally->in_gap)
		return;
	tally->in_gap = false;
	gap->end = gap->timed ? time : 0;
	if (gap->cause < GAP_LOST && gap->end == gap->start)
		return;
	for (; at && outranks(gap, &list->longest[at - 1]); at--)
		if (at < SUMMARY_LONGEST)
			list->longest[at] = list->longest[at - 1];
	if (at < SUMMARY_LONGEST)
		list->longest[at] = *gap;
	list->count += list->count < SUMMARY_LONGEST;
}

static int start_gap(struct tally *tally, const struct pt_event *event,
		     enum gap_cause cause)
{
	const struct thread *thread = tally->track.thread;

	end_gap(tally, event->time);
	if (!filter_has_ticks(tally->filter, event->time) || !has_thread(tally))
		return 0;
	tally->in_gap = true;
	tally->gap = (struct gap){
		.cause = cause,
		.timed = event->flags & PT_TIMED,
		.start = event->time,
		.offset = event->offset,
		.cpu = tally->queue->cpu,
		.tid = thread ? thread->tid : -1,
	};
	tally->gap_thread = thread;
	tally->queue->errors += cause == GAP_ERROR;
	tally->queue->losses += cause == GAP_LOST;
	if (cause == GAP_DISABLED)
		return 0;
	return credit(tally,
		      (struct pt_totals){ .overflows = cause == GAP_OVERFLOW,
					  .gaps = cause != GAP_OVERFLOW });
}

/* Being disabled is a gap only if tracing starts again. */
static int resume(struct tally *tally, uint64_t time)
{
	struct thread_summary *thread;
	int err;

	if (!tally->in_gap || tally->gap.cause != GAP_DISABLED)
		return 0;
	end_gap(tally, time);
	err = hwclock_summary_thread(tally->summary, tally->gap_thread,
				     &thread);
	tally->queue->pt.gaps++;
	thread->pt.gaps++;
	return err;
}

static int add_gaps(struct tally *tally, const struct pt_event *event)
{
	if (tally->in_gap && tally->gap.cause != GAP_DISABLED &&
	    event->flags & PT_ANCHOR)
		end_gap(tally, event->time);
	switch (event->kind) {
	case HWCLOCK_KIND_PGE:
		return resume(tally, event->time);
	case HWCLOCK_KIND_PGD:
		return start_gap(tally, event, GAP_DISABLED);
	case PT_KIND_SLEEP:
		return start_gap(tally, event, GAP_SLEEP);
	case HWCLOCK_KIND_OVF:
		return start_gap(tally, event, GAP_OVERFLOW);
	case HWCLOCK_KIND_ERROR:
		return start_gap(tally, event, GAP_ERROR);
	case HWCLOCK_KIND_LOST:
		return start_gap(tally, event,
				 event->cause == PT_DATA_LOST ? GAP_LOST :
								GAP_SNAPSHOT);
	default:
		return 0;
	}
}

static void add_cbr(struct tally *tally, unsigned int cbr)
{
	struct queue_summary *queue = tally->queue;
	uint64_t mhz = hwclock_cbr_mhz(tally->timeline, cbr);

	tally->cbr = cbr;
	if (!queue->min_mhz || mhz < queue->min_mhz)
		queue->min_mhz = mhz;
	if (mhz > queue->max_mhz)
		queue->max_mhz = mhz;
}

static int add_event(struct tally *tally)
{
	struct queue_summary *queue = tally->queue;
	const struct pt_event *event;
	int err = add_interval(tally) ?: track_take(&tally->track, &event);

	if (err)
		return err;
	tally->timed = event->flags & PT_TIMED;
	tally->time = event->time;
	tally->asleep = event->kind == PT_KIND_SLEEP;
	if (event->kind == HWCLOCK_KIND_CBR && event->value != tally->cbr)
		add_cbr(tally, event->value);
	if (tally->timed && !queue->timed) {
		queue->timed = true;
		queue->first_tsc = event->time;
	}
	queue->last_tsc = event->time;
	return add_gaps(tally, event);
}

/* Where the decoder is to take readings of the cycles. Any thread calls this. */
static void get_cuts(const void *cuts, uint64_t after, uint64_t times[PT_CUTS])
{
	const struct cut_source *source = cuts;
	const uint64_t bounds[] = { source->filter->start,
				    source->filter->end };

	hwclock_owners_times(source->queue, after, times);
	for (size_t b = 0; b < ARRAY_SIZE(bounds); b++) {
		uint64_t time = bounds[b];

		for (size_t i = 0; time > after && i < PT_CUTS; i++) {
			uint64_t later = times[i] > time ? times[i] : time;

			times[i] = times[i] > time ? time : times[i];
			time = later;
		}
	}
}

int hwclock_tally_queue(struct hwclock_timeline *timeline,
			const struct filter *filter, struct queue *queue,
			struct summary *summary)
{
	struct cut_source cuts = { queue, filter };
	struct pt_source source = {
		.stream = &queue->stream,
		.request = { .get_cuts = get_cuts, .cuts = &cuts },
	};
	struct tally tally = {
		.timeline = timeline,
		.filter = filter,
		.summary = summary,
		.queue = &summary->queues[summary->nr_queues++],
	};
	struct pt_feed *feed;
	int err = hwclock_pt_feed_open(&feed, &timeline->setup.config, &source,
				       1, timeline->opts.threads);

	if (err)
		return err;
	tally.queue->cpu = queue->cpu;
	tally.queue->tid = queue->tid;
	tally.queue->bytes = queue->stream.size;
	err = hwclock_track_start(&tally.track, timeline, queue, feed, 0);
	while (!err && tally.track.next)
		err = add_event(&tally);
	if (tally.gap.cause != GAP_DISABLED)
		end_gap(&tally, tally.time);
	tally.queue->counts = tally.track.counts;
	hwclock_track_free(&tally.track);
	hwclock_pt_feed_close(feed);
	timeline->pt_done += queue->stream.size;
	return err;
}
