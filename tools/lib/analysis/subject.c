// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/subject.h"
#include "pt/clock.h"

#define MAX_CHAIN 4

struct walker {
	struct subject *subject;
	struct evidence *evidence;
};

int hwclock_evidence_open(struct evidence *evidence,
			  const struct hwclock_recording *recording,
			  const struct hwclock_selection *given)
{
	const struct hwclock_selection *selection = &evidence->filter.selection;
	int err = hwclock_filter_init(&evidence->filter, recording, given);

	if (err)
		return err;
	if (!selection->symbols)
		return hwclock_fail(
			HWCLOCK_EARG,
			"an explanation needs the selection's symbols");
	if (!hwclock_timebase_has_ns(recording->time) ||
	    (selection->mark_table && !recording->time->nr_pieces))
		return hwclock_fail(
			HWCLOCK_EDATA,
			"%s has no conversion between the TSC and nanoseconds on its clock",
			recording->info.name);
	evidence->recording = recording;
	evidence->ways.waits = &evidence->waits;
	evidence->has_trace = hwclock_has_calls(recording);
	err = hwclock_waits_open(&evidence->waits, recording,
				 selection->symbols, selection->mark_table);
	if (err || !selection->host)
		return err;
	return hwclock_host_evidence_open(&evidence->host, selection->host,
					  recording);
}

int hwclock_evidence_read_trace(struct evidence *evidence)
{
	if (!evidence->has_trace)
		return 0;
	return hwclock_read_trace(&evidence->waits, &evidence->filter,
				  &evidence->trace);
}

int hwclock_evidence_error(const struct evidence *evidence)
{
	int err = hwclock_host_evidence_error(&evidence->host);

	if (err)
		return err;
	return hwclock_waits_error(&evidence->waits);
}

void hwclock_evidence_close(struct evidence *evidence)
{
	hwclock_host_evidence_close(&evidence->host);
	hwclock_windows_free(&evidence->trace);
	hwclock_requests_free(&evidence->requests);
	hwclock_map_free(&evidence->ways.known);
	hwclock_waits_close(&evidence->waits);
}

void hwclock_attribution_init(struct attribution *attribution,
			      struct evidence *evidence,
			      enum attribution_flag flags,
			      enum cause_detail detail)
{
	*attribution = (struct attribution){
		.flags = flags,
		.causes.detail = detail,
		.running.waits = &evidence->waits,
		.running.trace = evidence->has_trace ? &evidence->trace : NULL,
		.diverter = evidence->host.host ? &evidence->host.diverter :
						  NULL,
	};
}

int hwclock_mark_segments(struct evidence *evidence,
			  const struct hwclock_mark *mark, bool is_request,
			  segment_fn *visit, void *context)
{
	struct segment segment = {};

	if (is_request)
		return hwclock_request_segments(&evidence->requests,
						evidence->waits.schedule, mark,
						visit, context);
	segment.start =
		hwclock_recording_time_of(evidence->recording, mark->tsc);
	segment.end = max_u64(segment.start,
			      hwclock_recording_time_of(evidence->recording,
							mark->end));
	segment.thread = hwclock_schedule_thread_of(evidence->waits.schedule,
						    mark->tid, segment.end);
	return visit(context, &segment);
}

uint64_t hwclock_mark_ns(const struct evidence *evidence,
			 const struct hwclock_mark *mark)
{
	return hwclock_recording_duration_ns(evidence->recording,
					     mark->end - mark->tsc);
}

void hwclock_subject_init(struct subject *subject, struct evidence *evidence,
			  enum cause_detail detail)
{
	bool has_spans = detail & BY_THREAD &&
			 evidence->filter.selection.mark_table;

	hwclock_attribution_init(&subject->own, evidence, ATTRIBUTE_COMPETITORS,
				 detail);
	hwclock_attribution_init(&subject->path, evidence,
				 ATTRIBUTE_COMPETITORS |
					 (has_spans ? ATTRIBUTE_SPANS : 0),
				 detail | BY_WAY);
}

static int add_step(void *context, const struct piece *piece)
{
	const struct walker *walker = context;

	return hwclock_attribute(&walker->subject->path, piece);
}

static int enter(void *context, const struct piece *wait,
		 const struct hwclock_thread *awaited,
		 const struct hwclock_cause **via)
{
	const struct walker *walker = context;

	return hwclock_extend_way(&walker->evidence->ways, wait, awaited, via);
}

