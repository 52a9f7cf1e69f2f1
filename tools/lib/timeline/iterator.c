// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * One pass: the records, the marks and every queue, in order of ticks. On a tie
 * they come in that order. Records that have no ticks come first.
 */
#include <stdlib.h>

#include "base/heap.h"
#include "perfdata/tracepoint.h"
#include "timeline/checkpoints.h"
#include "timeline/describe.h"
#include "timeline/filter.h"
#include "timeline/flow-track.h"
#include "timeline/mark-cursor.h"
#include "perfdata/sample-reader.h"

#define PROGRESS_ENTRIES 65536

#define BRANCH_KINDS                                 \
	(HWCLOCK_KIND_BIT(HWCLOCK_KIND_RESUME + 1) - \
	 HWCLOCK_KIND_BIT(HWCLOCK_KIND_CALL))

/* What the functions below give for an event that is not selected. */
#define SKIPPED 1

struct hwclock_iterator {
	const struct hwclock_recording *recording;
	struct filter filter;
	uint32_t pt_kinds;
	bool started;
	int status; /* once it has ended or failed */

	struct table_cursor entries;
	const struct entry *entry;
	struct entry unfolded[ENTRY_MAX_UNFOLDED];
	size_t nr_unfolded; /* from @entry on, if that is one of them */
	uint64_t entry_ticks;
	struct mark_cursor marks;
	struct pt_source *sources;
	struct pt_parallel *decoder;
	struct pt_track *tracks;
	size_t nr_tracks;
	void **heap; /* of the tracks that have not ended */
	size_t heap_size;
	/* Before this time, the first track's MTC and CYC events have no rival. */
	uint64_t streak_end;
	struct flow_tracks flows;

	/* The last event, and what its detail is made from. */
	struct hwclock_event event;
	struct entry last_entry;
	struct hwclock_mark last_mark;
	struct sample_reader samples;
	char detail[4096];
};

/* The others have no events of their own. */
static const enum hwclock_kind kinds_of_pt[] = {
	[PT_KIND_LOST] = HWCLOCK_KIND_LOST,
	[PT_KIND_ERROR] = HWCLOCK_KIND_ERROR,
	[PT_KIND_TSC] = HWCLOCK_KIND_TSC,
	[PT_KIND_MTC] = HWCLOCK_KIND_MTC,
	[PT_KIND_CYC] = HWCLOCK_KIND_CYC,
	[PT_KIND_CBR] = HWCLOCK_KIND_CBR,
	[PT_KIND_PGE] = HWCLOCK_KIND_PGE,
	[PT_KIND_PGD] = HWCLOCK_KIND_PGD,
	[PT_KIND_OVF] = HWCLOCK_KIND_OVF,
	[PT_KIND_PTW] = HWCLOCK_KIND_PTW,
	[PT_KIND_POWER] = HWCLOCK_KIND_POWER,
};

static int init(struct hwclock_iterator *it,
		const struct hwclock_recording *recording,
		const struct hwclock_selection *selection)
{
	*it = (struct hwclock_iterator){ .recording = recording };
	it->status = hwclock_filter_init(&it->filter, recording, selection);
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds_of_pt); kind++) {
		if (it->filter.kinds & HWCLOCK_KIND_BIT(kinds_of_pt[kind]))
			it->pt_kinds |= PT_KIND_BIT(kind);
	}
	return it->status;
}

static void release(struct hwclock_iterator *it)
{
	hwclock_pt_parallel_close(it->decoder);
	for (size_t i = 0; i < it->nr_tracks; i++)
		hwclock_track_free(&it->tracks[i]);
	hwclock_flow_tracks_close(&it->flows);
	hwclock_table_cursor_free(&it->entries);
	hwclock_mark_cursor_free(&it->marks);
	hwclock_sample_reader_free(&it->samples);
	free(it->sources);
	free(it->tracks);
	free(it->heap);
}

