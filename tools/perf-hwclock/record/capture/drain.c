// SPDX-License-Identifier: GPL-2.0
/*
 * Merges the rings by time. A pass takes only records from before its end, so
 * whatever caused one of them, on any CPU, is in the same pass or an earlier.
 */
#include "base/heap.h"
#include "capture.h"
#include "trace.h"

static void count_losses(struct capture *capture, struct feed *feed,
			 const struct perf_event_header *record)
{
	const struct perfdata_lost *lost = (const void *)record;
	const struct perfdata_lost_samples *dropped = (const void *)record;
	const struct perfdata_aux *aux = (const void *)record;
	struct capture_losses *losses = &capture->losses;

	switch (record->type) {
	case PERF_RECORD_LOST:
		feed->ring->lost += lost->lost;
		feed->ring->has_lost = true;
		feed->pair.is_open = false;
		losses->records += lost->lost;
		break;
	case PERF_RECORD_LOST_SAMPLES:
		losses->samples += dropped->lost;
		break;
	case PERF_RECORD_THROTTLE:
		losses->throttles++;
		break;
	case PERF_RECORD_AUX:
		if (aux->flags & PERF_AUX_FLAG_TRUNCATED)
			trace_note_truncation(capture, feed->ring,
					      aux->aux_offset + aux->aux_size);
		losses->aux_gaps += !!(aux->flags & PERF_AUX_FLAG_PARTIAL);
		break;
	default:
		break;
	}
}

static bool is_twin(struct capture *capture, const struct feed *feed,
		    const struct event *event,
		    const struct perf_event_header *record)
{
	return capture->counters.has_twins &&
	       event_follows_tasks(event, capture->options) &&
	       twins_repeats(&capture->twins,
			     event - capture->plan->events.list,
			     feed - capture->feeds, record);
}

static bool is_claimed(const struct capture *capture, const struct event *event,
		       const struct perf_event_header *record)
{
	return capture->claim(capture->claim_context, event, record);
}

static void take_sample(struct capture *capture, struct feed *feed,
			const struct event *event,
			const struct perf_event_header *record,
			struct pass *pass)
{
	const struct sample_start *start = (const void *)record;
	bool rewrites = event_rewrites_stacks(event);
	struct stack_sample sample;

	if (event->span || event->for_notes) {
		if (!is_twin(capture, feed, event, record))
			is_claimed(capture, event, record);
		return;
	}
	/* A probe is open on whole CPUs, and fires in any user of its file. */
	if (event->probed_file &&
	    (!followed_has(&capture->followed, start->pid) ||
	     is_claimed(capture, event, record)))
		return;
	if (rewrites) {
		stack_sample_parse(&sample, event, record);
		if (stack_is_foreign(&sample, event))
			return;
	}
	if (is_twin(capture, feed, event, record))
		return;
	if (!rewrites && event->is_lean)
		lean_sample_store(record, event, &pass->records);
	else if (!rewrites)
		hwclock_bytes_add(&pass->records, record, record->size);
	else if (!stack_pair_repeats(&feed->pair, &sample, event))
		stack_sample_store(&sample, event, capture->unwinder,
				   &pass->records);
	if (event->has_handshakes)
		add_vcpu_tsc(&capture->debugfs, event + 1, start, pass);
}

static int take_sideband(struct capture *capture, struct feed *feed,
			 const struct event *event,
			 const struct perf_event_header *record,
			 struct pass *pass)
{
	bool is_fork = record->type == PERF_RECORD_FORK;

	if (is_twin(capture, feed, event, record))
		return 0;
	if (event->only_maps && (is_fork || record->type == PERF_RECORD_EXIT))
		return 0;
	if (record->type == PERF_RECORD_MMAP2 &&
	    is_claimed(capture, event, record))
		return 0;
	if (is_fork)
		followed_note_fork(&capture->followed, (const void *)record);
	count_losses(capture, feed, record);
	hwclock_bytes_add(&pass->records, record, record->size);
	pass->has_sideband = true;
	return capture_models_tasks(capture) ?
		       tasks_add(&capture->tasks, record) :
		       0;
}

static void use_stored_id(const struct capture *capture, uint64_t *id)
{
	const struct origin *origin = counters_origin(&capture->counters, *id);

	if (origin)
		*id = origin->stored_id;
}

/* The file's header knows a counter only by the ID that it first had. */
static void use_stored_ids(const struct capture *capture,
			   const struct event *event,
			   struct perf_event_header *record)
{
	struct perfdata_throttle *throttle = (void *)record;
	uint64_t *counts;

