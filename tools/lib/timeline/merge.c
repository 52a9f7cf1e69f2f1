// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * One pass: the records, the marks and every queue, in order of ticks. On a tie
 * they come in that order. Records that have no ticks come first.
 */
#include <stdlib.h>

#include "timeline/heap.h"
#include "timeline/private.h"

#define CURSOR_ITEMS 4096
#define PROGRESS_ENTRIES 65536
#define PT_KINDS                                    \
	(HWCLOCK_KIND_BIT(HWCLOCK_KIND_POWER + 1) - \
	 HWCLOCK_KIND_BIT(HWCLOCK_KIND_LOST))

/* What the functions below give for an event that is not selected. */
#define SKIPPED 1

void hwclock_pass_free(struct pass *pass)
{
	hwclock_pt_feed_close(pass->feed);
	for (size_t i = 0; i < pass->nr_tracks; i++)
		hwclock_track_free(&pass->tracks[i]);
	hwclock_table_cursor_free(&pass->entries);
	free(pass->sources);
	free(pass->tracks);
	free(pass->heap);
	memset(pass, 0, sizeof(*pass));
}

int hwclock_timeline_select(struct hwclock_timeline *timeline,
			    const struct hwclock_selection *selection)
{
	struct pass *pass = &timeline->pass;

	hwclock_pass_free(pass);
	hwclock_threads_reset(&timeline->threads);
	timeline->pt_done = 0;
	pass->status = hwclock_filter_init(&pass->filter, timeline, selection);
	return pass->status;
}

static bool track_is_before(const void *a, const void *b)
{
	const struct track *x = a, *y = b;

	return x->next->time < y->next->time ||
	       (x->next->time == y->next->time && x < y);
}

static int peek_entry(struct hwclock_timeline *timeline, struct pass *pass)
{
	const void *item;
	int err = hwclock_table_peek(&pass->entries, &item);

	pass->entry = item;
	if (item)
		pass->entry_ticks = hwclock_file_time_to_ticks(
			timeline->time, pass->entry->time);
	if (!pass->heap_size && !(pass->entries.next % PROGRESS_ENTRIES))
		timeline_progress(timeline, pass->entries.next,
				  pass->entries.end);
	return err;
}

static int start_tracks(struct hwclock_timeline *timeline, struct pass *pass)
{
	const struct filter *filter = &pass->filter;
	size_t count = timeline->nr_queues;
	int err;

	pass->sources = calloc(count, sizeof(*pass->sources));
	pass->tracks = calloc(count, sizeof(*pass->tracks));
	pass->heap = calloc(count, sizeof(*pass->heap));
	if (!pass->sources || !pass->tracks || !pass->heap)
		return hwclock_fail_errno("cannot allocate queues");
	for (size_t i = 0; i < count; i++) {
		if (!hwclock_filter_has_queue(filter, &timeline->queues[i]))
			continue;
		pass->tracks[pass->nr_tracks].queue = &timeline->queues[i];
		pass->sources[pass->nr_tracks++] = (struct pt_source){
			.stream = &timeline->queues[i].stream,
			.request.kinds = filter->kinds,
			.request.ips = !filter->selection.no_pt_ips,
			.request.interval = filter->selection.timing_interval,
			.request.start = filter->start,
		};
	}

	err = hwclock_pt_feed_open(&pass->feed, &timeline->setup.config,
				   pass->sources, pass->nr_tracks,
				   timeline->opts.threads);
	for (size_t i = 0; !err && i < pass->nr_tracks; i++) {
		struct track *track = &pass->tracks[i];

		err = hwclock_track_start(track, timeline, track->queue,
					  pass->feed, i);
		if (track->next)
			pass->heap[pass->heap_size++] = track;
	}
	heap_build(pass->heap, pass->heap_size, track_is_before);
	return err;
}

static int start(struct hwclock_timeline *timeline, struct pass *pass)
{
	int err = 0;

	pass->started = true;
	pass->entries = (struct table_cursor){
		.table = &timeline->entries,
		.end = timeline->entries.count,
		.buffer_items = CURSOR_ITEMS,
	};
	if (timeline->nr_queues && pass->filter.kinds & PT_KINDS)
		err = start_tracks(timeline, pass);
	return err ?: peek_entry(timeline, pass);
}

