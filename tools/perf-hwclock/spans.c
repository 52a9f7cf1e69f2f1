// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "message.h"
#include "progress.h"
#include "spans.h"
#include "spans/summary.h"
#include "text.h"

#define TEXT_MAX_GROUPS 20
#define NAME_MAX_WIDTH 32

static bool has_ns(const struct hwclock_timeline *timeline)
{
	return hwclock_timeline_info(timeline)->has_ns;
}

static uint64_t duration_ns(const struct hwclock_timeline *timeline,
			    uint64_t ticks)
{
	return hwclock_recording_duration_ns(timeline->recording, ticks);
}

static uint64_t off_cpu(const struct span_facts *span)
{
	return span->ticks[THREAD_PREEMPTED] + span->ticks[THREAD_BLOCKED];
}

static bool has_off_cpu(const struct span_facts *span)
{
	return span->has_thread && !span->ticks[THREAD_UNKNOWN];
}

static void print_duration(const struct hwclock_timeline *timeline,
			   uint64_t ticks, bool known)
{
	static const char *const units[] = { "us", "ms", "s" };
	uint64_t ns = duration_ns(timeline, ticks);
	double value = ns / 1000.0;
	size_t unit = 0;

	for (; value >= 999.995 && unit < ARRAY_SIZE(units) - 1; unit++)
		value /= 1000;
	if (!known)
		printf(" %10s", "-");
	else if (!has_ns(timeline))
		printf(" %7" PRIu64 " tk", ticks);
	else if (ns < 1000)
		printf(" %7" PRIu64 " ns", ns);
	else
		printf(" %7.2f %-2s", value, units[unit]);
}

static void print_count(int width, uint64_t value, bool known)
{
	if (known)
		printf(" %*" PRIu64, width, value);
	else
		printf(" %*s", width, "-");
}

static void print_name(const char *name, size_t width)
{
	fputs("  ", stdout);
	text_print(stdout, name, width);
}

static void print_groups(const struct hwclock_timeline *timeline,
			 const struct span_summary *summary, size_t width)
{
	print_name("name", width);
	printf(" %9s %10s %10s %10s\n", "count", "median", "p99", "longest");
	for (size_t i = 0; i < summary->nr_groups && i < TEXT_MAX_GROUPS; i++) {
		const struct span_group *group = &summary->groups[i];

		print_name(group->name, width);
		print_count(9, group->count, true);
		print_duration(timeline, group->median, true);
		print_duration(timeline, group->p99, true);
		print_duration(timeline, group->max, true);
		putchar('\n');
	}
	if (summary->nr_groups > TEXT_MAX_GROUPS)
		printf("  and %zu more names, which --json lists\n",
		       summary->nr_groups - TEXT_MAX_GROUPS);
}

static const char *event_name(const struct hwclock_timeline *timeline,
			      size_t index)
{
	return timeline->recording->file->evsels[index]->name;
}

static void print_slowest(const struct hwclock_timeline *timeline,
			  const struct span_summary *summary, size_t width)
{
	bool pt = hwclock_timeline_info(timeline)->nr_queues;
	bool incomplete = false, any_off_cpu = false;
	char range[HWCLOCK_RANGE_MAX];

	puts("\nSlowest spans");
	print_name("name", width);
	printf(" %7s %10s %10s %10s %7s%s  look closer with\n", "tid",
	       "duration", "off CPU", "preempted", "samples",
	       pt ? "   PT cycles" : "");
	for (size_t i = 0; i < summary->nr_slowest; i++) {
		const struct span_facts *span = &summary->slowest[i];
		const struct hwclock_mark *mark = span->mark;

		print_name(mark->name, width);
		print_count(7, mark->tid, mark->tid >= 0);
		print_duration(timeline, mark->end - mark->tsc, true);
		print_duration(timeline, off_cpu(span), has_off_cpu(span));
		print_duration(timeline, span->ticks[THREAD_PREEMPTED],
			       has_off_cpu(span));
		print_count(7, span->samples[summary->event],
			    span->has_thread && summary->nr_events);
		if (pt)
			print_count(11, span->cycles, span->cycles);
		printf("%c perf script --time %s\n",
		       span->incomplete ? '*' : ' ',
		       hwclock_timeline_range(timeline, mark->tsc, mark->end,
					      range));
		incomplete |= span->incomplete;
		any_off_cpu |= has_off_cpu(span);
	}
	if (incomplete)
		puts("  * not all of this span was recorded");
	if (summary->nr_events > 1) {
		fputs("  The samples are those of ", stdout);
		text_print(stdout, event_name(timeline, summary->event), 0);
		puts("; --json has every event's.");
	}
	if (!any_off_cpu)
		puts("  Time off CPU needs each span's tid, and --switch-events recorded on every CPU.");
}