static int add_states(struct subject *subject, struct schedule *schedule,
		      const struct segment *segment)
{
	static const enum hwclock_cause_state states[] = {
		[HWCLOCK_STATE_UNKNOWN] = HWCLOCK_CAUSE_UNKNOWN,
		[HWCLOCK_STATE_RUNNING] = HWCLOCK_CAUSE_RUNNING,
		[HWCLOCK_STATE_PREEMPTED] = HWCLOCK_CAUSE_RUNNABLE,
		[HWCLOCK_STATE_BLOCKED] = HWCLOCK_CAUSE_BLOCKED,
		[HWCLOCK_STATE_WOKEN] = HWCLOCK_CAUSE_RUNNABLE,
	};
	uint64_t times[HWCLOCK_STATES_MAX] = {};
	int err = 0;

	hwclock_schedule_states(schedule, segment->thread, segment->start,
				segment->end, times);
	for (size_t i = 0; !err && i < ARRAY_SIZE(states); i++)
		err = hwclock_causes_add(
			&subject->own.causes,
			&(struct hwclock_cause){ .state = states[i],
						 .ns = times[i] },
			0);
	return err;
}

static int add_segment(void *context, const struct segment *segment)
{
	struct walker *walker = context;
	struct subject *subject = walker->subject;
	struct waits *waits = &walker->evidence->waits;
	const struct path_visitor own = { hwclock_attribute, NULL,
					  &subject->own, true };
	const struct path_visitor path = { add_step, enter, walker, false };
	uint64_t length = segment->end - segment->start;
	int err;

	/* They come the latest first. */
	if (!subject->shown.end) {
		subject->shown.thread = segment->thread;
		subject->shown.end = segment->end;
	}
	subject->shown.start = segment->start;
	subject->length += length;
	subject->between_spans += segment->between_spans ? length : 0;
	if (!segment->thread) {
		err = hwclock_attribute_unknown(&subject->own, length);
		if (err)
			return err;
		return hwclock_attribute_unknown(&subject->path, length);
	}
	/* A trace can show a thread running where the schedule does not. */
	if (walker->evidence->only_paths && !walker->evidence->has_trace)
		err = add_states(subject, waits->schedule, segment);
	else
		err = hwclock_walk_path(waits, segment->thread, segment->start,
					segment->end, &own);
	if (err)
		return err;
	if (subject->paths)
		return hwclock_path_sum_add(subject->paths, segment->thread,
					    segment->start, segment->end);
	return hwclock_walk_path(waits, segment->thread, segment->start,
				 segment->end, &path);
}

int hwclock_subject_add_mark(struct subject *subject, struct evidence *evidence,
			     const struct hwclock_mark *mark)
{
	subject->shown.ns += hwclock_mark_ns(evidence, mark);
	return hwclock_mark_segments(evidence, mark, subject->is_request,
				     add_segment,
				     &(struct walker){ subject, evidence });
}

int hwclock_subject_add_thread(struct subject *subject,
			       struct evidence *evidence,
			       const struct segment *segment, uint64_t ns)
{
	subject->shown.ns += ns;
	return add_segment(&(struct walker){ subject, evidence }, segment);
}

/* Cut *@start and *@end down to @thread's longest block between them. False if it has none. */
static bool longest_block(struct schedule *schedule,
			  const struct hwclock_thread *thread, uint64_t *start,
			  uint64_t *end, struct stored_interval *block)
{
	struct stored_interval interval;
	uint64_t most = 0;

	for (uint64_t time = *end; time > *start; time = interval.start) {
		uint64_t length;

		interval = hwclock_schedule_interval(schedule, thread, time);
		length = time - max_u64(interval.start, *start);
		if (interval.state == HWCLOCK_STATE_BLOCKED &&
		    !interval.unborn && length > most) {
			most = length;
			*block = interval;
		}
	}
	if (!most)
		return false;
	*start = max_u64(*start, block->start);
	*end = *start + most;
	return true;
}

/* Say what the waker was waiting for, and what its waker was, and so on. */
static int add_chain(struct subject *subject, struct evidence *evidence,
		     struct tally *tally)
{
	uint64_t end = tally->longest_end, start = end - tally->longest;
	struct hwclock_cause *cause = &tally->cause;
	struct stored_interval block;

