// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "summary.h"
#include "base/util.h"

/* Or one name's long spans would hide every other name's outliers. */
#define MIN_SLOWEST_PER_NAME 3

struct span {
	uint64_t ticks;
	const struct hwclock_mark *mark;
};

static int longest_first(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	if (a->ticks != b->ticks)
		return a->ticks > b->ticks ? -1 : 1;
	return (a->mark > b->mark) - (a->mark < b->mark);
}

static int by_name(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	if (a->mark->name_id != b->mark->name_id)
		return a->mark->name_id < b->mark->name_id ? -1 : 1;
	return longest_first(a, b);
}

static int by_longest_span(const void *left, const void *right)
{
	const struct span_group *a = left, *b = right;

	if (a->max != b->max)
		return a->max > b->max ? -1 : 1;
	return strcmp(a->name, b->name);
}

/* @spans has the longest first. */
static uint64_t percentile(const struct span *spans, size_t count, int percent)
{
	return spans[count - (count * percent + 99) / 100].ticks;
}

static int make_groups(struct span_summary *summary, const struct span *spans,
		       size_t total)
{
	size_t capacity = 0, count;

	for (size_t at = 0; at < total; at += count) {
		int err = hwclock_grow(&summary->groups, &capacity,
				       summary->nr_groups + 1,
				       sizeof(*summary->groups));

		if (err)
			return err;
		for (count = 1; at + count < total; count++) {
			if (spans[at + count].mark->name_id !=
			    spans[at].mark->name_id)
				break;
		}
		summary->groups[summary->nr_groups++] = (struct span_group){
			.name = spans[at].mark->name,
			.count = count,
			.median = percentile(spans + at, count, 50),
			.p99 = percentile(spans + at, count, 99),
			.max = spans[at].ticks,
		};
	}
	return 0;
}

/* This reorders @spans, which are sorted by name. */
static void pick_slowest(struct span_summary *summary, struct span *spans,
			 size_t total)
{
	size_t quota = SPANS_SLOWEST / summary->nr_groups, kept = 0;

	if (quota < MIN_SLOWEST_PER_NAME)
		quota = MIN_SLOWEST_PER_NAME;
	for (size_t i = 0; i < total; i++) {
		if (kept < quota ||
		    spans[kept - quota].mark->name_id != spans[i].mark->name_id)
			spans[kept++] = spans[i];
	}
	qsort(spans, kept, sizeof(*spans), longest_first);
	for (size_t i = 0; i < kept && i < SPANS_SLOWEST; i++)
		summary->slowest[summary->nr_slowest++].mark = spans[i].mark;
}

/* The first one, but a tracepoint only if there is nothing else. */
static void pick_event(struct span_summary *summary,
		       const struct hwclock_recording *recording)
{
	const struct hwclock_perfdata *file = recording->file;
	bool settled = false;

	for (size_t i = 0; i < file->nr_evsels; i++) {
		bool is_tracepoint = file->evsels[i]->attr.type ==
				     PERF_TYPE_TRACEPOINT;

		if (!recording->sampled[i])
			continue;
		if (!summary->nr_events++ || (!settled && !is_tracepoint))
			summary->event = i;
		settled |= !is_tracepoint;
	}
}

int spans_summarise(struct span_summary *summary, const struct reader *reader,
		    const struct markers *markers, const struct summary *totals)
{
	struct span *spans = calloc(markers->count + 1, sizeof(*spans));
	size_t total = 0;
	int err;

	if (!spans)
		return hwclock_fail_errno("cannot sort the spans");
	for (size_t i = 0; i < markers->count; i++) {
		const struct hwclock_mark *mark =
			hwclock_marks_get(markers->table, i);

		if (!markers_selected(reader, mark))
			continue;
		summary->nr_marks++;
		if (!mark->is_span)
			continue;
		summary->nr_spans++;
		if (hwclock_mark_is_recorded(reader->recording, mark))
			spans[total++] =
				(struct span){ mark->end - mark->tsc, mark };
	}
	pick_event(summary, reader->recording);
	summary->nr_outside = summary->nr_spans - total;

	qsort(spans, total, sizeof(*spans), by_name);
	err = make_groups(summary, spans, total);
	if (!err && summary->nr_groups) {
		qsort(summary->groups, summary->nr_groups,
		      sizeof(*summary->groups), by_longest_span);
		pick_slowest(summary, spans, total);
	}
	free(spans);
	if (err)
		return err;
	return hwclock_spans_inspect(reader->recording, &reader->selection,
				     totals->indexes, summary->slowest,
				     summary->nr_slowest);
}

void spans_summary_free(struct span_summary *summary)
{
	hwclock_spans_free(summary->slowest, summary->nr_slowest);
	free(summary->groups);
}