int hwclock_iterator_open(struct hwclock_iterator **iterator,
			  const struct hwclock_recording *recording,
			  const struct hwclock_selection *selection)
{
	struct hwclock_iterator *it = malloc(sizeof(*it));
	int err = it ? init(it, recording, selection) :
		       hwclock_fail_errno("cannot allocate an iterator");

	*iterator = err ? NULL : it;
	if (err)
		free(it);
	return err;
}

void hwclock_iterator_close(struct hwclock_iterator *it)
{
	if (it)
		release(it);
	free(it);
}

int hwclock_iterator_seek(struct hwclock_iterator *it, uint64_t tsc)
{
	struct hwclock_selection selection = it->filter.selection;

	selection.sz = sizeof(selection);
	selection.start_tsc = tsc;
	release(it);
	return init(it, it->recording, &selection);
}

static bool track_is_before(const void *a, const void *b)
{
	const struct pt_track *x = a, *y = b;

	return x->next->time < y->next->time ||
	       (x->next->time == y->next->time && x < y);
}

static int peek_entry(struct hwclock_iterator *it)
{
	const void *item;
	int err = hwclock_table_peek(&it->entries, &item);

	it->entry = item;
	if (item && it->entry->fold) {
		it->nr_unfolded = entry_unfold(item, it->unfolded);
		it->entry = it->unfolded;
	}
	if (item)
		it->entry_ticks = hwclock_unwrap_time(it->recording->time,
						      it->entry->time);
	if (!it->heap_size && !(it->entries.next % PROGRESS_ENTRIES))
		recording_progress(it->recording, it->entries.next,
				   it->entries.end);
	return err;
}

static int step_entry(struct hwclock_iterator *it)
{
	if (it->nr_unfolded && --it->nr_unfolded) {
		it->entry++;
		return 0;
	}
	it->entries.next++;
	return peek_entry(it);
}

static int start_tracks(struct hwclock_iterator *it)
{
	const struct hwclock_recording *recording = it->recording;
	const struct filter *filter = &it->filter;
	size_t count = recording->nr_queues;
	int err;

	it->sources = calloc(count, sizeof(*it->sources));
	it->tracks = calloc(count, sizeof(*it->tracks));
	it->heap = calloc(count, sizeof(*it->heap));
	if (!it->sources || !it->tracks || !it->heap)
		return hwclock_fail_errno("cannot allocate queues");
	for (size_t i = 0; i < count; i++) {
		const struct checkpoint *from = hwclock_checkpoint_before(
			filter->selection.index, i, filter->start);
		struct pt_track *track = &it->tracks[it->nr_tracks];

		if (!hwclock_filter_has_queue(filter, &recording->queues[i]))
			continue;
		if (from)
			*track = from->track;
		track->recording = recording;
		track->queue = &recording->queues[i];
		track->lane = it->nr_tracks;
		track->warns = true;
		track->owners.table.buffer = NULL;
		it->sources[it->nr_tracks++] = (struct pt_source){
			.stream = &recording->queues[i].stream,
			.from = from ? &from->track.batch_state : NULL,
			.request.kinds = it->pt_kinds,
			.request.ips = !filter->selection.no_pt_ips,
			.request.interval = filter->selection.timing_interval,
			.request.start = filter->start,
		};
	}

	err = hwclock_pt_parallel_open(&it->decoder, &recording->setup.config,
				       it->sources, it->nr_tracks,
				       recording->opts.threads);
	for (size_t i = 0; !err && i < it->nr_tracks; i++) {
		struct pt_track *track = &it->tracks[i];

		track->decoder = it->decoder;
		err = it->sources[i].from ? hwclock_track_resume(track) :
					    hwclock_track_start(track);
		if (track->next)
			it->heap[it->heap_size++] = track;
	}
	heap_build(it->heap, it->heap_size, track_is_before);
	return err;
}

/* No entry before this time reaches the selection's start_tsc. */
static uint64_t first_time(const struct hwclock_iterator *it)
{
	uint64_t tsc = it->filter.selection.start_tsc;

	if (!tsc || !hwclock_timebase_has_tsc(it->recording->time) ||
	    it->recording->time->nr_restarts)
		return 0;
	return hwclock_recording_perf_time(it->recording, tsc - 1);
}