	if (record->type != PERF_RECORD_SAMPLE) {
		use_stored_id(capture, &sample_id_of(record)->id);
		if (record->type == PERF_RECORD_LOST)
			use_stored_id(capture,
				      &((struct perfdata_lost *)record)->id);
		if (record->type == PERF_RECORD_THROTTLE ||
		    record->type == PERF_RECORD_UNTHROTTLE)
			use_stored_id(capture, &throttle->id);
		return;
	}
	use_stored_id(capture, &((struct sample_start *)record)->id);
	if (!event->leader_samples)
		return;
	counts = (uint64_t *)(record + 1) + event_fixed_words(event);
	for (uint64_t i = 0; i < *counts; i++)
		use_stored_id(capture,
			      &counts[2 + i * event_words_per_count(event)]);
}

static int take_record(struct capture *capture, struct feed *feed,
		       struct pass *pass)
{
	static uint64_t copy[(UINT16_MAX + 1) / sizeof(uint64_t)];
	const struct perf_event_header *record = ring_next(feed->ring, copy);
	uint64_t id = record_event_id(record);
	const struct origin *origin = counters_origin(&capture->counters, id);
	size_t start = pass->records.size;
	int err = 0;

	if (!origin)
		return hwclock_fail(
			HWCLOCK_EDATA,
			"the kernel gave a record of no known event");
	if (record->type == PERF_RECORD_SAMPLE)
		take_sample(capture, feed, origin->event, record, pass);
	else
		err = take_sideband(capture, feed, origin->event, record, pass);
	if (origin->stored_id != id && pass->records.size > start &&
	    !pass->records.failed)
		use_stored_ids(capture, origin->event,
			       (void *)(pass->records.data + start));
	return err;
}

/*
 * Whether the ring's next record belongs to a pass that ends at the time @end.
 * None waits for more than one pass, even if the clock has been set back.
 */
static bool has_record(struct feed *feed, uint64_t end)
{
	return ring_peek(feed->ring, &feed->time) &&
	       (feed->time < end || feed->ring->tail < feed->overdue);
}

static bool is_earlier(const void *a, const void *b)
{
	return ((const struct feed *)a)->time < ((const struct feed *)b)->time;
}

static void look_for_gap(struct capture *capture, struct ring *ring)
{
	uint64_t time, until;

	if (!ring_gap_follows(ring, &time))
		return;
	ring_release(ring);
	until = time ? hwclock_clock_to_ticks(capture->clock, time) :
		       hwclock_read_ticks();
	capture->note_gap(capture->claim_context, until);
}

static int merge_rings(struct capture *capture, struct pass *pass)
{
	uint64_t end = capture->stopped ?
			       UINT64_MAX :
			       hwclock_clock_to_time(capture->clock, pass->end);
	struct feed **heap = capture->heap;
	size_t count = 0;

	for (size_t i = 0; i < capture->counters.rings.count; i++) {
		if (has_record(&capture->feeds[i], end))
			heap[count++] = &capture->feeds[i];
	}
	heap_build((void **)heap, count, is_earlier);
	while (count) {
		struct ring *ring = heap[0]->ring;
		int err = take_record(capture, heap[0], pass);

		if (err)
			return err;
		look_for_gap(capture, ring);
		if (!has_record(heap[0], end)) {
			ring_release(ring);
			heap[0] = heap[--count];
		} else if (ring->tail - ring->released > ring->size / 16) {
			ring_release(ring);
		}
		heap_sift((void **)heap, count, 0, is_earlier);
	}
	return 0;
}

void capture_begin_pass(struct capture *capture, struct pass *pass)
{
	handshake_repeat(&capture->handshake);
	lost_exits_search(&capture->lost_exits, &capture->tasks,
			  capture->losses.records,
			  hwclock_conv_to_time(&capture->clock->ns, pass->end));
	pass->records.size = 0;
	pass->has_sideband = false;
	pass->start = pass->end;
	pass->end = hwclock_read_ticks();
	for (size_t i = 0; i < capture->counters.rings.count; i++) {
		struct ring *ring = capture->feeds[i].ring;

		capture->feeds[i].overdue = ring->head;
		ring_begin(ring);
	}
}

int capture_drain(struct capture *capture, struct pass *pass)
{
	const struct rings *rings = &capture->counters.rings;
	int err = merge_rings(capture, pass);

	if (!err)
		err = lost_exits_add(
			&capture->lost_exits, &capture->tasks, pass,
			hwclock_clock_to_time(capture->clock, pass->end));
	for (size_t i = 0; i < rings->count && !capture->options->snapshot;
	     i++) {
		if (rings->list[i].aux)
			trace_drain(capture, &rings->list[i], pass);
	}
	return err;
}
