// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Chooses what to explain, and turns the evidence into causes and comparisons. */
#include <stdlib.h>

#include "analysis/evidence.h"
#include "analysis/span-order.h"
#include "pt/clock.h"

#define MAX_TYPICAL 200
#define MIN_TO_COMPARE 3
/* With fewer samples to be expected, having half of them is no sign of anything. */
#define MIN_EXPECTED_SAMPLES 10

struct explained {
	struct hwclock_explained shown;
	struct subject subject;
	struct causes causes; /* in ns */
};

struct comparison {
	struct hwclock_comparison shown;
	uint64_t median; /* ticks */
	struct explained typical; /* all of them together */
	struct causes typical_causes, slow_causes; /* means, by place */
};

/* The result, and what it points to. */
struct explainer {
	struct hwclock_explanation shown;
	const struct hwclock_recording *recording;
	struct filter filter;
	struct evidence evidence;
	struct span_order order;
	struct hwclock_mark *marks;
	struct explained *spans;
	size_t nr_spans;
	struct map comparisons; /* by the name's ID */
};

/* A span that names no thread is that of the only one, if there is but one. */
static const struct hwclock_thread *
thread_of_mark(const struct hwclock_recording *recording,
	       const struct hwclock_mark *mark, uint64_t time)
{
	const struct hwclock_thread *thread, *only = NULL;

	if (mark->tid >= 0)
		return hwclock_recording_find_thread(recording, mark->tid,
						     time);
	for (size_t i = 0; (thread = hwclock_recording_thread(recording, i));
	     i++) {
		if (thread->tid <= 0 || !thread_of(thread)->sampled)
			continue;
		if (only)
			return NULL;
		only = thread;
	}
	return only;
}

static int add_window(struct explainer *explainer, struct explained *span,
		      const struct hwclock_thread *thread, uint64_t start,
		      uint64_t end, uint64_t ns)
{
	end = max_u64(start, end);
	span->shown.thread = thread;
	span->shown.start = start;
	span->shown.end = end;
	span->shown.ns += ns;
	span->subject.length += end - start;
	return thread ? hwclock_windows_add(
				&explainer->evidence.windows, thread,
				(struct window){ .start = start,
						 .end = end,
						 .tag = &span->subject }) :
			0;
}

static int add_mark(struct explainer *explainer, struct explained *span,
		    const struct hwclock_mark *mark)
{
	const struct hwclock_recording *recording = explainer->recording;
	uint64_t start = hwclock_recording_time_of(recording, mark->tsc);

	return add_window(explainer, span,
			  thread_of_mark(recording, mark, start), start,
			  hwclock_recording_time_of(recording, mark->end),
			  hwclock_recording_duration_ns(recording,
							mark->end - mark->tsc));
}

/* Typical spans are evenly chosen from the middle half of a name's durations. */
static int add_typical(struct explainer *explainer, uint32_t name_id)
{
	const struct name_range *name =
		map_find(&explainer->order.ranges, name_id);
	uint64_t count = name->group.count, first = (count + 3) / 4,
		 range = count - count / 4 - first;
	struct comparison *comparison;
	struct hwclock_mark mark;
	int err = 0;

	if (count < MIN_TO_COMPARE ||
	    map_find(&explainer->comparisons, name_id))
		return 0;
	comparison =
		map_get(&explainer->comparisons, name_id, struct comparison);
	if (!comparison)
		return HWCLOCK_ESYS;
	comparison->median = name->group.median;
	comparison->shown.name = name->group.name;
	comparison->shown.nr_typical = min_u64(range, MAX_TYPICAL);
	for (size_t i = 0; !err && i < comparison->shown.nr_typical; i++)
		err = hwclock_span_at(&explainer->order, name, first + i * range / comparison->shown.nr_typical, &mark) ?:
		      add_mark(explainer, &comparison->typical, &mark);
	return err;
}

static int choose_spans(struct explainer *explainer, size_t top)
{
	size_t count = 0;
	int err = hwclock_span_order(&explainer->order, explainer->recording, &explainer->filter.selection) ?:
		  hwclock_spans_slowest(&explainer->order, top, &explainer->marks, &count) ?:
		  hwclock_calloc(&explainer->spans, count, sizeof(*explainer->spans));

	for (size_t i = 0; !err && i < count; i++) {
		struct explained *span =
			&explainer->spans[explainer->nr_spans++];

		span->shown.mark = &explainer->marks[i];
		err = add_mark(explainer, span, span->shown.mark) ?:
			      add_typical(explainer, span->shown.mark->name_id);
	}
	return err;
}

static int choose_threads(struct explainer *explainer)
{
	const struct hwclock_recording *recording = explainer->recording;
	const struct hwclock_selection *selection =
		&explainer->filter.selection;
	const struct hwclock_thread *thread;
	int err = hwclock_calloc(&explainer->spans,
				 recording->machine.nr_threads,
				 sizeof(*explainer->spans));

	for (size_t i = 0;
	     !err && (thread = hwclock_recording_thread(recording, i)); i++) {
		uint64_t start = max_u64(thread->born ?: recording->first_time,
					 selection->start);
		uint64_t end = min_u64(thread->died ?: recording->last_time,
				       selection->end ?: UINT64_MAX);

		if (thread->tid > 0 && thread_of(thread)->seen && start < end &&
		    filter_has_thread(&explainer->filter, thread))
			err = add_window(
				explainer,
				&explainer->spans[explainer->nr_spans++],
				thread, start, end,
				recording_ns_of(recording, end) -
					recording_ns_of(recording, start));
	}
	return err;
}