/* Leave out the entries that are outside the selection's times. */
static int seek_entries(struct hwclock_iterator *it)
{
	const struct hwclock_selection *selection = &it->filter.selection;
	const struct table *table = &it->recording->entries;
	uint64_t start = max_u64(selection->start, first_time(it));
	struct entry before = { .time = start - 1, .pos = UINT64_MAX };
	struct entry last = { .time = selection->end, .pos = UINT64_MAX };
	struct table_cursor *cursor = &it->entries;
	int err = 0;

	*cursor = table_cursor_all(table);
	if (start)
		err = hwclock_table_search(table, &before, &cursor->next,
					   table->count);
	cursor->end = selection->end ? cursor->next : table->count;
	return err   ?:
		       hwclock_table_search(table, &last, &cursor->end,
					    table->count);
}

static int start(struct hwclock_iterator *it)
{
	int err = seek_entries(it) ?:
			  hwclock_mark_cursor_start(&it->marks, it->recording,
						    &it->filter.selection);

	it->started = true;
	if (!err && it->recording->nr_queues && it->pt_kinds)
		err = start_tracks(it);
	if (!err && it->filter.kinds & BRANCH_KINDS)
		err = hwclock_flow_tracks_open(&it->flows, it->recording,
					       &it->filter);
	return err ?: peek_entry(it);
}

static void set_thread(struct hwclock_iterator *it,
		       const struct hwclock_thread *thread, uint64_t time)
{
	struct hwclock_event *event = &it->event;

	event->thread = thread;
	event->pid = thread ? thread->pid : -1;
	event->tid = thread ? thread->tid : -1;
	event->comm = hwclock_thread_name(thread, time);
}

static inline void set_ticks(const struct hwclock_recording *recording,
			     struct hwclock_event *event, uint64_t ticks)
{
	event->tsc = ticks;
	event->ns = hwclock_recording_to_ns(recording, ticks);
	event->flags &= ~HWCLOCK_HAS_NS;
	event->flags |= HWCLOCK_HAS_TSC | (event->ns ? HWCLOCK_HAS_NS : 0);
}

/* False for an entry that only says who was there. */
static bool kind_of(const struct entry *entry, enum hwclock_kind *kind)
{
	switch (entry->type) {
	case ENTRY_SWITCH_OUT:
		*kind = HWCLOCK_KIND_SWITCH_OUT;
		return true;
	case ENTRY_SWITCH_IN:
		*kind = HWCLOCK_KIND_SWITCH_IN;
		return true;
	case ENTRY_SAMPLE:
		*kind = HWCLOCK_KIND_SAMPLE;
		return true;
	case ENTRY_LOST_RECORDS:
	case ENTRY_LOST_SAMPLES:
		*kind = HWCLOCK_KIND_LOST;
		return true;
	case ENTRY_WAKEUP:
		*kind = HWCLOCK_KIND_WAKEUP;
		return true;
	case ENTRY_EXIT:
		*kind = HWCLOCK_KIND_EXIT;
		return true;
	default:
		return false;
	}
}

