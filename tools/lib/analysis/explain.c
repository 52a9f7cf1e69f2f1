// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Chooses what to explain and to compare, and sums the paths of all that is selected. */
#include <stdlib.h>

#include "analysis/comparison.h"

#define MIN_TO_COMPARE 3
/* The ways of all subjects together, and the least for each. */
#define MAX_WAYS 32768
#define MIN_WAYS 32

/* The spans or the requests of a recording, and the slowest of them. */
struct ranking {
	struct evidence *evidence;
	bool of_requests;
	struct hwclock_selection selection;
	struct span_order order;
	struct hwclock_mark *marks;
	struct subject *subjects;
	size_t count;
};

/* The result, and what it points to. */
struct explainer {
	struct hwclock_explanation shown;
	struct hwclock_explain_opts opts;
	struct evidence evidence, baseline;
	struct ranking spans, requests,
		baseline_ranking; /* threads are among the spans */
	struct map comparisons; /* by the name's ID */
	struct path_sum paths;
	struct attribution totals;
	uint64_t walked_ns; /* of threads whose own paths go into the totals */
};

struct ranked_thread {
	uint64_t busy; /* running or runnable */
	struct segment life;
};

static int rank(struct ranking *ranking, struct evidence *evidence,
		bool of_requests)
{
	ranking->evidence = evidence;
	ranking->of_requests = of_requests;
	ranking->selection = evidence->filter.selection;
	if (of_requests) {
		int err = hwclock_find_requests(&evidence->requests,
						evidence->recording,
						&ranking->selection);

		if (err)
			return err;
		ranking->selection = (struct hwclock_selection){
			.mark_table = evidence->requests.marks
		};
	}
	ranking->selection.sz = sizeof(ranking->selection);
	return hwclock_span_order(&ranking->order, evidence->recording,
				  &ranking->selection);
}

static struct subject *next_subject(struct ranking *ranking, size_t count)
{
	struct subject *subject = &ranking->subjects[ranking->count++];

	hwclock_subject_init(subject, ranking->evidence, BY_THREAD);
	subject->is_request = ranking->of_requests;
	ranking->evidence->ways.room = max_u64(MAX_WAYS / count, MIN_WAYS);
	return subject;
}

/* Finishing frees most of a subject's memory, but has to wait for a trace. */
static int finish_early(struct ranking *ranking, struct subject *subject)
{
	if (ranking->evidence->has_trace)
		return 0;
	return hwclock_subject_finish(subject, ranking->evidence);
}

static int walk_slowest(struct ranking *ranking, size_t top)
{
	size_t count = 0;
	int err = hwclock_spans_slowest(&ranking->order, top, &ranking->marks,
					&count);

	if (!err)
		err = hwclock_calloc(&ranking->subjects, count,
				     sizeof(struct subject));
	for (size_t i = 0; !err && i < count; i++) {
		struct subject *subject = next_subject(ranking, count);

		subject->shown.mark = &ranking->marks[i];
		err = hwclock_subject_add_mark(subject, ranking->evidence,
					       subject->shown.mark);
		if (!err)
			err = finish_early(ranking, subject);
	}
	return err;
}

static int add_typical(struct span_mean *mean, struct ranking *ranking,
		       const struct name_range *name)
{
	ranking->evidence->ways.room = MAX_WAYS / ranking->order.nr_names;
	return hwclock_add_typical_spans(mean, ranking->evidence,
					 &ranking->order, name,
					 ranking->of_requests);
}

static const struct name_range *find_name(const struct span_order *order,
					  const char *name)
{
	for (size_t i = 0; i < order->nr_names; i++) {
		if (order->names[i]->group.count &&
		    !strcmp(order->names[i]->group.name, name))
			return order->names[i];
	}
	return NULL;
}

static int add_comparison(struct explainer *explainer, struct ranking *ranking,
			  uint32_t name_id)
{
	const struct name_range *name =
		map_find(&ranking->order.ranges, name_id);
	const struct name_range *before =
		find_name(&explainer->baseline_ranking.order, name->group.name);
	struct comparison *comparison;
	int err;

	if (map_find(&explainer->comparisons, name_id) || !name->group.count ||
	    (explainer->opts.baseline ? !before :
					name->group.count < MIN_TO_COMPARE))
		return 0;
	comparison =
		map_get(&explainer->comparisons, name_id, struct comparison);
	if (!comparison)
		return HWCLOCK_ESYS;
	comparison->shown.name = name->group.name;
	comparison->median = name->group.median;
	comparison->has_baseline = before;
	if (!before)
		return add_typical(&comparison->typical, ranking, name);
	comparison->slow.needs_ways = true;
	err = add_typical(&comparison->slow, ranking, name);
	if (err)
		return err;
	return add_typical(&comparison->typical, &explainer->baseline_ranking,
			   before);
}

