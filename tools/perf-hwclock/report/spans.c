// SPDX-License-Identifier: GPL-2.0
/* The report's part about marks, as text and as JSON. */
#include <inttypes.h>

#include "../duration.h"
#include "../text.h"
#include "report.h"

#define TEXT_MAX_GROUPS 20
#define TEXT_MAX_HISTOGRAMS 3
#define NAME_MAX_WIDTH 32
#define BAR_WIDTH 40

static uint64_t off_cpu(const struct hwclock_span *span)
{
	return span->ticks[HWCLOCK_STATE_PREEMPTED] +
	       span->ticks[HWCLOCK_STATE_BLOCKED] +
	       span->ticks[HWCLOCK_STATE_WOKEN];
}

static bool has_off_cpu(const struct hwclock_span *span)
{
	return span->has_thread && !span->ticks[HWCLOCK_STATE_UNKNOWN];
}

/* The events that have samples, and the one whose samples are shown. */
struct sampled {
	size_t count, index;
	const char *name;
};

static struct sampled pick_event(const struct report *report)
{
	const struct hwclock_event_type *type = hwclock_recording_event_type(
		report->recording, report->info->main_event);
	struct sampled sampled = { 0, type ? report->info->main_event : 0,
				   type ? type->name : NULL };

	for (size_t i = 0;
	     (type = hwclock_recording_event_type(report->recording, i)); i++)
		sampled.count += type->has_samples;
	return sampled;
}