static void set_thread(struct hwclock_event *event, const struct thread *thread)
{
	event->pid = thread ? thread->pid : -1;
	event->tid = thread ? thread->tid : -1;
	event->comm = thread ? thread->comm : NULL;
}

static inline void set_ticks(const struct hwclock_timeline *timeline,
			     struct hwclock_event *event, uint64_t ticks)
{
	event->tsc = ticks;
	event->ns = hwclock_timeline_to_ns(timeline, ticks);
	event->flags &= ~HWCLOCK_HAS_NS;
	event->flags |= HWCLOCK_HAS_TSC | (event->ns ? HWCLOCK_HAS_NS : 0);
}

static int take_entry(struct hwclock_timeline *timeline, struct pass *pass)
{
	struct entry *entry = &pass->last_entry;
	struct hwclock_event *event = &pass->event;
	uint64_t ticks = pass->entry_ticks;
	struct thread *thread;
	int err;

	*entry = *pass->entry;
	pass->entries.next++;
	err = hwclock_entry_apply(timeline, entry, &thread) ?:
		      peek_entry(timeline, pass);
	if (err || !hwclock_filter_has_entry(&pass->filter, entry, ticks))
		return err ?: SKIPPED;

	*event = (struct hwclock_event){
		.kind = entry->kind,
		.flags = entry->flags & ~ENTRY_FLAGS,
		.tsc = ticks,
		.ns = timeline_record_ns(timeline, entry->time),
		.cpu = entry->cpu,
		.queue = -1,
	};
	event->flags |= (event->tsc ? HWCLOCK_HAS_TSC : 0) |
			(event->ns ? HWCLOCK_HAS_NS : 0);
	set_thread(event, thread);
	if (entry->kind != HWCLOCK_KIND_SAMPLE &&
	    entry->kind != HWCLOCK_KIND_LOST)
		return 0;
	event->ip = entry->ip;
	event->addr = entry->addr;
	event->value = entry->value;
	if (entry->evsel != ENTRY_NO_EVSEL)
		event->name = timeline->file->evsels[entry->evsel]->name;
	return 0;
}

/* A mark has no CPU and perhaps no thread, and is not dropped for that. */
static int take_mark(struct hwclock_timeline *timeline, struct pass *pass)
{
	const struct filter *filter = &pass->filter;
	const struct hwclock_timeline_mark *mark =
		&filter->selection.marks[pass->next_mark++];
	struct thread *thread = NULL;
	int err = 0;

	if (!(filter->kinds & HWCLOCK_KIND_BIT(HWCLOCK_KIND_MARK)) ||
	    !filter_has_ticks(filter, mark->tsc) ||
	    (mark->tid >= 0 && !hwclock_filter_has_tid(filter, mark->tid)))
		return SKIPPED;
	if (mark->tid >= 0)
		err = hwclock_threads_get(&timeline->threads, -1, mark->tid,
					  &thread);
	pass->event = (struct hwclock_event){
		.kind = HWCLOCK_KIND_MARK,
		.cpu = -1,
		.queue = -1,
		.value = pass->next_mark - 1,
		.name = mark->name,
	};
	set_ticks(timeline, &pass->event, mark->tsc);
	set_thread(&pass->event, thread);
	return err;
}