static int add_to_totals(void *context, const struct segment *segment)
{
	struct explainer *explainer = context;

	if (!segment->thread)
		return hwclock_attribute_unknown(&explainer->totals,
						 segment->end - segment->start);
	return hwclock_path_sum_add(&explainer->paths, segment->thread,
				    segment->start, segment->end);
}

/* What the comparisons and the totals are of. */
static struct ranking *main_ranking(struct explainer *explainer)
{
	return explainer->opts.requests ? &explainer->requests :
					  &explainer->spans;
}

static int add_selected(void *context, const struct hwclock_mark *mark)
{
	struct explainer *explainer = context;
	const struct ranking *ranking = main_ranking(explainer);
	struct evidence *evidence = ranking->evidence;

	if (!hwclock_span_is_selected(evidence->recording, &ranking->selection,
				      mark))
		return 0;
	explainer->shown.nr_selected++;
	explainer->shown.total_ns += hwclock_mark_ns(evidence, mark);
	return hwclock_mark_segments(evidence, mark, ranking->of_requests,
				     add_to_totals, explainer);
}

static int rank_baseline(struct explainer *explainer)
{
	const struct hwclock_explain_opts *opts = &explainer->opts;
	int err = hwclock_evidence_open(&explainer->baseline, opts->baseline,
					opts->baseline_selection);

	if (err)
		return err;
	if (!explainer->baseline.filter.selection.mark_table)
		return hwclock_fail(HWCLOCK_EARG,
				    "the baseline, %s, has no marks",
				    opts->baseline->info.name);
	return rank(&explainer->baseline_ranking, &explainer->baseline,
		    opts->requests);
}

static int choose_spans(struct explainer *explainer)
{
	const struct hwclock_explain_opts *opts = &explainer->opts;
	struct ranking *ranking = main_ranking(explainer);
	struct evidence *evidence = &explainer->evidence;
	int err = opts->baseline ? rank_baseline(explainer) : 0;

	if (!err)
		err = rank(ranking, evidence, opts->requests);
	if (!err)
		err = walk_slowest(ranking, opts->top);
	if (!err && !opts->requests && evidence->filter.selection.span_id) {
		err = rank(&explainer->requests, evidence, true);
		if (!err)
			err = walk_slowest(&explainer->requests, 1);
	}
	for (size_t i = 0; !err && i < ranking->count; i++)
		err = add_comparison(explainer, ranking,
				     ranking->marks[i].name_id);
	if (err)
		return err;
	return hwclock_marks_each(ranking->selection.mark_table, add_selected,
				  explainer);
}

/* False if @thread is not to be explained. */
static bool rank_thread(struct evidence *evidence,
			const struct hwclock_thread *thread,
			struct ranked_thread *ranked)
{
	const struct hwclock_recording *recording = evidence->recording;
	const struct hwclock_selection *selection = &evidence->filter.selection;
	uint64_t times[HWCLOCK_STATES_MAX] = {};
	struct segment life = {
		.thread = thread,
		.start = max_u64(thread->born ?: recording->first_time,
				 selection->start),
		.end = min_u64(thread->died ?: recording->last_time,
			       selection->end ?: UINT64_MAX),
	};

	if (thread->tid <= 0 || life.start >= life.end ||
	    !thread_of(thread)->seen ||
	    !filter_has_thread(&evidence->filter, thread) ||
	    !(thread_of(thread)->followed || selection->nr_tids))
		return false;
	hwclock_schedule_states(evidence->waits.schedule, thread, life.start,
				life.end, times);
	ranked->life = life;
	ranked->busy = times[HWCLOCK_STATE_RUNNING] +
		       times[HWCLOCK_STATE_PREEMPTED] +
		       times[HWCLOCK_STATE_WOKEN];
	return true;
}

static int busiest_first(const void *a, const void *b)
{
	const struct ranked_thread *x = a, *y = b;

	if (x->busy != y->busy)
		return x->busy > y->busy ? -1 : 1;
	return x->life.thread->index < y->life.thread->index ? -1 : 1;
}