static void set_entry_event(struct hwclock_iterator *it,
			    const struct entry *entry)
{
	const struct hwclock_recording *recording = it->recording;
	struct hwclock_event *event = &it->event;

	event->tsc = hwclock_file_time_to_ticks(recording->time, entry->time);
	event->ns = recording_ns_of(recording, entry->time);
	event->flags = entry->flags | (event->tsc ? HWCLOCK_HAS_TSC : 0) |
		       (event->ns ? HWCLOCK_HAS_NS : 0);
	event->cpu = entry->cpu;
	set_thread(it,
		   hwclock_machine_thread(&recording->machine, entry->task,
					  entry->time),
		   entry->time);
	if (entry_is_switch(entry)) {
		event->flags |= entry->sched.preempted ? HWCLOCK_IS_PREEMPTED :
							 0;
		event->sched.other_pid = entry->sched.other.pid;
		event->sched.other_tid = entry->sched.other.tid;
	}
	if (event->kind == HWCLOCK_KIND_WAKEUP) {
		event->flags |= entry->sched_flags & SCHED_IN_INTERRUPT ?
					HWCLOCK_IS_IN_INTERRUPT :
					0;
		event->sched.other_pid = entry->wakeup.task.pid;
		event->sched.other_tid = entry->wakeup.task.tid;
	}
	if (event->kind == HWCLOCK_KIND_SAMPLE) {
		event->ip = entry->sample.ip;
		event->addr = entry->sched_flags & SCHED_VM_EXIT ?
				      0 :
				      entry->sample.addr;
		event->value = event->sample.period = entry->sample.period;
		event->sample.record = record_at(entry->pos);
		event->sample.type = entry->evsel;
	} else if (event->kind == HWCLOCK_KIND_LOST) {
		event->value = event->lost.count = entry->lost;
		event->lost.samples = entry->type == ENTRY_LOST_SAMPLES;
	} else {
		return;
	}
	if (entry->evsel != ENTRY_NO_EVSEL)
		event->name = recording->file->evsels[entry->evsel]->name;
}

static int take_entry(struct hwclock_iterator *it)
{
	const struct filter *filter = &it->filter;
	struct entry *entry = &it->last_entry;
	enum hwclock_kind kind;
	int err;

	*entry = *it->entry;
	err = step_entry(it);
	if (err)
		return err;
	if (!kind_of(entry, &kind) ||
	    !(filter->kinds & HWCLOCK_KIND_BIT(kind)) ||
	    (entry_is_switch(entry) && entry->sched.inferred &&
	     !filter->selection.infer_switches) ||
	    !hwclock_filter_has_entry(filter, entry))
		return SKIPPED;
	it->event = (struct hwclock_event){ .kind = kind, .queue = -1 };
	set_entry_event(it, entry);
	return 0;
}

static void set_mark_thread(struct hwclock_iterator *it, int32_t tid,
			    uint64_t tsc)
{
	uint64_t time = hwclock_recording_time_of(it->recording, tsc);

	set_thread(it,
		   hwclock_machine_thread(&it->recording->machine,
					  (struct task){ -1, tid }, time),
		   time);
}

/* A mark has no CPU and perhaps no thread, and is not dropped for that. */
static int take_mark(struct hwclock_iterator *it)
{
	const struct hwclock_recording *recording = it->recording;
	const struct filter *filter = &it->filter;
	struct mark_place place = it->marks.place;
	struct hwclock_mark *mark = &it->last_mark;
	int err;

	*mark = it->marks.mark;
	err = hwclock_mark_cursor_step(&it->marks);
	if (err)
		return err;
	if (!(filter->kinds & HWCLOCK_KIND_BIT(HWCLOCK_KIND_MARK)) ||
	    !filter_has_ticks(filter, place.ticks) ||
	    (mark->tid >= 0 &&
	     !hwclock_selection_has_task(
		     &filter->selection, filter->machine, mark->tid,
		     hwclock_recording_time_of(recording, mark->end))))
		return SKIPPED;
	it->event = (struct hwclock_event){
		.kind = HWCLOCK_KIND_MARK,
		.cpu = -1,
		.queue = -1,
		.value = place.index,
		.name = mark->name,
		.mark = mark,
	};
	set_ticks(recording, &it->event, mark->tsc);
	set_mark_thread(it, mark->tid, mark->tsc);
	/* A request can arrive before the thread that answers it has started. */
	if (mark->is_span && !it->event.comm)
		set_mark_thread(it, mark->tid, mark->end);
	it->event.tid = mark->tid < 0 ? -1 : mark->tid;
	return 0;
}