static void print_duration(const struct report *report, uint64_t ticks,
			   bool known)
{
	printf(" %10s",
	       known ? duration_of_ticks(report->recording, ticks).text : "-");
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

static void print_groups(const struct report *report, size_t width)
{
	const struct hwclock_spans *spans = report->spans;

	print_name("name", width);
	printf(" %9s %10s %10s %10s %10s\n", "count", "median", "p99", "p99.9",
	       "longest");
	for (size_t i = 0; i < spans->nr_groups && i < TEXT_MAX_GROUPS; i++) {
		const struct hwclock_span_group *group = spans->groups[i];

		print_name(group->name, width);
		print_count(9, group->count, true);
		print_duration(report, group->median, group->count);
		print_duration(report, group->p99, group->count);
		print_duration(report, group->p999, group->count);
		print_duration(report, group->max, group->count);
		if (group->nr_open)
			printf("  and %zu open", group->nr_open);
		putchar('\n');
	}
	if (spans->nr_groups > TEXT_MAX_GROUPS)
		printf("  and %zu more names, which --json lists\n",
		       spans->nr_groups - TEXT_MAX_GROUPS);
}

static uint64_t bucket_start(int bucket)
{
	return bucket ? 1ULL << (bucket - 1) : 0;
}

static void print_histogram(const struct report *report,
			    const struct hwclock_span_group *group)
{
	int first = -1, last = 0;
	uint64_t most = 1;

	for (int i = 0; i < HWCLOCK_HISTOGRAM_BUCKETS; i++) {
		if (!group->histogram[i])
			continue;
		first = first < 0 ? i : first;
		last = i;
		most = max_u64(most, group->histogram[i]);
	}
	if (first < 0 || first == last)
		return;
	fputs("\nDurations of ", stdout);
	text_print(stdout, group->name, 0);
	putchar('\n');
	for (int i = first; i <= last; i++) {
		uint64_t count = group->histogram[i];

		printf("  from %10s %9" PRIu64 "%s",
		       (report->info->has_ns ?
				duration_of_ns(bucket_start(i)) :
				duration_of_ticks(report->recording,
						  bucket_start(i)))
			       .text,
		       count, count ? " " : "");
		for (uint64_t bar = (count * BAR_WIDTH + most - 1) / most; bar;
		     bar--)
			putchar('#');
		putchar('\n');
	}
}

static void print_input(const struct reader *reader)
{
	if (!strcmp(reader->input, "perf.data"))
		return;
	fputs(" -i ", stdout);
	text_print(stdout, reader->input, 0);
}

static void print_advice(const struct report *report)
{
	const struct reader *reader = report->reader;

	fputs("  To see why: perf hwclock explain", stdout);
	print_input(reader);
	if (reader->marks) {
		fputs(" --marks ", stdout);
		text_print(stdout, reader->marks, 0);
	}
	putchar('\n');
}

static void print_slowest(const struct report *report, size_t width)
{
	struct sampled event = pick_event(report);
	bool pt = report->info->nr_queues, incomplete = false,
	     any_off_cpu = false;
	char range[HWCLOCK_RANGE_MAX];

	puts("\nSlowest spans");
	print_name("name", width);
	printf(" %7s %10s %10s %10s %7s%s  look closer with\n", "tid",
	       "duration", "off CPU", "preempted", "samples",
	       pt ? "   PT cycles" : "");
	for (size_t i = 0; i < report->spans->nr_slowest; i++) {
		const struct hwclock_span *span = report->spans->slowest[i];
		const struct hwclock_mark *mark = span->mark;

		print_name(mark->name, width);
		print_count(7, mark->tid, mark->tid >= 0);
		print_duration(report, mark->end - mark->tsc, true);
		print_duration(report, off_cpu(span), has_off_cpu(span));
		print_duration(report, span->ticks[HWCLOCK_STATE_PREEMPTED],
			       has_off_cpu(span));
		print_count(7, span->samples[event.index],
			    span->has_thread && event.count);
		if (pt)
			print_count(11, span->cycles, span->cycles);
		printf("%c perf script --time %s", span->incomplete ? '*' : ' ',
		       hwclock_recording_range(report->recording, mark->tsc,
					       mark->end, range));
		if (mark->tid >= 0)
			printf(" --tid %d", mark->tid);
		print_input(report->reader);
		puts(mark->is_open ? "  # still open" : "");
		incomplete |= span->incomplete;
		any_off_cpu |= has_off_cpu(span);
	}
	if (incomplete)
		puts("  * not all of this span was recorded");
	if (event.count > 1) {
		fputs("  The samples are those of ", stdout);
		text_print(stdout, event.name, 0);
		puts("; --json has every event's.");
	}
	if (!any_off_cpu)
		puts("  Time off CPU needs each span's tid, and --switch-events recorded on every CPU.");
	print_advice(report);
}

void report_print_spans(const struct report *report)
{
	const struct hwclock_spans *spans = report->spans;
	size_t width = sizeof("name") - 1;

	printf("\nMarks: %zu, of which %zu are spans%s\n", spans->nr_marks,
	       spans->nr_spans,
	       report->info->has_ns ? "" : " (durations in ticks, tk)");
	if (spans->nr_outside)
		printf("  %zu of the spans are outside the recording, and left out\n",
		       spans->nr_outside);
	if (!spans->nr_groups)
		return;
	for (size_t i = 0; i < spans->nr_groups && i < TEXT_MAX_GROUPS; i++)
		width = max_u64(width,
				min_u64(text_width(spans->groups[i]->name),
					NAME_MAX_WIDTH));
	print_groups(report, width);
	for (size_t i = 0;
	     i < spans->nr_groups && (report->all || i < TEXT_MAX_HISTOGRAMS);
	     i++)
		print_histogram(report, spans->groups[i]);
	print_slowest(report, width);
}

static void write_group(const struct report *report, struct json *json,
			const struct hwclock_span_group *group)
{
	json_begin_object(json, NULL);
	json_string(json, "name", group->name);
	json_u64(json, "count", group->count);
	json_u64(json, "open", group->nr_open);
	duration_write(json, report->recording, "median", group->median,
		       group->count);
	duration_write(json, report->recording, "p99", group->p99,
		       group->count);
	duration_write(json, report->recording, "p999", group->p999,
		       group->count);
	duration_write(json, report->recording, "max", group->max,
		       group->count);
	json_begin_array(json, "histogram");
	for (int i = 0; i < HWCLOCK_HISTOGRAM_BUCKETS; i++) {
		if (!group->histogram[i])
			continue;
		json_begin_object(json, NULL);
		json_u64(json, report->info->has_ns ? "from_ns" : "from_ticks",
			 bucket_start(i));
		json_u64(json, "count", group->histogram[i]);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_span(const struct report *report, struct json *json,
		       const struct hwclock_span *span)
{
	const struct hwclock_recording *recording = report->recording;
	const struct hwclock_mark *mark = span->mark;
	struct sampled event = pick_event(report);
	char range[HWCLOCK_RANGE_MAX];

	json_begin_object(json, NULL);
	json_string(json, "name", mark->name);
	json_u64_or_null(json, "tid", mark->tid, mark->tid >= 0);
	json_u64(json, "tsc", mark->tsc);
	json_u64(json, "end", mark->end);
	json_bool(json, "open", mark->is_open);
	duration_write(json, recording, "duration", mark->end - mark->tsc,
		       true);
	duration_write(json, recording, "off_cpu", off_cpu(span),
		       has_off_cpu(span));
	duration_write(json, recording, "preempted",
		       span->ticks[HWCLOCK_STATE_PREEMPTED], has_off_cpu(span));
	duration_write(json, recording, "unknown",
		       span->ticks[HWCLOCK_STATE_UNKNOWN], true);
	json_u64_or_null(json, "samples", span->samples[event.index],
			 span->has_thread && event.count);
	json_begin_array(json, "events");
	for (size_t i = 0; i < report->info->nr_event_types; i++) {
		if (!span->samples[i])
			continue;
		json_begin_object(json, NULL);
		json_string(json, "name",
			    hwclock_recording_event_type(recording, i)->name);
		json_u64(json, "samples", span->samples[i]);
		json_end_object(json);
	}
	json_end_array(json);
	json_u64_or_null(json, "cycles", span->cycles, span->cycles);
	json_bool(json, "complete", !span->incomplete);
	json_string(json, "time",
		    hwclock_recording_range(recording, mark->tsc, mark->end,
					    range));
	json_end_object(json);
}

void report_write_spans(const struct report *report, struct json *json)
{
	const struct hwclock_spans *spans = report->spans;

	json_u64(json, "marks", spans->nr_marks);
	json_u64(json, "lost_marks", report->info->lost_marks);
	json_u64(json, "spans_outside", spans->nr_outside);
	json_string(json, "span_samples_event", pick_event(report).name);
	json_begin_array(json, "spans");
	for (size_t i = 0; i < spans->nr_groups; i++)
		write_group(report, json, spans->groups[i]);
	json_end_array(json);
	json_begin_array(json, "slowest_spans");
	for (size_t i = 0; i < spans->nr_slowest; i++)
		write_span(report, json, spans->slowest[i]);
	json_end_array(json);
}