static int walk_threads(struct explainer *explainer,
			const struct ranked_thread *threads, size_t count)
{
	const struct hwclock_recording *recording =
		explainer->evidence.recording;
	struct ranking *ranking = &explainer->spans;
	const struct hwclock_explain_opts *opts = &explainer->opts;
	size_t top = opts->top && count > opts->few_threads ?
			     min_u64(opts->top, count) :
			     count;
	int err =
		hwclock_calloc(&ranking->subjects, top, sizeof(struct subject));

	ranking->evidence = &explainer->evidence;
	explainer->shown.nr_selected = count;
	for (size_t i = 0; !err && i < count; i++) {
		const struct segment *life = &threads[i].life;
		uint64_t ns = recording_ns_of(recording, life->end) -
			      recording_ns_of(recording, life->start);
		struct subject *subject;

		explainer->shown.total_ns += ns;
		if (i >= top) {
			err = add_to_totals(explainer, life);
			continue;
		}
		explainer->walked_ns += ns;
		subject = next_subject(ranking, top);
		err = hwclock_subject_add_thread(subject, ranking->evidence,
						 life, ns);
		if (!err)
			err = finish_early(ranking, subject);
	}
	return err;
}

static int choose_threads(struct explainer *explainer)
{
	const struct hwclock_recording *recording =
		explainer->evidence.recording;
	const struct hwclock_thread *thread;
	struct ranked_thread *threads;
	size_t count = 0;
	int err;

	if (explainer->opts.baseline || explainer->opts.requests)
		return hwclock_fail(
			HWCLOCK_EARG,
			"a baseline and requests need spans, and not threads");
	err = hwclock_calloc(&threads, recording->machine.nr_threads,
			     sizeof(*threads));
	if (err)
		return err;
	for (size_t i = 0; (thread = hwclock_recording_thread(recording, i));
	     i++)
		count += rank_thread(&explainer->evidence, thread,
				     &threads[count]);
	qsort(threads, count, sizeof(*threads), busiest_first);
	err = walk_threads(explainer, threads, count);
	free(threads);
	return err;
}

static int list_subjects(struct ranking *ranking,
			 struct hwclock_explained ***list, size_t *count)
{
	int err = hwclock_calloc(list, ranking->count, sizeof(void *));

	for (size_t i = 0; !err && i < ranking->count; i++) {
		(*list)[(*count)++] = &ranking->subjects[i].shown;
		if (ranking->evidence->has_trace)
			err = hwclock_subject_finish(&ranking->subjects[i],
						     ranking->evidence);
	}
	return err;
}

static int list_comparisons(struct explainer *explainer)
{
	const struct ranking *ranking = main_ranking(explainer);
	struct hwclock_explanation *shown = &explainer->shown;
	struct comparison *comparison;
	int err = hwclock_calloc(&shown->comparisons,
				 explainer->comparisons.count, sizeof(void *));

	map_for_each(&explainer->comparisons, comparison) {
		if (err)
			break;
		shown->comparisons[shown->nr_comparisons++] =
			&comparison->shown;
		err = hwclock_compare(comparison, ranking->subjects,
				      ranking->count);
		if (explainer->opts.only_paths)
			comparison->shown.nr_causes = 0;
	}
	return err;
}

static int add_step_to_totals(struct causes *totals, struct hwclock_cause step)
{
	if (step.state == HWCLOCK_CAUSE_RUNNABLE &&
	    step.reason != HWCLOCK_REASON_STOLEN) {
		step.by_thread = NULL;
		step.by_name = NULL;
		step.by_stack = NULL;
	}
	step.via = NULL;
	step.span = NULL;
	step.id = 0;
	return hwclock_causes_add(totals, &step, 0);
}

static int list_totals(struct explainer *explainer)
{
	struct hwclock_explanation *shown = &explainer->shown;
	struct causes *totals = &explainer->totals.causes;
	int err = hwclock_attribution_finish(
		&explainer->totals, shown->total_ns - explainer->walked_ns);

	for (size_t i = 0; explainer->walked_ns && i < shown->nr_spans; i++) {
		for (size_t j = 0; !err && j < shown->spans[i]->nr_steps; j++)
			err = add_step_to_totals(totals,
						 *shown->spans[i]->path[j]);
	}
	if (err)
		return err;
	return hwclock_causes_list(totals, LARGEST_FIRST, &shown->totals,
				   &shown->nr_totals);
}