static void print_text(const struct hwclock_timeline *timeline,
		       const struct span_summary *summary)
{
	size_t width = sizeof("name") - 1;

	printf("\nMarks: %zu, of which %zu are spans%s\n", summary->nr_marks,
	       summary->nr_spans,
	       has_ns(timeline) ? "" : " (durations in ticks, tk)");
	if (summary->nr_outside)
		printf("  %zu of the spans are outside the recording, and left out\n",
		       summary->nr_outside);
	if (!summary->nr_groups)
		return;
	for (size_t i = 0; i < summary->nr_groups && i < TEXT_MAX_GROUPS; i++) {
		size_t own = text_width(summary->groups[i].name);

		if (own > width)
			width = own < NAME_MAX_WIDTH ? own : NAME_MAX_WIDTH;
	}
	print_groups(timeline, summary, width);
	print_slowest(timeline, summary, width);
}

static void emit_duration(struct json *json,
			  const struct hwclock_timeline *timeline,
			  const char *stem, uint64_t ticks, bool known)
{
	char key[32];

	snprintf(key, sizeof(key), "%s_ns", stem);
	json_u64_or_null(json, key, duration_ns(timeline, ticks),
			 known && has_ns(timeline));
	snprintf(key, sizeof(key), "%s_ticks", stem);
	json_u64_or_null(json, key, ticks, known);
}

static void emit_group(struct json *json,
		       const struct hwclock_timeline *timeline,
		       const struct span_group *group)
{
	json_begin_object(json, NULL);
	json_string(json, "name", group->name);
	json_u64(json, "count", group->count);
	emit_duration(json, timeline, "median", group->median, true);
	emit_duration(json, timeline, "p99", group->p99, true);
	emit_duration(json, timeline, "max", group->max, true);
	json_end_object(json);
}

static void emit_span(struct json *json,
		      const struct hwclock_timeline *timeline,
		      const struct span_summary *summary,
		      const struct span_facts *span)
{
	const struct hwclock_mark *mark = span->mark;
	char range[HWCLOCK_RANGE_MAX];

	json_begin_object(json, NULL);
	json_string(json, "name", mark->name);
	json_u64_or_null(json, "tid", mark->tid, mark->tid >= 0);
	json_u64(json, "tsc", mark->tsc);
	json_u64(json, "end", mark->end);
	emit_duration(json, timeline, "duration", mark->end - mark->tsc, true);
	emit_duration(json, timeline, "off_cpu", off_cpu(span),
		      has_off_cpu(span));
	emit_duration(json, timeline, "preempted",
		      span->ticks[THREAD_PREEMPTED], has_off_cpu(span));
	emit_duration(json, timeline, "unknown", span->ticks[THREAD_UNKNOWN],
		      true);
	json_u64_or_null(json, "samples", span->samples[summary->event],
			 span->has_thread && summary->nr_events);
	json_begin_array(json, "events");
	for (size_t i = 0; i < timeline->recording->file->nr_evsels; i++) {
		if (!span->samples[i])
			continue;
		json_begin_object(json, NULL);
		json_string(json, "name", event_name(timeline, i));
		json_u64(json, "samples", span->samples[i]);
		json_end_object(json);
	}
	json_end_array(json);
	json_u64_or_null(json, "cycles", span->cycles, span->cycles);
	json_bool(json, "complete", !span->incomplete);
	json_string(json, "time",
		    hwclock_timeline_range(timeline, mark->tsc, mark->end,
					   range));
	json_end_object(json);
}

static void emit_json(struct json *json,
		      const struct hwclock_timeline *timeline,
		      const struct span_summary *summary)
{
	json_u64(json, "marks", summary->nr_marks);
	json_u64(json, "spans_outside", summary->nr_outside);
	json_string(json, "span_samples_event",
		    summary->nr_events ? event_name(timeline, summary->event) :
					 NULL);
	json_begin_array(json, "spans");
	for (size_t i = 0; i < summary->nr_groups; i++)
		emit_group(json, timeline, &summary->groups[i]);
	json_end_array(json);
	json_begin_array(json, "slowest_spans");
	for (size_t i = 0; i < summary->nr_slowest; i++)
		emit_span(json, timeline, summary, &summary->slowest[i]);
	json_end_array(json);
}

int spans_report(struct reader *reader, const struct markers *markers,
		 const struct summary *totals, struct json *json)
{
	struct span_summary summary = {};
	int err = spans_summarise(&summary, reader, markers, totals);

	progress_clear();
	if (!err && json)
		emit_json(json, reader->timeline, &summary);
	else if (!err)
		print_text(reader->timeline, &summary);
	spans_summary_free(&summary);
	return err ? library_failure() : 0;
}