	for (int depth = 0;
	     depth < MAX_CHAIN && cause->by_thread &&
	     longest_block(evidence->waits.schedule, cause->by_thread, &start,
			   &end, &block);
	     depth++) {
		size_t key = subject->chains.count;
		struct hwclock_cause *next =
			map_get(&subject->chains, key, struct hwclock_cause);

		if (!next)
			return HWCLOCK_ESYS;
		hwclock_describe_wait(&evidence->waits, cause->by_thread,
				      &block, next);
		next->ns = recording_ns_of(evidence->recording, end) -
			   recording_ns_of(evidence->recording, start);
		cause->by_cause = next;
		cause = next;
	}
	return 0;
}

int hwclock_subject_finish(struct subject *subject, struct evidence *evidence)
{
	struct hwclock_explained *shown = &subject->shown;
	struct tally *tally;
	int err = hwclock_attribution_finish(&subject->own, shown->ns);

	if (!err)
		err = hwclock_attribution_finish(&subject->path, shown->ns);
	map_for_each(&subject->own.causes.tallies, tally) {
		shown->state_ns[tally->cause.state] += tally->cause.ns;
		if (!err && tally->cause.state == HWCLOCK_CAUSE_BLOCKED)
			err = add_chain(subject, evidence, tally);
	}
	if (subject->length)
		shown->between_spans_ns = pt_scale(subject->between_spans,
						   shown->ns, subject->length);
	if (!err && !evidence->only_paths)
		err = hwclock_causes_list(&subject->own.causes,
					  KNOWN_LARGEST_FIRST, &shown->causes,
					  &shown->nr_causes);
	if (err)
		return err;
	return hwclock_causes_list(&subject->path.causes, LARGEST_FIRST,
				   &shown->path, &shown->nr_steps);
}

struct piece_visitor {
	struct waits *waits;
	int (*visit)(void *context, const struct hwclock_path_piece *piece);
	void *context;
};

/* A wait for a CPU is cut where its thread began or ceased to be throttled. */
static int show_runnable(const struct piece_visitor *visitor,
			 const struct piece *piece,
			 struct hwclock_path_piece shown)
{
	enum hwclock_reason reason = shown.reason;
	int err = 0;

	for (; !err && shown.end > piece->start; shown.end = shown.start) {
		enum throttle_verdict verdict;

		shown.start = piece->start;
		verdict = hwclock_throttling_at(&visitor->waits->throttling,
						piece->thread,
						piece->interval->queue_cpu,
						&shown.start, shown.end);
		shown.reason = reason_by_verdict(verdict, reason);
		err = visitor->visit(visitor->context, &shown);
	}
	return err;
}

static int show_piece(void *context, const struct piece *piece)
{
	const struct piece_visitor *visitor = context;
	struct hwclock_path_piece shown = { .thread = piece->thread,
					    .start = piece->start,
					    .end = piece->end,
					    .state = HWCLOCK_CAUSE_UNKNOWN };

	if (interval_is_wait(piece->interval)) {
		struct hwclock_cause wait = {};

		hwclock_describe_wait(visitor->waits, piece->thread,
				      piece->interval, &wait);
		shown.state = wait.state;
		shown.reason = wait.reason;
		shown.stack = wait.stack;
		if (wait.state == HWCLOCK_CAUSE_RUNNABLE)
			return show_runnable(visitor, piece, shown);
	} else if (piece->interval->state == HWCLOCK_STATE_RUNNING) {
		shown.state = HWCLOCK_CAUSE_RUNNING;
	}
	return visitor->visit(visitor->context, &shown);
}

static int show_segment(void *context, const struct segment *segment)
{
	const struct path_visitor path = { .piece = show_piece,
					   .context = context };
	const struct piece_visitor *visitor = context;

	if (!segment->thread)
		return 0;
	return hwclock_walk_path(visitor->waits, segment->thread,
				 segment->start, segment->end, &path);
}

int hwclock_subject_each_piece(
	const struct subject *subject, struct evidence *evidence,
	int (*visit)(void *context, const struct hwclock_path_piece *piece),
	void *context)
{
	struct piece_visitor visitor = { &evidence->waits, visit, context };
	const struct hwclock_explained *shown = &subject->shown;
	int err;

	if (subject->is_request)
		err = hwclock_mark_segments(evidence, shown->mark, true,
					    show_segment, &visitor);
	else
		err = show_segment(&visitor,
				   &(struct segment){ shown->thread,
						      shown->start, shown->end,
						      false });
	if (err)
		return err;
	return hwclock_evidence_error(evidence);
}

void hwclock_subject_free(struct subject *subject)
{
	hwclock_attribution_free(&subject->own);
	hwclock_attribution_free(&subject->path);
	hwclock_map_free(&subject->chains);
	free(subject->shown.causes);
	free(subject->shown.path);
}