static int add_rest(struct explained *span, enum hwclock_reason reason,
		    uint64_t ns)
{
	const struct hwclock_cause rest = { .state = HWCLOCK_CAUSE_RUNNING,
					    .reason = reason,
					    .ns = ns,
					    .estimated = reason };

	return hwclock_causes_add(&span->causes, &rest, BY_PLACE_AND_CULPRIT,
				  NULL);
}

/* The trace shows the thread running, even where no switch record does. */
static int share_by_trace(const struct explainer *explainer,
			  struct explained *span)
{
	const struct causes *traced = &span->subject.traced;
	uint64_t *states = span->shown.state_ns;
	uint64_t ns = min_u64(
		hwclock_recording_duration_ns(explainer->recording,
					      traced->sum),
		states[HWCLOCK_CAUSE_RUNNING] + states[HWCLOCK_CAUSE_UNKNOWN]);
	uint64_t running = max_u64(ns, states[HWCLOCK_CAUSE_RUNNING]);
	const struct hwclock_evsel *evsel =
		explainer->recording->file->pt_evsel;

	states[HWCLOCK_CAUSE_UNKNOWN] -=
		running - states[HWCLOCK_CAUSE_RUNNING];
	states[HWCLOCK_CAUSE_RUNNING] = running;
	return hwclock_causes_merge(&span->causes, traced, BY_PLACE_AND_CULPRIT, ns, traced->sum) ?:
		       add_rest(span,
				evsel && evsel->attr.exclude_kernel ?
					HWCLOCK_REASON_UNSEEN_KERNEL :
					HWCLOCK_REASON_UNKNOWN,
				running - ns);
}

static int share_by_samples(const struct explainer *explainer,
			    struct explained *span)
{
	const struct hwclock_recording *recording = explainer->recording;
	const struct hwclock_event_type *event = hwclock_recording_event_type(
		recording, recording->info.main_event);
	const struct subject *subject = &span->subject;
	uint64_t period = explainer->evidence.sample_period,
		 running = subject->states[HWCLOCK_CAUSE_RUNNING];
	uint64_t own = running - min_u64(running, subject->interrupts.sum),
		 seen = subject->nr_samples ? own : 0;
	uint64_t expected =
		period ? min_u64(own, subject->sampled_running) / period : 0;
	enum hwclock_reason reason = HWCLOCK_REASON_UNKNOWN;
	uint64_t ns = span->shown.ns;

	if (expected >= MIN_EXPECTED_SAMPLES &&
	    subject->nr_samples < expected / 2) {
		reason = event->user_only ? HWCLOCK_REASON_UNSEEN_KERNEL :
					    HWCLOCK_REASON_STOLEN;
		seen = subject->nr_samples * period;
	}
	return hwclock_causes_merge(&span->causes, &subject->interrupts, BY_PLACE_AND_CULPRIT, ns, subject->length) ?:
	       hwclock_causes_merge(&span->causes, &subject->samples, BY_PLACE_AND_CULPRIT, pt_scale(seen, ns, subject->length), subject->samples.sum) ?:
	       add_rest(span, reason, pt_scale(own - seen, ns, subject->length));
}

static int find_causes(const struct explainer *explainer,
		       struct explained *span)
{
	const struct subject *subject = &span->subject;
	uint64_t *states = span->shown.state_ns, time = 0, ns = 0;

	states[HWCLOCK_CAUSE_UNKNOWN] = span->shown.ns;
	if (!subject->length)
		return 0;
	/* The running sum is scaled, so that no nanosecond is lost to rounding. */
	for (int state = 0; state < HWCLOCK_CAUSE_UNKNOWN; state++) {
		time += subject->states[state];
		states[state] =
			pt_scale(time, span->shown.ns, subject->length) - ns;
		ns += states[state];
	}
	states[HWCLOCK_CAUSE_UNKNOWN] -= ns;
	return hwclock_causes_merge(&span->causes, &subject->waits, BY_PLACE_AND_CULPRIT, span->shown.ns, subject->length) ?:
	       (subject->traced.sum ? share_by_trace(explainer, span) : share_by_samples(explainer, span));
}

static void set_typical(const struct causes *causes,
			const struct comparison *comparison)
{
	struct tally *tally;

	map_for_each(&causes->tallies, tally)
		tally->cause.typical_ns = hwclock_causes_at(
			&comparison->typical_causes, &tally->cause);
}