static void set_pt_event(struct hwclock_iterator *it,
			 const struct pt_track *track,
			 const struct pt_event *pt)
{
	const struct hwclock_recording *recording = it->recording;
	struct hwclock_event *event = &it->event;

	event->kind = kinds_of_pt[pt->kind];
	event->flags =
		HWCLOCK_HAS_OFFSET |
		(recording->setup.found.has_cycles ? HWCLOCK_HAS_CYCLES : 0) |
		(pt->flags & PT_HAS_IP ? HWCLOCK_HAS_IP : 0) |
		(pt->cause == HWCLOCK_PT_SNAPSHOT_ENDS ?
			 HWCLOCK_IS_SNAPSHOT_END :
			 0);
	event->tsc = event->ns = event->addr = 0;
	event->cpu = track->queue->cpu;
	event->queue = track->queue - recording->queues;
	event->cycles = track->cycles;
	event->offset = pt->offset;
	event->ip = pt->ip;
	event->value = pt->kind == PT_KIND_CBR ?
			       hwclock_cbr_mhz(recording, pt->value) :
			       pt->value;
	event->pt.cause = pt->cause;
	event->pt.payload = event->value;
	event->name = NULL;
	if (pt->flags & PT_TIMED)
		set_ticks(recording, event, pt->time);
	set_thread(it, track->owners.thread,
		   hwclock_recording_time_of(recording, event->tsc));
}

static uint64_t next_branch(const struct hwclock_iterator *it)
{
	const struct flow_track *track =
		it->flows.heap_size ? it->flows.heap[0] : NULL;

	return track ? track->next->time : UINT64_MAX;
}

static int take_branch(struct hwclock_iterator *it)
{
	static const uint8_t kinds[FLOW_GAP + 1] = {
		[FLOW_CALL] = HWCLOCK_KIND_CALL,
		[FLOW_PUSH] = HWCLOCK_KIND_CALL,
		[FLOW_RETURN] = HWCLOCK_KIND_RETURN,
		[FLOW_RETURN_JUMP] = HWCLOCK_KIND_RETURN,
		[FLOW_INTERRUPT] = HWCLOCK_KIND_INTERRUPT,
		[FLOW_RESUME] = HWCLOCK_KIND_RESUME,
	};
	struct flow_track *track = it->flows.heap[0];
	const struct flow_step step = *track->next++;
	const struct hwclock_function *function =
		step.function ? &step_function(&step)->shown : NULL;
	const struct filter *filter = &it->filter;
	int err = track->next == track->end ? hwclock_flow_track_refill(track) :
					      0;

	if (err)
		return err;
	track->instructions += step.instructions;
	flow_track_note(track, &step);
	hwclock_flow_tracks_reorder(&it->flows, step.time > filter->end);
	if (!kinds[step.kind] ||
	    !(filter->kinds & HWCLOCK_KIND_BIT(kinds[step.kind])) ||
	    !filter_has_ticks(filter, step.time) ||
	    !filter_has_thread(filter, track->thread))
		return SKIPPED;
	it->event = (struct hwclock_event){
		.kind = kinds[step.kind],
		.flags = (step.from ? HWCLOCK_HAS_IP : 0) |
			 (step.to ? HWCLOCK_HAS_ADDR : 0),
		.cpu = track->queue->cpu,
		.queue = track->queue - it->recording->queues,
		.ip = step.from,
		.addr = step.to,
		.name = function ? function->name : NULL,
		.branch = { function, track->instructions },
	};
	if (step.time)
		set_ticks(it->recording, &it->event, step.time);
	set_thread(it, track->thread,
		   hwclock_recording_time_of(it->recording, step.time));
	return 0;
}

/* When anything but the first track may have its turn. */
static uint64_t first_rival(const struct hwclock_iterator *it)
{
	uint64_t time = min_u64(min_u64(it->filter.end, next_branch(it)),
				it->marks.place.ticks);

	if (it->entry)
		time = min_u64(time, it->entry_ticks);
	for (size_t i = 1; i <= 2 && i < it->heap_size; i++) {
		const struct pt_track *track = it->heap[i];

		time = min_u64(time, track->next->time);
	}
	return time;
}

/*
 * A trace is mostly long streaks of MTC and CYC events, each of which differs
 * from the one before in only a few fields.
 */