static void set_pt_event(struct hwclock_timeline *timeline,
			 const struct track *track, const struct pt_event *pt,
			 struct hwclock_event *event)
{
	event->kind = pt->kind;
	event->flags =
		HWCLOCK_HAS_OFFSET |
		(timeline->setup.has_cycles ? HWCLOCK_HAS_CYCLES : 0) |
		(pt->flags & PT_HAS_IP ? HWCLOCK_HAS_IP : 0) |
		(pt->cause == PT_SNAPSHOT_ENDS ? HWCLOCK_IS_SNAPSHOT_END : 0);
	event->tsc = event->ns = event->addr = 0;
	event->cpu = track->queue->cpu;
	event->queue = track->queue - timeline->queues;
	event->cycles = track->cycles;
	event->offset = pt->offset;
	event->ip = pt->ip;
	event->value = pt->kind == HWCLOCK_KIND_CBR ?
			       hwclock_cbr_mhz(timeline, pt->value) :
			       pt->value;
	event->name = NULL;
	if (pt->flags & PT_TIMED)
		set_ticks(timeline, event, pt->time);
	set_thread(event, track->thread);
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static uint64_t next_mark_ticks(const struct pass *pass)
{
	const struct hwclock_selection *selection = &pass->filter.selection;

	return pass->next_mark < selection->nr_marks ?
		       selection->marks[pass->next_mark].tsc :
		       UINT64_MAX;
}

/* When anything but the first track may have its turn. */
static uint64_t first_rival(const struct pass *pass)
{
	uint64_t time = earlier(pass->filter.end, next_mark_ticks(pass));

	if (pass->entry)
		time = earlier(time, pass->entry_ticks);
	for (size_t i = 1; i <= 2 && i < pass->heap_size; i++) {
		const struct track *track = pass->heap[i];

		time = earlier(time, track->next->time);
	}
	return time;
}

/*
 * A trace is mostly long streaks of MTC and CYC events, each of which differs
 * from the one before in only a few fields.
 */
static bool continue_streak(struct hwclock_timeline *timeline,
			    struct pass *pass)
{
	struct hwclock_event *event = &pass->event;
	struct track *track = pass->heap[0];
	const struct pt_event *pt = track->next;

	if (pt->time >= pass->streak_end || !track_next_is_plain(track) ||
	    !(pass->filter.kinds & HWCLOCK_KIND_BIT(pt->kind)))
		return false;
	event->cycles = track->cycles = track_cycles(track);
	event->kind = pt->kind;
	event->offset = pt->offset;
	track->next++;
	if (pt->time != event->tsc)
		set_ticks(timeline, event, pt->time);
	return true;
}

static int take_pt(struct hwclock_timeline *timeline, struct pass *pass)
{
	const struct filter *filter = &pass->filter;
	struct track *track = pass->heap[0];
	const struct pt_event *pt;
	int err = track_take(track, &pt);

	if (err)
		return err;
	if (!track->next || pt->time > filter->end)
		pass->heap[0] = pass->heap[--pass->heap_size];
	heap_sift(pass->heap, pass->heap_size, 0, track_is_before);

	if (!(filter->kinds & HWCLOCK_KIND_BIT(pt->kind)) ||
	    pt->flags & PT_HIDDEN || !filter_has_ticks(filter, pt->time))
		return SKIPPED;
	pass->last_pt = pt;
	set_pt_event(timeline, track, pt, &pass->event);
	if (filter->selection.nr_tids &&
	    !hwclock_filter_has_tid(filter, pass->event.tid))
		return SKIPPED;
	if (pt_kind_is_plain(pt->kind) && pass->heap_size &&
	    pass->heap[0] == track)
		pass->streak_end = first_rival(pass);
	return 0;
}

static int take_next(struct hwclock_timeline *timeline, struct pass *pass)
{
	const struct hwclock_selection *selection = &pass->filter.selection;
	const struct track *track = pass->heap_size ? pass->heap[0] : NULL;
	uint64_t first = track ? track->next->time : UINT64_MAX;
	bool is_mark = pass->next_mark < selection->nr_marks &&
		       selection->marks[pass->next_mark].tsc <= first;

	if (is_mark)
		first = selection->marks[pass->next_mark].tsc;
	if (pass->entry && pass->entry_ticks <= first)
		return take_entry(timeline, pass);
	if (is_mark)
		return take_mark(timeline, pass);
	return track ? take_pt(timeline, pass) : HWCLOCK_END;
}

/* Out of line, so that a streak does not pay for its registers. */
static __attribute__((noinline)) int advance(struct hwclock_timeline *timeline,
					     struct pass *pass)
{
	if (pass->streak_end)
		heap_sift(pass->heap, pass->heap_size, 0, track_is_before);
	pass->streak_end = 0;
	if (unlikely(!pass->status && !pass->started))
		pass->status = start(timeline, pass);
	if (pass->status)
		return pass->status;
	do
		pass->status = take_next(timeline, pass);
	while (pass->status == SKIPPED);
	return pass->status;
}

int hwclock_timeline_next(struct hwclock_timeline *timeline,
			  const struct hwclock_event **event)
{
	struct pass *pass = &timeline->pass;

	*event = &pass->event;
	if (pass->streak_end && continue_streak(timeline, pass))
		return 0;
	return advance(timeline, pass);
}