static int conclude(struct explainer *explainer)
{
	struct hwclock_explanation *shown = &explainer->shown;
	int err = hwclock_evidence_read_trace(&explainer->evidence);

	if (!err)
		err = hwclock_evidence_read_trace(&explainer->baseline);
	if (!err)
		err = list_subjects(&explainer->spans, &shown->spans,
				    &shown->nr_spans);
	if (!err)
		err = list_subjects(&explainer->requests, &shown->requests,
				    &shown->nr_requests);
	if (!err)
		err = list_comparisons(explainer);
	if (!err)
		err = list_totals(explainer);
	if (!err)
		err = hwclock_evidence_error(&explainer->baseline);
	if (err)
		return err;
	return hwclock_evidence_error(&explainer->evidence);
}

static int explain(struct explainer *explainer)
{
	const struct path_visitor totals = { .piece = hwclock_attribute,
					     .context = &explainer->totals };
	struct evidence *evidence = &explainer->evidence;
	int err;

	evidence->only_paths = explainer->opts.only_paths;
	explainer->baseline.only_paths = explainer->opts.only_paths;
	hwclock_attribution_init(&explainer->totals, evidence, 0, BY_PLACE);
	if (evidence->filter.selection.mark_table && !explainer->opts.threads)
		err = choose_spans(explainer);
	else
		err = choose_threads(explainer);
	if (!err)
		err = hwclock_path_sum_walk(&explainer->paths, &evidence->waits,
					    &totals);
	if (err)
		return err;
	return conclude(explainer);
}

int hwclock_explain_with(struct hwclock_explanation **explanation,
			 const struct hwclock_recording *recording,
			 const struct hwclock_selection *selection,
			 const struct hwclock_explain_opts *opts)
{
	struct explainer *explainer = calloc(1, sizeof(*explainer));
	int err;

	*explanation = NULL;
	if (!explainer)
		return hwclock_fail_errno("cannot allocate an explanation");
	err = hwclock_copy_sized(&explainer->opts, sizeof(*opts), opts);
	if (!err)
		err = hwclock_evidence_open(&explainer->evidence, recording,
					    selection);
	if (!err)
		err = explain(explainer);
	if (err)
		hwclock_explanation_free(&explainer->shown);
	else
		*explanation = &explainer->shown;
	return err;
}

int hwclock_explain(struct hwclock_explanation **explanation,
		    const struct hwclock_recording *recording,
		    const struct hwclock_selection *selection, size_t top)
{
	struct hwclock_explain_opts opts = { .sz = sizeof(opts) };
	struct hwclock_selection whole;
	int err = hwclock_copy_sized(&whole, sizeof(whole), selection);

	*explanation = NULL;
	if (err)
		return err;
	opts.top = whole.mark_table ? top : 0;
	return hwclock_explain_with(explanation, recording, selection, &opts);
}

static void free_ranking(struct ranking *ranking)
{
	for (size_t i = 0; i < ranking->count; i++)
		hwclock_subject_free(&ranking->subjects[i]);
	hwclock_span_order_free(&ranking->order);
	free(ranking->subjects);
	free(ranking->marks);
}

void hwclock_explanation_free(struct hwclock_explanation *explanation)
{
	struct explainer *explainer = (struct explainer *)explanation;
	struct comparison *comparison;

	if (!explainer)
		return;
	map_for_each(&explainer->comparisons, comparison)
		hwclock_comparison_free(comparison);
	hwclock_map_free(&explainer->comparisons);
	free_ranking(&explainer->spans);
	free_ranking(&explainer->requests);
	free_ranking(&explainer->baseline_ranking);
	hwclock_path_sum_free(&explainer->paths);
	hwclock_attribution_free(&explainer->totals);
	hwclock_evidence_close(&explainer->evidence);
	hwclock_evidence_close(&explainer->baseline);
	free(explanation->spans);
	free(explanation->requests);
	free(explanation->comparisons);
	free(explanation->totals);
	free(explainer);
}

int hwclock_path_each(struct hwclock_explanation *explanation,
		      const struct hwclock_explained *span,
		      int (*visit)(void *context,
				   const struct hwclock_path_piece *piece),
		      void *context)
{
	struct explainer *explainer = (struct explainer *)explanation;

	return hwclock_subject_each_piece(
		container_of(span, const struct subject, shown),
		&explainer->evidence, visit, context);
}