static bool continue_streak(struct hwclock_iterator *it)
{
	struct hwclock_event *event = &it->event;
	struct pt_track *track = it->heap[0];
	const struct pt_event *pt = track->next;

	if (pt->time >= it->streak_end || !track_next_is_plain(track) ||
	    !(it->pt_kinds & PT_KIND_BIT(pt->kind)))
		return false;
	event->cycles = track->cycles = track_cycles(track);
	event->kind = kinds_of_pt[pt->kind];
	event->offset = pt->offset;
	track->next++;
	if (pt->time != event->tsc)
		set_ticks(it->recording, event, pt->time);
	return true;
}

static int take_pt(struct hwclock_iterator *it)
{
	const struct filter *filter = &it->filter;
	struct pt_track *track = it->heap[0];
	const struct pt_event *pt;
	int err = track_take(track, &pt);

	if (err)
		return err;
	if (!track->next || pt->time > filter->end)
		it->heap[0] = it->heap[--it->heap_size];
	heap_sift(it->heap, it->heap_size, 0, track_is_before);

	if (!(it->pt_kinds & PT_KIND_BIT(pt->kind)) || pt->flags & PT_HIDDEN ||
	    !filter_has_ticks(filter, pt->time))
		return SKIPPED;
	set_pt_event(it, track, pt);
	if (filter->selection.nr_tids &&
	    !filter_has_thread(filter, it->event.thread))
		return SKIPPED;
	if (pt_kind_is_plain(pt->kind) && it->heap_size && it->heap[0] == track)
		it->streak_end = first_rival(it);
	return 0;
}

static int take_next(struct hwclock_iterator *it)
{
	const struct pt_track *track = it->heap_size ? it->heap[0] : NULL;
	uint64_t first = track ? track->next->time : UINT64_MAX;
	bool is_branch = it->flows.heap_size &&
			 (!track || next_branch(it) < first),
	     is_mark;

	first = min_u64(first, next_branch(it));
	is_mark = !it->marks.ended && it->marks.place.ticks <= first;
	if (is_mark)
		first = it->marks.place.ticks;
	if (it->entry && it->entry_ticks <= first)
		return take_entry(it);
	if (is_mark)
		return take_mark(it);
	if (is_branch)
		return take_branch(it);
	return track ? take_pt(it) : HWCLOCK_END;
}

/* Out of line, so that a streak does not pay for its registers. */
static __attribute__((noinline)) int advance(struct hwclock_iterator *it)
{
	if (it->streak_end)
		heap_sift(it->heap, it->heap_size, 0, track_is_before);
	it->streak_end = 0;
	if (unlikely(!it->status && !it->started))
		it->status = start(it);
	if (it->status)
		return it->status;
	do
		it->status = take_next(it);
	while (it->status == SKIPPED);
	return it->status;
}

int hwclock_iterator_next(struct hwclock_iterator *it,
			  const struct hwclock_event **event)
{
	*event = &it->event;
	if (it->streak_end && continue_streak(it))
		return 0;
	return advance(it);
}

/* NULL unless the last event is a tracepoint's. */
static const struct hwclock_sample *tracepoint_of(struct hwclock_iterator *it)
{
	if (!it->started || it->status ||
	    !(it->event.flags & HWCLOCK_IS_TRACEPOINT))
		return NULL;
	return hwclock_sample_read(&it->samples, it->recording->file,
				   it->event.sample.record);
}

const char *hwclock_iterator_detail(struct hwclock_iterator *it)
{
	const struct hwclock_sample *sample = tracepoint_of(it);

	it->detail[0] = '\0';
	if (sample)
		hwclock_tracepoint_text(sample, it->detail, sizeof(it->detail));
	else if (it->started && !it->status)
		hwclock_describe(&it->event, &it->last_entry, it->detail,
				 sizeof(it->detail));
	return it->detail;
}

bool hwclock_iterator_field(struct hwclock_iterator *it,
			    struct hwclock_field *field)
{
	const struct hwclock_sample *sample = tracepoint_of(it);

	return sample && hwclock_tracepoint_next(sample, field);
}