/* Beside the slowest, those that took half as long again as the median count as slow. */
static int compare(struct explainer *explainer, struct comparison *comparison)
{
	struct hwclock_comparison *shown = &comparison->shown;
	struct causes sum = {};
	int err = find_causes(explainer, &comparison->typical) ?:
			  hwclock_causes_merge(&comparison->typical_causes,
					       &comparison->typical.causes,
					       BY_PLACE, 1, shown->nr_typical);

	for (size_t i = 0; !err && i < explainer->nr_spans; i++) {
		const struct explained *span = &explainer->spans[i];
		const struct hwclock_mark *mark = span->shown.mark;

		if (mark->name != shown->name)
			continue;
		set_typical(&span->causes, comparison);
		if (shown->nr_slow &&
		    mark->end - mark->tsc <
			    comparison->median + comparison->median / 2)
			continue;
		shown->nr_slow++;
		shown->slow_ns += span->shown.ns;
		err = hwclock_causes_merge(&sum, &span->causes, BY_PLACE, 1, 1);
	}
	shown->slow_ns /= shown->nr_slow ?: 1;
	shown->typical_ns = comparison->typical.shown.ns / shown->nr_typical;
	err = err   ?:
		      hwclock_causes_merge(&comparison->slow_causes, &sum,
					   BY_PLACE, 1, shown->nr_slow);
	hwclock_map_free(&sum.tallies);
	set_typical(&comparison->slow_causes, comparison);
	explainer->shown.comparisons[explainer->shown.nr_comparisons++] = shown;
	return err   ?:
		       hwclock_causes_list(&comparison->slow_causes, true,
					   &shown->causes, &shown->nr_causes);
}

static int busiest_first(const void *a, const void *b)
{
	const struct hwclock_explained *x = *(void *const *)a,
				       *y = *(void *const *)b;
	uint64_t left = x->state_ns[HWCLOCK_CAUSE_RUNNING] +
			x->state_ns[HWCLOCK_CAUSE_RUNNABLE];
	uint64_t right = y->state_ns[HWCLOCK_CAUSE_RUNNING] +
			 y->state_ns[HWCLOCK_CAUSE_RUNNABLE];

	return compare_leading_u64(&right, &left) ?: (x > y) - (x < y);
}

static int conclude(struct explainer *explainer)
{
	struct hwclock_explanation *shown = &explainer->shown;
	struct comparison *comparison;
	int err =
		hwclock_calloc(&shown->spans, explainer->nr_spans, sizeof(void *)) ?:
			hwclock_calloc(&shown->comparisons,
				       explainer->comparisons.count,
				       sizeof(void *));

	for (size_t i = 0; !err && i < explainer->nr_spans; i++) {
		struct explained *span = &explainer->spans[i];

		shown->spans[shown->nr_spans++] = &span->shown;
		err = find_causes(explainer, span) ?:
			      hwclock_causes_list(&span->causes, false,
						  &span->shown.causes,
						  &span->shown.nr_causes);
	}
	map_for_each(&explainer->comparisons, comparison)
		err = err ?: compare(explainer, comparison);
	if (!err && !explainer->marks)
		qsort(shown->spans, shown->nr_spans, sizeof(void *),
		      busiest_first);
	return err;
}

static int explain(struct explainer *explainer, size_t top)
{
	const struct hwclock_recording *recording = explainer->recording;
	const struct hwclock_selection *selection =
		&explainer->filter.selection;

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
	explainer->evidence.recording = recording;
	explainer->evidence.filter = &explainer->filter;
	return (selection->mark_table ? choose_spans(explainer, top) : choose_threads(explainer)) ?:
		       hwclock_gather_evidence(&explainer->evidence) ?:
		       conclude(explainer);
}

int hwclock_explain(struct hwclock_explanation **explanation,
		    const struct hwclock_recording *recording,
		    const struct hwclock_selection *selection, size_t top)
{
	struct explainer *explainer = calloc(1, sizeof(*explainer));
	int err;

	*explanation = NULL;
	if (!explainer)
		return hwclock_fail_errno("cannot allocate an explanation");
	explainer->recording = recording;
	err = hwclock_filter_init(&explainer->filter, recording, selection) ?:
		      explain(explainer, top);
	if (err)
		hwclock_explanation_free(&explainer->shown);
	else
		*explanation = &explainer->shown;
	return err;
}

static void free_explained(struct explained *span)
{
	hwclock_subject_free(&span->subject);
	hwclock_map_free(&span->causes.tallies);
	free(span->shown.causes);
}

void hwclock_explanation_free(struct hwclock_explanation *explanation)
{
	struct explainer *explainer = (struct explainer *)explanation;
	struct comparison *comparison;

	if (!explainer)
		return;
	for (size_t i = 0; i < explainer->nr_spans; i++)
		free_explained(&explainer->spans[i]);
	map_for_each(&explainer->comparisons, comparison) {
		free_explained(&comparison->typical);
		hwclock_map_free(&comparison->typical_causes.tallies);
		hwclock_map_free(&comparison->slow_causes.tallies);
		free(comparison->shown.causes);
	}
	hwclock_map_free(&explainer->comparisons);
	hwclock_evidence_free(&explainer->evidence);
	hwclock_span_order_free(&explainer->order);
	free(explanation->spans);
	free(explanation->comparisons);
	free(explainer->spans);
	free(explainer->marks);
	free(explainer);
}
